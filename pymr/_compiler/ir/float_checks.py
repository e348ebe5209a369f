"""Gathers a block's checks on NumPy's float arithmetic behind one cheap test.

An infinity or a NaN spreads through sums and products. So if the ends of the chains are finite,
no step on the way met an error, and the precise checks are needed only otherwise.
"""

import functools
import sys
from typing import NamedTuple

from pymr._compiler.ir.nodes import Block, Builder, Kind, Node

# For each operation, how many of its first operands are sure to be finite if its result is.
_SPREADS = {
    **dict.fromkeys(("add", "sub", "mul"), 2),
    **dict.fromkeys(("div", "sqrt", "neg", "fabs", "round_to_single", "floor", "ceil", "rint"), 1),
}


class Tolerance(NamedTuple):
    """The detail of "is_silent", whose operands are a result and what it was computed from."""

    allows_new_infinity: bool
    allows_new_nan: bool
    # Whether they are all float32, of which a vector holds twice as many.
    are_singles: bool


def gather_float_checks(blocks: list[Block]) -> bool:
    """Whether there were any. A "guard_silence" has the cheap test, then each check's operands."""
    has_any = False
    for block in blocks:
        if checks := [node.args[0] for node in block.nodes if _is_a_check(node)]:
            has_any = True
            block.nodes = [node for node in block.nodes if not _is_a_check(node)]
            b, ends = Builder(block), ends_of_chains([check.args[0] for check in checks])
            total = functools.reduce(functools.partial(b.emit, "add"), ends)
            is_finite = b.emit("<=", b.emit("fabs", total), sys.float_info.max)
            operands = [arg for check in checks for arg in check.args]
            parts = tuple((len(check.args), check.detail) for check in checks)
            b.emit("guard_silence", is_finite, *operands, kind=Kind.BOOL, detail=parts)
    return has_any


def _is_a_check(node: Node) -> bool:
    return node.op == "guard" and node.args[0].op == "is_silent"


def ends_of_chains(results: list[Node]) -> list[Node]:
    ends, covered = [], set()
    for result in reversed(results):
        if result not in covered:
            ends.append(result)
        wanted = [result]
        while wanted:
            if (node := wanted.pop()) not in covered:
                covered.add(node)
                wanted += node.args[: _SPREADS.get(node.op, 0)]
    return ends[::-1]
