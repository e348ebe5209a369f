"""Programs with containers as a whole: generated ones, the corpus, and what they rely on."""

import pytest

import pymr
from benchmarks.containers import CORPUS
from benchmarks.exactness import fingerprint
from pymr._compiler.frontend import instructions
from tests.compiler.cases import check_native
from tests.compiler.typed.oracle import check, check_program
from tests.compiler.typed.programs import Program


def test_generated_programs_match_the_interpreter():
    tallies = [check_program(seed) for seed in range(14)]
    assert sum(each.native for each in tallies) > sum(each.items for each in tallies) / 2


@pytest.mark.parametrize("entry", CORPUS, ids=lambda entry: entry.name)
def test_the_corpus_runs_natively(entry):
    items = entry.items(6)
    results = pymr.map(entry.function, items, engine="native")
    assert pymr.last_run().native >= len(items) / 2
    assert fingerprint(results) == fingerprint(list(map(entry.function, items)))


def test_objects_in_use_outlive_a_collection():
    module = """
        def churn(n):
            return sum(len([k] * 500) for k in range(300 * n))
    """
    table = """
        [(key, churn(n), value) for key, value in {(k,): [k] for k in range(3)}.items()]
        [(churn(n), row) for row in zip(*[iter([[k] for k in range(4)])] * 2)]
        sorted([[k] for k in numbers(4)], key=lambda row: [churn(n), -row[0]])
        [{1: [n]}.pop(1), deque([[n]]).popleft(), {frozenset([n])}.pop(), churn(n)]
        d = defaultdict(lambda: [churn(n)]); d[frozenset([n])].append([1]); dict(d)
        [(churn(n), key, list(run)) for key, run in groupby([[0], [0], [1]])]
        f = cache(lambda k: [k, churn(n)]); f(1), f(2), f(1)
    """
    check_native(table, module)


CHANGES = {
    "Agent(item).score()": "Agent.score = lambda self: -1",
    "Hunter(item).score()": "Agent.score = lambda self, bonus: -1",
    "Hunter(item).level": "Hunter.level = 5",
    "callable(Node(item))": "Node.__call__ = abs",
    "hasattr(Node(item), 'size')": "Node.size = 1",
    "bool(Agent(item))": "Agent.__len__ = lambda self: 0",
    "len({Vec(item, 1), Vec(1, 1)})": "Vec.__eq__ = lambda a, b: False",
    "sorted([Agent(item), Agent(1)])": "Agent.__lt__ = lambda a, b: a.energy > b.energy",
    "1 in Point(item, 1)": "Point.__iter__ = lambda self: iter(())",
    "Edge(item, 1)": "Edge.__new__.__defaults__ = (2,)",
    "TABLE[item]": "TABLE[1] = 'one'",
    "TABLE.get(3, 0) + len(TABLE)": "TABLE[3] = 1",
    "GROUPS[item], GROUPS.copy()[9]": "GROUPS.default_factory = set",
    "[agent.score() for agent in TEAM]": "TEAM[1].score = lambda: 0",
    "PICK((item, 5))": "PICK = itemgetter(1)",
}
STATE = """
TABLE = {1: 2, 2: 3}
GROUPS = defaultdict(list, {1: [1], 2: []})
TEAM = [Agent(k) for k in range(9)]
PICK = itemgetter(0)
"""


@pytest.mark.parametrize("expression", CHANGES)
def test_a_change_between_calls_is_seen(expression):
    source = f"{STATE}def f(item): return {expression}"
    assert check(Program(source, ("1", "2"), ((CHANGES[expression],),))).native >= 2


def test_a_fault_in_the_translator_leaves_the_function_to_the_interpreter(monkeypatch):
    monkeypatch.delenv("PYMR_RAISE_FAULTS")
    monkeypatch.delitem(instructions.HANDLERS, "build_set")

    def f(n):
        return len({n, 1})

    assert "a fault in pymr's compiler" in pymr.explain(f, range(9)).reason
    assert pymr.map(f, range(3)) == [2, 1, 2]
