"""What an iterator's own code shows that it may do, after more items than can be watched."""

import dis
import itertools
from collections.abc import Collection, Iterator
from types import CodeType, FunctionType, GeneratorType
from typing import Any

from pymr._guard import code, origins
from pymr._guard.origins import Origin
from pymr._guard.reach import Reach
from pymr._guard.roles import Role, role_of
from pymr._guard.writes import Access, accesses

_EXITS = ("RETURN_VALUE", "RETURN_CONST", "RAISE", "RERAISE")
_JUMPS = ("JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT")
_TAKES = frozenset({"pop", "popleft", "popitem"})


def after_yield(generator: Any, items: list[object]) -> Iterator[Access]:
    """What a generator may go on to do with the variables that hold `items`, while they do."""
    frame = generator.gi_frame
    for name, value in list(frame.f_locals.items()) if frame else ():
        if any(value is item for item in items):
            yield from _until_rebound(frame.f_code, frame.f_lasti, name)


def refills_an_item(parts: list[Any]) -> bool:
    """Whether any `yield`, reached or not, gives a variable that is then changed."""
    for source, _, _ in _users_code([part for part in parts if type(part) is GeneratorType]):
        for load, step in itertools.pairwise(dis.get_instructions(source)):
            is_a_variable = load.opname.startswith(("LOAD_FAST", "LOAD_DEREF"))
            if step.opname == "YIELD_VALUE" and is_a_variable:
                name = load.argval if isinstance(load.argval, str) else load.argval[-1]
                if any(use.mutates for use in _until_rebound(source, step.offset, name)):
                    return True
    return False


def _until_rebound(source: CodeType, offset: int, name: str) -> Iterator[Access]:
    uses = {each.offset: each for each in accesses(source) if each.name == name}
    steps = list(dis.get_instructions(source))
    places = {step.offset: index for index, step in enumerate(steps)}
    reached = [places[offset]] if offset in places else []
    rebinds = {each.offset for each in accesses(source) if each.name == name and each.rebinds}
    for index in reached:
        step = steps[index]
        if step.offset in rebinds or step.opname.startswith(_EXITS):
            continue
        if step.offset in uses:
            yield uses[step.offset]
        following = [places[step.argval]] if step.opcode in dis.hasjrel else []
        following += [index + 1] * (step.opname not in _JUMPS and index + 1 < len(steps))
        reached += [each for each in following if each not in reached]


def _users_code(parts: list[Any]) -> Iterator[tuple[CodeType, dict[str, Any], dict[str, Any]]]:
    """Of the generators and functions among them, with its globals and the variables it has."""
    running = {part.gi_code for part in parts if type(part) is GeneratorType}
    for part in parts:
        if type(part) is GeneratorType and part.gi_frame:
            found = part.gi_code, part.gi_frame.f_globals, dict(part.gi_frame.f_locals)
        elif type(part) is FunctionType and part.__code__ not in running:
            found = part.__code__, part.__globals__, dict(code.closure_values(part))
        else:
            continue
        if origins.of_file(found[0].co_filename) is not Origin.STANDARD:
            yield found


def shared_write(parts: list[Any], readers: Collection[Reach]) -> str | None:
    """The name of something that it may change, and that the function or an item reaches."""

    def is_shared(value: object) -> bool:
        return any(id(value) in reach.objects for reach in readers)

    shares_objects = any(is_shared(x) and role_of(type(x)) is Role.CONTAINER for x in parts)
    cells = {name for reach in readers for f in reach.functions for name, _ in code.cells(f)}
    for source, namespace, variables in _users_code(parts):
        if "chdir" in source.co_names:
            return "the working directory"
        parameters = source.co_varnames[: source.co_argcount]
        for access in accesses(source):
            name, scope = access.name, namespace if access.scope == "global" else variables
            if access.rebinds and access.scope == "global":
                is_read = any(reach.reads_global(namespace, name) for reach in readers)
            elif access.rebinds:
                is_read = access.scope == "cell" and name in cells
            elif name in scope:
                is_read = access.mutates and is_shared(scope[name])
            else:
                is_read = access.mutates and name in parameters and shares_objects
            if is_read:
                return f"`{name}`"
    return None


def takes_from_outside(parts: list[Any]) -> bool:
    """Whether it pops from a container that is not its own, and that a consumer may add to."""
    for source, _, _ in _users_code(parts):
        parameters = source.co_varnames[: source.co_argcount]
        outside = [a for a in accesses(source) if a.scope != "local" or a.name in parameters]
        if any(_TAKES.intersection(access.path[-1:]) for access in outside):
            return True
    return False
