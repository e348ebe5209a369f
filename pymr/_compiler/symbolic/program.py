"""A translated function: what the front end hands to the back ends."""

import linecache
from dataclasses import dataclass, field
from types import CodeType
from typing import NamedTuple

from pymr._compiler.frontend.layouts import Constant, Layout
from pymr._compiler.ir.nodes import Block, Return, latches
from pymr._compiler.symbolic.bytecode import Listing
from pymr._compiler.symbolic.captures import Capture
from pymr._forks import cached_property


class Stop(NamedTuple):
    """A place where a path leaves native code for the interpreter."""

    code: CodeType | None
    line: int
    reason: str

    def __str__(self) -> str:
        place = f"{self.code.co_filename}:{self.line}: " if self.code else ""
        source = linecache.getline(self.code.co_filename, self.line).strip() if self.code else ""
        return f"{place}it {self.reason}" + (f", in `{source}`" if source else "")


@dataclass
class Program:
    captures: list[Capture]
    blocks: list[Block] = field(default_factory=list)
    layouts: list[Layout] = field(default_factory=list)
    constants: list[Constant] = field(default_factory=list)
    stops: list[Stop] = field(default_factory=list)
    # The user's functions that were inlined.
    listings: set[Listing] = field(default_factory=set)

    @cached_property
    def compiles(self) -> bool:
        return any(isinstance(block.exit, Return) for block in self.blocks)

    @cached_property
    def size(self) -> int:
        """Its nodes, counting each block's exit as one. The time to compile follows this."""
        return sum(len(block.nodes) + 1 for block in self.blocks)

    @cached_property
    def has_loops(self) -> bool:
        return bool(latches(self.blocks))

    @cached_property
    def has_handlers(self) -> bool:
        return any(listing.has_handlers for listing in self.listings)

    @cached_property
    def is_pure(self) -> bool:
        """Whether an item that bails out is free of side effects in the interpreter too."""
        return not self.stops and not self.has_handlers

    @cached_property
    def result_size(self) -> int:
        """Bytes for each item's result."""
        if len(self.layouts) == 1 and self.layouts[0].stored == "bool":
            return 1
        exits = (block.exit for block in self.blocks)
        return 8 * max(1, *(len(end.args) for end in exits if isinstance(end, Return)))

    @cached_property
    def operations(self) -> set[str]:
        return {node.op for block in self.blocks for node in block.nodes}

    @cached_property
    def variables(self) -> list[int]:
        """The captures whose values are passed in with each job."""
        users = [*(node for block in self.blocks for node in block.nodes)]
        args = [arg for user in (*users, *(b.exit for b in self.blocks)) for arg in user.args]
        return sorted({arg.detail for arg in args if arg.op == "variable"})
