"""A translated function: what the front end hands to the back ends."""

import linecache
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from pymr._base.forks import cached_property
from pymr._compiler.ir.context import Input
from pymr._compiler.ir.marking import Stores
from pymr._compiler.ir.nodes import Block, Node, Return, Routine, latches
from pymr._compiler.symbolic.captures import Capture
from pymr._compiler.symbolic.descriptions import Descriptions
from pymr._compiler.symbolic.fetching import fetch_identity
from pymr._compiler.symbolic.layouts import Layout


class Stop(NamedTuple):
    """A place where a path leaves native code for the interpreter."""

    code: CodeType | None
    line: int
    reason: str
    # Whether the interpreter goes on from there only to raise an exception.
    is_harmless: bool = False

    def __str__(self) -> str:
        place = f"{self.code.co_filename}:{self.line}: " if self.code else ""
        source = linecache.getline(self.code.co_filename, self.line).strip() if self.code else ""
        return f"{place}it {self.reason}" + (f", in `{source}`" if source else "")


@dataclass
class Program:
    captures: list[Capture]
    descriptions: Descriptions
    # Of the kernel itself.
    blocks: list[Block] = field(default_factory=list)
    routines: list[Routine] = field(default_factory=list)
    layouts: list[Layout] = field(default_factory=list)
    stops: list[Stop] = field(default_factory=list)
    # How to copy each captured object, by its place, and each input: a `pymr_slot` and its size.
    copied_captures: dict[int, tuple[int, int]] = field(default_factory=dict)
    copied_inputs: dict[int, tuple[int, int]] = field(default_factory=dict)
    # The inputs that it has added to its signature, for the cells of rows.
    cells: list[Input] = field(default_factory=list)
    # The column and the place of those that it would have read, but for their dtype.
    refused_cells: set[tuple[int, int]] = field(default_factory=set)
    # Whether a routine reads one of `cells`. It cannot, unless the signature began with them.
    is_provisional: bool = False
    # Whether an item may bail out onto a path that was never followed, though there is no stop.
    has_blind_spots: bool = False
    # If it has a log: the places of `tuple` and None among the constants.
    log_constants: tuple[int, int] | None = None
    # Whether it logs anything but a mapper's pairs.
    has_effects: bool = False
    # Whether a result has no form in Python, though its truth does.
    depends_on_its_use: bool = False
    # Whether it gives out arrays that it has made, which may be of any size.
    gives_arrays: bool = False
    # Whether it calls NumPy, which on large arrays may be as quick in the interpreter.
    calls_numpy: bool = False
    # The places of the captured lists that it appends to.
    appended: set[int] = field(default_factory=set)
    # Which of Python's arrays it stores into, and the dtype of each store if the caller makes them.
    stores: Stores | None = None
    delayed_stores: list[np.dtype[Any]] = field(default_factory=list)

    @property
    def keeps_a_journal(self) -> bool:
        return self.stores is not None and not self.delayed_stores

    def _all_blocks(self) -> Iterator[Block]:
        yield from self.blocks
        for routine in self.routines:
            yield from routine.blocks

    def refused(self, reason: str) -> "Program":
        """One for the same captures that takes no item."""
        return Program(self.captures, self.descriptions, [Block()], stops=[Stop(None, 0, reason)])

    def forget_types(self) -> None:
        """They lead to the user's objects, which a kernel must not keep alive."""
        for block in self._all_blocks():
            for user in (*block.params, *block.nodes, block.exit):
                for node in (user, *user.args):
                    if type(node) is Node:
                        node.holder = None
        self.descriptions.forget_types()

    @cached_property
    def compiles(self) -> bool:
        return any(isinstance(block.exit, Return) for block in self.blocks)

    @cached_property
    def size(self) -> int:
        """Its nodes, counting each block's exit as one. The time to compile follows this."""
        return sum(len(block.nodes) + 1 for block in self._all_blocks())

    @cached_property
    def has_loops(self) -> bool:
        return bool(self.routines or latches(self.blocks))

    @cached_property
    def is_pure(self) -> bool:
        """Whether an item that bails out is free of side effects in the interpreter too."""
        return self.is_foreseen and not (self.has_effects or self.borrows_generators or self.stores)

    @property
    def is_repeatable(self) -> bool:
        """Whether its results may be dropped, and its items computed again."""
        return self.is_pure and not self.calls_c

    @property
    def calls_c(self) -> bool:
        """A function of the user's, which may have any effect."""
        return "call_c" in self.operations

    @cached_property
    def is_foreseen(self) -> bool:
        """Whether it can have none there but those that the program would have logged."""
        is_harmless = all(stop.is_harmless for stop in self.stops)
        return is_harmless and not self.has_blind_spots

    @cached_property
    def result_size(self) -> int:
        """Bytes for each item's result."""
        if len(self.layouts) == 1 and self.layouts[0].stored == "bool" and not self.delayed_stores:
            return 1
        exits = (block.exit for block in self.blocks)
        return 8 * max(1, *(len(end.args) for end in exits if isinstance(end, Return)))

    @cached_property
    def operations(self) -> set[str]:
        return {node.op for block in self._all_blocks() for node in block.nodes}

    @property
    def borrows_generators(self) -> bool:
        """Whether it uses any that outlive an item."""
        return "borrow" in self.operations

    @cached_property
    def seeds_generators(self) -> bool:
        """Whether it seeds any of those."""
        nodes = (node for block in self._all_blocks() for node in block.nodes)
        return any(node.op == "borrow" and node.detail for node in nodes)

    @cached_property
    def generators(self) -> list[int]:
        """The places of those that it has captured."""
        captures = (self.captures[place] for place in self.variables)
        return [capture.parent for capture in captures if capture.fetch is fetch_identity]

    @cached_property
    def variables(self) -> list[int]:
        """The captures whose values are passed in with each job."""
        users = [user for block in self._all_blocks() for user in (*block.nodes, block.exit)]
        args = [arg for user in users for arg in user.args]
        return sorted({arg.detail for arg in args if arg.op == "variable"})
