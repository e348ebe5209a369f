"""Defining nested functions, the variables that they share, and leaving a frame."""

import dataclasses
import itertools

from pymr._compiler.symbolic import cells, effects, fetching, listings
from pymr._compiler.symbolic.cells import Bound
from pymr._compiler.symbolic.frames import Cell
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import Known, UnsupportedError, Value
from pymr._compiler.types.arguments import Named
from pymr._compiler.types.functions import Closure, Generator
from pymr._compiler.types.iterators import RETURNED
from pymr._compiler.types.protocols import spread_tuple

_KEYWORD_DEFAULTS, _ANNOTATIONS, _CLOSURE, _LAZY_ANNOTATIONS = 2, 4, 8, 16


def cell_for(path: Path, name: str) -> Value:
    frame = path.frame
    code = frame.listing.code
    if name not in code.co_freevars:
        return Cell(frame.listing, name)
    if frame.cells is None:
        return Cell(frame.function, name)
    return frame.cells[code.co_freevars.index(name)]


def cell_value(path: Path, name: str) -> Value:
    cell = cell_for(path, name)
    if isinstance(cell, Cell) and isinstance(cell.owner, Known):
        return path.translation.recorder.read(
            cell.owner, fetching.fetch_cell, cell.name, f"`{name}`"
        )
    value = cells.value_of(path, cell) if isinstance(cell, Cell) else None
    if found := cell.contents if isinstance(cell, Bound) else value:
        return found
    raise UnsupportedError(f"reads `{name}` before it has a value")


def store_cell(path: Path, name: str) -> None:
    cell, value = cell_for(path, name), path.pop().shared(path)
    # As after `+=`, which leaves the name as it was.
    if (
        effects.takes_appends(path, value)
        and isinstance(cell, Cell)
        and isinstance(cell.owner, Known)
        and cell_value(path, name) == value
    ):
        return
    if not isinstance(cell, Cell) or isinstance(cell.owner, Known):
        raise UnsupportedError(f"assigns to the nonlocal `{name}`")
    inner = itertools.takewhile(lambda frame: frame.listing is not cell.owner, path.frames[::-1])
    variables, key = cells.home_of(path, cell)
    variables[key] = cells.detached(path, value, tuple(frame.listing for frame in inner))


def make_function(path: Path, _: None) -> None:
    code = path.pop()
    assert isinstance(code, Known)
    path.push(Closure(listings.read(code.target), path.frame.function))


def set_function_attribute(path: Path, flag: int) -> None:
    attribute, function = path.pop_many(2)
    assert isinstance(function, Closure)
    if flag in (_ANNOTATIONS, _LAZY_ANNOTATIONS):
        path.push(function)
    elif flag == _KEYWORD_DEFAULTS and isinstance(attribute, Named):
        path.push(dataclasses.replace(function, keyword_defaults=attribute.shared(path)))
    elif (items := spread_tuple(path, attribute)) is None:
        raise UnsupportedError("defines a function with such defaults")
    elif flag == _CLOSURE:
        path.push(dataclasses.replace(function, cells=items))
    else:
        defaults = tuple(item.shared(path) for item in items)
        path.push(dataclasses.replace(function, defaults=defaults))


def suspend(path: Path, _: object) -> None:
    """Only a loop resumes a generator, and it finds the generator and the item."""
    item = cells.detached(path, path.pop().shared(path), (path.frame.listing,))
    generator = Generator(path.frames.pop())
    path.go_round(generator, item)
    path.at_join = True


def return_(path: Path, _: None) -> None:
    listing = path.frame.listing
    result = path.pop()
    if listing.code.co_cellvars:
        result = cells.detached(path, result, (listing,), listing)
    if len(path.frames) == 1:
        path.translation.leave(path, result, is_raised=False)
        return
    frame = path.frames.pop()
    path.at_join |= frame.activation.has_branched
    if len(path.frames) == 1 and not path.scope and any(node.holder for node in result.nodes()):
        # Containers that met here, on their way out, would have to hold each other's types.
        path.at_join = False
    if listing.is_generator:
        _end_loop(path, result)
    else:
        path.give(result)


def _end_loop(path: Path, returned: Value) -> None:
    frame = path.frame
    is_yield_from = frame.listing.instructions[frame.position - 1].op == "send"
    path.leave_loop()
    if is_yield_from:
        frame.stack[-1] = returned
    elif not frame.is_users and RETURNED in frame.variables:
        frame.variables[RETURNED] = returned
