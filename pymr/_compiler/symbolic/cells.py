"""The variables that nested functions share.

A `Cell` names a variable of a call in progress. A closure that may outlive that call takes the
variable's value with it instead, which is right if the variable will never change.
"""

from types import CellType
from typing import Any

from pymr._compiler.symbolic.frames import Cell
from pymr._compiler.symbolic.listings import Listing
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import UnsupportedError, Value, value_class


@value_class
class Bound(Value):
    """A cell by its contents. Without any, it holds the closure that it is a cell of."""

    contents: Value | None
    python_type = CellType


def home_of(path: Path, cell: Cell) -> tuple[dict[Any, Value], Any]:
    """The dict that has the cell's value, and its key there."""
    for frame in reversed(path.frames):
        if frame.listing is cell.owner:
            return frame.variables, cell.name
    return path.frames[0].lifted, cell


def value_of(path: Path, cell: Cell) -> Value | None:
    variables, key = home_of(path, cell)
    return variables.get(key)


def local_cells(leaves: list[Any]) -> list[Cell]:
    return [leaf for leaf in leaves if type(leaf) is Cell and type(leaf.owner) is Listing]


def detached(
    path: Path,
    value: Value,
    owners: tuple[Listing, ...] | None = None,
    ending: Listing | None = None,
    inside: tuple[Cell, ...] = (),
) -> Value:
    """`value` without its cells of `owners`, or of any call. The call `ending` changes no more."""
    leaves = value.leaves()
    cells = [cell for cell in local_cells(leaves) if owners is None or cell.owner in owners]
    if not cells:
        return value
    bound: dict[Cell, Value] = {}
    for cell in cells:
        assert isinstance(cell.owner, Listing)
        is_final = cell.name in cell.owner.final_cells or (
            cell.owner is ending and not cell.may_change
        )
        contents = value_of(path, cell)
        is_itself = inside[-1:] == (cell,) and cell in getattr(value, "cells", ())
        if not is_final or contents is None or (cell in inside and not is_itself):
            name = cell.name.partition("@")[0]
            raise UnsupportedError(f"keeps a function or generator while `{name}` may change")
        inner = None if is_itself else detached(path, contents, owners, ending, (*inside, cell))
        bound[cell] = Bound(inner)
    return value.refilled(iter([bound.get(x, x) if type(x) is Cell else x for x in leaves]))
