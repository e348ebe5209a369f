"""Finds the shared generators that a function seeds before it does anything else.

No item then depends on what another has drawn, so workers may take them, if each sends back the
state that it ends with.
"""

import dis
import functools
import random
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from pymr._guard import generators, origins
from pymr._guard.code import closure_values
from pymr._guard.reach import Reach
from pymr._jobs.job import Job

# These neither branch nor call, but for the operators of the seed itself.
_STRAIGHT = (
    *("RESUME", "NOP", "COPY_FREE_VARS", "MAKE_CELL", "PUSH_NULL", "PRECALL", "EXTENDED_ARG"),
    *("POP_TOP", "LOAD_", "STORE_FAST", "STORE_DEREF", "UNPACK_SEQUENCE", "BINARY_", "BUILD_"),
)

# Special methods that none of those can call.
_NO_OPERATORS = ("__init__", "__post_init__", "__call__", "__enter__", "__exit__")
_RANDOM_MODULES = ("random", "numpy.random")

Names = tuple[str, ...]


class _Call(NamedTuple):
    # `a.b.c()` is ("a", "b", "c").
    callee: Names
    # Those that have been read by then.
    attributes: Names


@functools.lru_cache(maxsize=256)
def _opening_calls(code: CodeType) -> list[_Call]:
    """What it calls, in order, until it may do anything else."""
    bytecode: Any = dis.Bytecode(code)
    # After a handler has caught what seeding raised, the generator is as it was.
    end = min((entry.start for entry in bytecode.exception_entries), default=len(code.co_code))
    steps = [step for step in bytecode if step.offset < end]
    calls = []
    for index, step in enumerate(steps):
        if step.opname == "CALL" and step.positions:
            # Every step on the way to the callee starts where the call does.
            start = step.positions.lineno, step.positions.col_offset
            path = [s for s in steps[:index] if s.positions and s.positions[::2] == start]
            loads = [s for s in path if s.opname not in ("PUSH_NULL", "PRECALL", "EXTENDED_ARG")]
            kinds = [s.opname.removeprefix("LOAD_") for s in loads]
            is_named = (
                kinds[:1] in (["GLOBAL"], ["DEREF"]) and loads[0].argval not in code.co_cellvars
            )
            if not (is_named and {"ATTR", "METHOD"}.issuperset(kinds[1:])):
                break
            read = (s.argval for s in steps[:index] if s.opname == "LOAD_ATTR")
            calls.append(_Call(tuple(s.argval for s in loads), tuple(read)))
        elif not step.opname.startswith(_STRAIGHT):
            break
    return calls


def _callee(function: FunctionType, names: Names) -> Any:
    scopes = dict(closure_values(function)), function.__globals__, function.__builtins__  # type: ignore[attr-defined,unused-ignore]
    found = next((scope[names[0]] for scope in scopes if names[0] in scope), None)
    for name in names[1:]:
        found = vars(found).get(name) if type(found) is ModuleType else None
    return found


def _seeded_by(callee: Any) -> Any:
    python, *numpy = generators.shared()
    if type(callee) is MethodType and callee.__self__ is python:
        return python if callee.__func__ is random.Random.seed else None
    name = getattr(callee, "__module__", None), getattr(callee, "__name__", None)
    is_numpys = name in (("numpy.random", "seed"), ("numpy.random.mtrand", "seed"))
    return numpy[0] if numpy and is_numpys and type(callee) is not FunctionType else None


def _seedings(job: Job) -> list[tuple[Any, _Call]]:
    f: Any = job.f
    while isinstance(f, functools.partial | MethodType):
        f = f.func if isinstance(f, functools.partial) else f.__func__
    if type(f) is not FunctionType or job.seeder or job.also_calls:
        return []
    found = []
    for call in _opening_calls(f.__code__):
        if (callee := _callee(f, call.callee)) is int:
            continue
        if (generator := _seeded_by(callee)) is None:
            break
        found.append((generator, call))
    return found


def seeded_first(job: Job) -> list[Any]:
    return [generator for generator, _ in _seedings(job)]


def may_draw_for_its_seed(job: Job, reach: Reach) -> bool:
    """Whether a property or an operator of a class there may draw before the seeding is done."""
    attributes = {name for _, call in _seedings(job) for name in call.attributes}
    kinds = [each for each in reach.objects.values() if issubclass(type(each), type)]
    hidden = Reach(defers_large=True)
    for kind in filter(origins.is_own_class, kinds):
        for name, member in vars(kind).items():
            is_operator = name[:2] == "__" and name not in _NO_OPERATORS
            is_property = name in attributes and hasattr(type(member), "__get__")
            if is_property or (is_operator and type(member) is FunctionType):
                hidden.add(name, member)
    modules = {each.__name__ for each in hidden.objects.values() if type(each) is ModuleType}
    return bool(hidden.generators or (modules | hidden.names).intersection(_RANDOM_MODULES))


class Endings:
    """In a worker: the states in which a chunk leaves those generators."""

    def __init__(self, found: list[Any]) -> None:
        self._seeded = {n: each for n, each in enumerate(generators.shared()) if each in found}
        self._before: dict[int, bytes] = {}

    def start(self) -> None:
        # From fresh entropy, so that it shows if no item gets as far as seeding.
        for generator in self._seeded.values():
            generator.seed()
        self._before = {n: generators.fingerprint(each) for n, each in self._seeded.items()}

    def states(self) -> tuple[tuple[int, Any], ...]:
        return tuple(
            (number, generators.get_state(generator))
            for number, generator in self._seeded.items()
            if generators.fingerprint(generator) != self._before[number]
        )


def take_up(states: tuple[tuple[int, Any], ...]) -> None:
    """In the caller, for each chunk in turn."""
    for number, state in states:
        generators.set_state(generators.shared()[number], state)
