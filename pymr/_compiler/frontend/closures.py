"""Nested functions, the variables that they share, and generators."""

import dataclasses
import itertools
from types import CodeType

from pymr._compiler.symbolic import fetching
from pymr._compiler.symbolic.bytecode import SLOTS_LEFT_BY_FOR_ITER
from pymr._compiler.symbolic.paths import Frame, Generator, Path
from pymr._compiler.symbolic.values import (
    NONE,
    Cell,
    Closure,
    Cursor,
    Known,
    Tuple,
    UnsupportedError,
    Value,
)
from pymr._compiler.types import sequences

_DEFAULTS, _ANNOTATIONS, _CLOSURE, _LAZY_ANNOTATIONS = 1, 4, 8, 16


def is_used_up_by_reading(value: Value) -> bool:
    """An iterator is followed as a value, which is right only while nothing else refers to it."""
    return any(isinstance(part, Generator | Cursor) for part in value.parts())


def refuse_iterator(path: Path, item: Value) -> None:
    """Whoever takes an item from a tuple may read it twice."""
    if path.frame.is_users and is_used_up_by_reading(item):
        raise UnsupportedError("puts an iterator in a tuple")


def cell_for(path: Path, name: str) -> Cell:
    frame, code = path.frame, path.frame.listing.code
    if name not in code.co_freevars:
        return Cell(code, name)
    if frame.cells is None:
        return Cell(frame.function, name)
    cell = frame.cells[code.co_freevars.index(name)]
    assert isinstance(cell, Cell)
    return cell


def _variables(path: Path, code: CodeType) -> dict[str, Value]:
    return next(f.variables for f in reversed(path.frames) if f.listing.code is code)


def load_cell(path: Path, name: str) -> None:
    cell = cell_for(path, name)
    if isinstance(cell.owner, Known):
        recorder = path.translation.recorder
        path.push(recorder.read(cell.owner, fetching.fetch_cell, cell.name, f"`{name}`"))
        return
    value = _variables(path, cell.owner).get(cell.name)
    if value is None or is_used_up_by_reading(value):
        raise UnsupportedError(f"reads `{name}`, which is unbound or an iterator, from a closure")
    path.push(value)


def store_cell(path: Path, name: str) -> None:
    cell, value = cell_for(path, name), path.pop()
    if isinstance(cell.owner, Known):
        raise UnsupportedError(f"assigns to the nonlocal `{name}`")
    for frame in itertools.takewhile(lambda f: f.listing.code is not cell.owner, path.frames[::-1]):
        refuse_escape(frame, value)
    _variables(path, cell.owner)[cell.name] = value


def refuse_escape(frame: Frame, value: Value) -> None:
    code = frame.listing.code
    if any(isinstance(part, Cell) and part.owner is code for part in value.parts()):
        raise UnsupportedError("lets a closure outlive the call whose variables it uses")


def make_function(path: Path, _: None) -> None:
    code = path.pop()
    assert isinstance(code, Known)
    path.push(Closure(code.target, path.frame.function))


def set_function_attribute(path: Path, flag: int) -> None:
    attribute, function = path.pop_many(2)
    assert isinstance(function, Closure)
    if flag in (_ANNOTATIONS, _LAZY_ANNOTATIONS):
        path.push(function)
        return
    items = sequences.resolved(path, attribute)
    if flag not in (_DEFAULTS, _CLOSURE) or not isinstance(items, Tuple):
        raise UnsupportedError("defines a function with such defaults")
    if is_used_up_by_reading(items):
        raise UnsupportedError("has an iterator as a default")
    if flag == _CLOSURE:
        path.push(dataclasses.replace(function, cells=items.items))
    else:
        path.push(dataclasses.replace(function, defaults=items.items))


def resume(path: Path, generator: Generator) -> None:
    path.frames.append(generator.frame.copy())
    path.push(NONE)


def suspend(path: Path, _: object) -> None:
    """Only a `for` loop resumes a generator, and it finds the generator and the item."""
    item = path.pop()
    refuse_escape(path.frame, item)
    if is_used_up_by_reading(item):
        raise UnsupportedError("yields an iterator")
    generator = Generator(path.frames.pop())
    path.push(generator, item)
    path.at_join = True


def leave_loop(path: Path) -> None:
    """From just after the `for_iter` whose iterator has ended."""
    frame = path.frame
    path.push(*[NONE] * SLOTS_LEFT_BY_FOR_ITER)
    frame.position = frame.listing.instructions[frame.position - 1].arg
