"""`copy.copy` and `copy.deepcopy`."""

import pytest

import pymr
from tests.compiler.cases import check_exact, check_native, combined
from tests.compiler.oracle import define

MODULE = """
import threading

class Suit(enum.Enum):
    CLUBS = 1

class Board:
    def __init__(self, n):
        self.rows, self.seen, self.suit = [numbers(n), [1]], {n}, Suit.CLUBS
        if n % 2:
            self.odd = Box(n, [n])

class Own:
    def __init__(self, n):
        self.n = n
    def __copy__(self):
        return Own(self.n + 1)
    def __deepcopy__(self, memo):
        return Own(self.n + 2)

class Pickled(Board):
    def __getstate__(self):
        return {"rows": 5}

START = Board(3)
BOARDS = [Board(k) for k in range(8)]
LOCKED = [Board(k) for k in range(8)]
LOCKED[5].lock = threading.Lock()
"""


def test_instances_that_the_item_made():
    check_native(
        """
        a = Board(n); b = copy.copy(a); b.rows.append(1); b.seen = 0; b.more = 2; a, b
        a = Board(n); b = copy.deepcopy(a); b.rows[0].append(1); b.seen.add(9); a, b
        a = Node(n, Node([n])); b = copy.deepcopy(a); b.next.value.append(1); a, b, copy.copy(a)
        copy.copy(Vec(n, 1)), copy.deepcopy([Vec(n, 1), Box(n, [n])]), copy.copy(Own(n))
    """,
        MODULE,
    )


def test_instances_that_it_was_given():
    check_native(
        """
        b = copy.deepcopy(START); b.rows[0].append(n); b.seen.add(n); b.rows, b.seen, START.rows
        b = copy.copy(BOARDS[n]); b.seen = n; b.seen, b.rows is BOARDS[n].rows
        b = copy.deepcopy(BOARDS[n]); b.rows[1].append(n); b.rows, BOARDS[n].rows
    """,
        MODULE,
    )


def test_containers():
    check_native("""
        s = {k * 8 for k in range(3 * n)}; s.discard(8); copy.deepcopy([s, frozenset(s)])
        q = deque([[n], [1]], 3); r = copy.deepcopy(q); r[0].append(1); q, r
        d = defaultdict(list, a=[n]); e = copy.deepcopy(d); e["a"].append(1); e["b"]; d, e
        copy.deepcopy(Counter(numbers(n))), copy.deepcopy(OrderedDict(b=[n], a=[]))
    """)


@pytest.mark.parametrize(
    "case",
    [
        "copy.deepcopy(START), copy.copy(BOARDS[n])",
        "copy.deepcopy(Own(n))",
        "copy.copy(Pickled(n)), copy.deepcopy(Pickled(n))",
        "len(copy.deepcopy(LOCKED[n]).rows)",
        "a = Board(n); a.me = a; b = copy.deepcopy(a); b.me is b",
        "a = Board(n); [(a := copy.deepcopy(a), setattr(a, 'late', [k]), a)[2] for k in range(n)]",
    ],
)
def test_what_may_need_the_interpreter(case):
    check_exact(case, MODULE)


@pytest.mark.parametrize("wrap", ["[x]", "{0: x}", "Node(0, x)"])
def test_data_that_is_too_deep_for_python_to_copy_raises(wrap):
    f = define(
        combined([f"x = None\nfor _ in range(n): x = {wrap}\nreturn not copy.deepcopy(x)"], "")
    )
    assert pymr.map(f, [0], [50], engine="native") == [False]
    assert pymr.last_run().native == 1
    with pytest.raises(RecursionError):
        pymr.map(f, [0], [600], engine="native")
