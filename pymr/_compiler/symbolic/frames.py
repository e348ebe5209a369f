"""A call in progress, and the variables that it shares with nested functions."""

from collections.abc import Hashable, Iterator
from types import CellType
from typing import Any

from pymr._compiler.symbolic.listings import Listing
from pymr._compiler.symbolic.values import Captured, Known, Leaf, Leaves, Value, constant_number


class Cell(Leaf):
    """The variable `name` of a call in progress, or of a captured function's closure."""

    python_type = CellType

    def __init__(self, owner: Listing | Known, name: str) -> None:
        self.owner = owner
        self.name = name

    def __eq__(self, other: object) -> bool:
        return type(other) is Cell and (self.owner, self.name) == (other.owner, other.name)

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def may_change(self) -> bool:
        """Whether a call of a nested function can assign to it."""
        return isinstance(self.owner, Listing) and self.name in self.owner.changed_cells


class Activation:
    """One call, as all the paths that descend from it share it. Their callers are the same."""

    __slots__ = ("has_branched", "joins")

    def __init__(self) -> None:
        self.has_branched = False
        # The blocks at which those paths meet, for each place in the call.
        self.joins: dict[Hashable, Any] = {}


_NOT_STARTED = Activation()


class Frame:
    """A variable that is not in `variables` is unbound.

    `function` has the globals. It is the frame's own function unless that is a nested one.
    """

    __slots__ = (
        *("activation", "cells", "function", "is_users", "lifted"),
        *("listing", "position", "stack", "variables"),
    )

    def __init__(
        self,
        function: Known,
        listing: Listing,
        variables: dict[str, Value],
        cells: tuple[Value, ...] | None = None,
    ) -> None:
        self.function = function
        self.listing = listing
        self.variables = variables
        # A nested function's free variables.
        self.cells = cells
        self.is_users = type(function) is Captured
        self.stack: list[Value] = []
        self.position = 0
        # For a routine: its callers' variables that it can reach, which are passed in and out.
        self.lifted: dict[Cell, Value] = {}
        self.activation = _NOT_STARTED

    @property
    def place(self) -> Hashable:
        return self.listing, self.position

    @property
    def is_changed_by_calls(self) -> bool:
        return bool(self.listing.changed_cells) or any(cell.may_change for cell in self.lifted)

    def copy(self) -> "Frame":
        frame = Frame(self.function, self.listing, dict(self.variables), self.cells)
        frame.stack, frame.position = self.stack[:], self.position
        frame.lifted, frame.activation = dict(self.lifted), self.activation
        return frame

    def _live(self) -> list[tuple[str, Value]]:
        names = sorted(self.variables.keys() & self.listing.live[self.position])
        return [(name, self.variables[name]) for name in names]

    def flatten(self, leaves: Leaves, keeps_constants: bool = True) -> Hashable:
        """As a value does. A constant that is assigned only once stays, for the rules to see."""
        fixed = self.listing.assigned_once if keeps_constants else ()
        key: list[Hashable] = [self.listing, self.position, self.function]
        for name, value in self._live():
            is_fixed = name in fixed and constant_number(value) is not None
            key += name, repr(constant_number(value)) if is_fixed else value.flatten(leaves)
        for value in (*self.stack, *(self.cells or ()), *self.lifted.values()):
            key.append(value.flatten(leaves))
        return (*key, *self.lifted)

    def refilled(self, leaves: Iterator[Any], keeps_constants: bool = True) -> "Frame":
        fixed = self.listing.assigned_once if keeps_constants else ()
        variables = {
            name: value
            if name in fixed and constant_number(value) is not None
            else value.refilled(leaves)
            for name, value in self._live()
        }
        frame = Frame(self.function, self.listing, variables)
        frame.stack = [value.refilled(leaves) for value in self.stack]
        frame.cells = self.cells and tuple([cell.refilled(leaves) for cell in self.cells])
        frame.lifted = {cell: value.refilled(leaves) for cell, value in self.lifted.items()}
        frame.position, frame.activation = self.position, self.activation
        return frame
