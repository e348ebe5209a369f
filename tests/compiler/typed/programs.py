"""A seeded generator of programs that use containers and objects: `f(item)`, and its world."""

import ast
import functools
import sys
import textwrap
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from benchmarks.exactness import fingerprint
from tests.compiler.typed import functions
from tests.compiler.typed.kinds import NOT_VALUES, any_kind, kind, kinds, literal, unify, views
from tests.compiler.typed.writer import NUMERIC_LOOPS, Draft, Variable, Writer, by_kind, lines

PRELUDE_PATH = Path(__file__).with_name("prelude.py")
PRELUDE = compile(PRELUDE_PATH.read_text(), str(PRELUDE_PATH), "exec")
STATE_CHANGES = by_kind(functions.STATE_CHANGES)
LINES = range(5, 26)
ROUNDS = 3
TRIAL_ITEMS = 8
# In lines run: the most for one item, and what a call of all the items aims at.
ITEM_STEPS = 40_000
CALL_STEPS = 100_000
TEXT_STEPS = 400
TEXT_ITEMS = kinds(
    "text text text text bytes bytes real whole numeral list[text] dict[text,real] set[text] "
    "pair[text,text] pair[text,int] pair[bytes,bytes] pair[real,whole] pair[numeral,text]"
)


@dataclass(frozen=True)
class Program:
    source: str
    # The source of each item, and the statements to run before each call but the first.
    items: tuple
    changes: tuple = ()


@functools.lru_cache(maxsize=1)
def compiled(program):
    """Once for both worlds: the order of a constant set of strs depends on which were interned."""
    return compile(f"{program.source}\nITEMS = [{', '.join(program.items)}]", "<generated>", "exec")


class World:
    """One run of a program's module, with classes, globals and items of its own."""

    def __init__(self, program):
        self.globals = {"__name__": "generated"}
        exec(PRELUDE, self.globals)
        self.classes = {
            value: name
            for name, value in self.globals.items()
            if isinstance(value, type) and value.__module__ == "generated"
        }
        exec(compiled(program), self.globals)
        self.f, self.items = self.globals["f"], self.globals["ITEMS"]

    def change(self, statements):
        for statement in statements:
            try:
                exec(statement, self.globals)
            except (LookupError, AttributeError, TypeError, StopIteration):
                pass

    def state(self):
        """All that a call could change or return, by name."""
        state = {name: value for name, value in self.globals.items() if name[0] == "G"}
        for cls, name in self.classes.items():
            state[name] = {key: vars(cls).get(key) for key in ("RATE", "made")}
        return state | {"f": self.f, "ITEMS": self.items}

    def fingerprint(self, value):
        return fingerprint(value, self.classes)

    def loop(self):
        return [self.call(item) for item in self.items]

    def call(self, item):
        try:
            return self.f(item)
        except Exception as error:
            return error


def tidy(source):
    return "\n".join(filter(None, ast.unparse(ast.parse(source)).splitlines()))


def assigned(nodes):
    every = (each for node in nodes for each in ast.walk(node))
    return {each.id for each in every if type(each) is ast.Name and type(each.ctx) is ast.Store}


def with_nonlocals(body):
    """Nested functions declare the outer variables that they assign."""
    module = ast.parse(body)
    nested = [node for node in module.body if isinstance(node, ast.FunctionDef)]
    outer = assigned(node for node in module.body if node not in nested) - {"_"}
    for function in nested:
        names = sorted(assigned([function]) & outer)
        function.body = [node for node in function.body if not isinstance(node, ast.Nonlocal)]
        function.body[:0] = [ast.Nonlocal(names)] * bool(names)
    return ast.unparse(module)


def write_body(writer):
    draft, rng = writer.draft, writer.rng
    if draft.is_numeric:
        first, lasting = writer.fill("`n:=int`, `x:=float` = int(item) + `int`, `float`")
        writer = replace(writer, scope=writer.scope + lasting)
        loop, _ = writer.statement(NUMERIC_LOOPS)
        rest, writer = writer.statements(rng.randint(0, 1))
        text = f"{first}\n{loop}\n{rest}"
    else:
        text, writer = writer.statements(rng.randint(2, 5))
    last = writer.fill("`N`" if draft.is_numeric else rng.choice(["`T`", "`@T`", "`int`"]))[0]
    # Most locals are returned, since a difference in any other would not show.
    results = [
        f"list({each.name})" if each.kind[0] == "it" else each.name
        for each in [*draft.hoisted, *writer.scope[1:]]
        if (each.kind[0] == "it" or each.kind[0] not in NOT_VALUES) and rng.random() < 0.85
    ]
    results.append(last)
    joined = (" + " if draft.is_numeric and rng.random() < 0.7 else ", ").join(results)
    start = [f"{each.name} = {value}" for each, value in draft.hoisted.items()]
    return with_nonlocals("\n".join([*start, text, f"return {joined}"]))


def write_module(draft, body):
    """The source, and each captured variable by the name that reaches it from the module."""
    rng = draft.rng
    values = {
        each: literal(each.kind, rng, rng.choice([4, 6, 9, 9, 40, 150])) for each in draft.captured
    }
    reachable = list(values)
    parameters, ending, style = "item", "", rng.random()
    held = rng.choice(reachable) if reachable and style < 0.3 else None
    if held and style < 0.1:
        parameters += f", {held.name}={held.name}"
    function = f"def f({parameters}):\n{textwrap.indent(body, '    ')}"
    if held and style >= 0.1:
        function = f"def make({held.name}):\n{textwrap.indent(function, '    ')}\n    return f"
        ending = f"f = make({held.name})"
        reachable.append(replace(held, name="f.__closure__[0].cell_contents"))
    start = [f"{each.name} = {value}" for each, value in values.items()]
    return tidy("\n".join([*start, function, ending])), reachable


def write_change(writer, source, reachable):
    """A statement that changes something that the program reads."""
    rng = writer.rng
    matter = [
        text
        for words, text in functions.PRELUDE_CHANGES.items()
        if any(word in source for word in words.split())
    ]
    if matter and rng.random() < 0.3:
        return writer.fill(rng.choice(lines(rng.choice(matter))))[0]
    target = rng.choice(reachable)
    while rng.random() < 0.4 and (inner := part_of(target)):
        target = inner
    rules = [
        (template, bound)
        for pattern, templates in STATE_CHANGES
        for view in views(target.kind)
        if (bound := unify(pattern, view, {})) is not None
        for template in templates
    ]
    if not rules or rng.random() < 0.25:
        value = writer.fill("`odd`")[0] if rng.random() < 0.15 else literal(target.kind, rng, 6)
        return f"{target.name} = {value}"
    return writer.fill(*rng.choice(rules), labels={"a": target})[0]


def part_of(variable):
    match variable.kind:
        case ("list" | "seq" | "deque" | "pair", first, *_):
            return Variable(f"{variable.name}[0]", first)
        case ("dict" | "ddict", _, value):
            return Variable(f"{variable.name}[next(iter({variable.name}))]", value)
        case ("Box",):
            return Variable(f"{variable.name}.items", kind("list[int]"))
    return None


def attempt(rng, is_numeric, changes_shared_state):
    """A program that may be too long or too slow, or raise too often; and its function's lines."""
    draft = Draft(rng, is_numeric, changes_shared_state)
    simple = rng.choice(kinds("int int int float"))
    item = Variable("item", simple if is_numeric or rng.random() < 0.25 else any_kind(rng), True)
    writer = Writer(draft, (item,))
    body = write_body(writer)
    source, reachable = write_module(draft, body)
    numpy, most = rng.random() < 0.06, rng.choice([3, 6, 6, 9, 30])
    if item.kind == ("int",):
        most = 30
    items = [literal(item.kind, rng, most, numpy) for _ in range(150 if is_numeric else 40)]
    reachable = reachable * 3 + [Variable(f"ITEMS[{rng.randrange(4)}]", item.kind)]
    changes = tuple(
        tuple(write_change(writer, source, reachable) for _ in range(rng.randint(1, 2)))
        for _ in range(ROUNDS)
    )
    return Program(source, tuple(items), changes), tidy(f"def f():\n{textwrap.indent(body, ' ')}")


def text_program(seed, count):
    """A program about text, with so many items. It mostly does not raise."""
    rng = Random(seed)
    while True:
        draft = Draft(rng, is_numeric=False, changes_shared_state=False, is_about_text=True)
        item = Variable("item", rng.choice(TEXT_ITEMS), is_shared=True)
        writer = Writer(draft, (item,))
        parts = [item]
        if item.kind[0] == "pair":
            parts = [Variable(f"item{i}", part, True) for i, part in enumerate(item.kind[1:])]
        start = f"{', '.join(part.name for part in parts)} = item"
        body = write_body(replace(writer, scope=(item, *parts), favoured=tuple(parts)))
        source, reachable = write_module(draft, f"{start}\n{body}")
        # It must work on its item, and such a factory cannot be returned.
        if body.rpartition("\n")[0].count("item") < 2 or "defaultdict(lambda" in source:
            continue
        samples = tuple(literal(item.kind, rng, 12) for _ in range(TRIAL_ITEMS))
        try:
            with warnings.catch_warnings(action="ignore"):
                steps, raised, has_changed = trial(Program(source, samples))
        except SyntaxError:
            continue
        if steps < TEXT_STEPS and raised <= 1 and not has_changed:
            break
    items = tuple(literal(item.kind, rng, 12) for _ in range(count))
    has_change = reachable and rng.random() < 0.2
    return Program(
        source, items, ((write_change(writer, source, reachable),),) if has_change else ()
    )


class TooSlow(BaseException):
    pass


def trial(program):
    """For the first few items: steps for each, how many raised, and whether state changed."""
    world = World(replace(program, items=program.items[:TRIAL_ITEMS]))
    before, steps = world.fingerprint(world.state()), 0

    def count_step(frame, event, argument):
        nonlocal steps
        steps += 1
        if steps > ITEM_STEPS * TRIAL_ITEMS:
            raise TooSlow
        return count_step

    previous = sys.gettrace()
    sys.settrace(count_step)
    try:
        outcomes = world.loop()
    except TooSlow:
        outcomes = []
    finally:
        sys.settrace(previous)
    raised = sum(isinstance(outcome, Exception) for outcome in outcomes)
    return steps / TRIAL_ITEMS, raised, world.fingerprint(world.state()) != before


def program(seed):
    """The first attempt that is small and quick, uses its item, and mostly does not raise."""
    rng = Random(seed)
    is_numeric = rng.random() < 0.2
    changes_shared_state = not is_numeric and rng.random() < 0.08
    most_raised = TRIAL_ITEMS - 1 if rng.random() < 0.1 else 2
    while True:
        # Python warns of `is` with a literal, and NumPy of overflow.
        with warnings.catch_warnings(action="ignore"):
            made, function = attempt(rng, is_numeric, changes_shared_state)
            names = {node.id for node in ast.walk(ast.parse(function)) if type(node) is ast.Name}
            if len(function.splitlines()) not in LINES or "item" not in names:
                continue
            try:
                steps, raised, has_changed = trial(made)
            except SyntaxError:
                # Python allows `:=` only in parts of a comprehension, and `nonlocal` of no global.
                if ":=" in function or "nonlocal" in function:
                    continue
                raise
        if steps <= ITEM_STEPS and raised <= most_raised and has_changed <= changes_shared_state:
            return replace(made, items=made.items[: max(TRIAL_ITEMS, int(CALL_STEPS / steps))])
