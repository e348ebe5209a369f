"""Makes `u < np.exp(x)` and `np.log(u) < x` cheap, as every Metropolis step has one of them.

Both ask whether log2(u) is below x / ln 2, and the bits of `u` give its logarithm roughly. Only
where that is too close to call does a "recomputed" operation run NumPy's loop.
"""

import math
import sys
from collections import Counter

from pymr._compiler.ir.nodes import Block, Builder, Kind, Node
from pymr._compiler.ir.squares import recipe_of

# log2(1 + m) is within 0.008 of m + _BULGE * m * (1 - m), for m from 0 to 1.
_BULGE, _MARGIN = 0.3466, 0.01
_FRACTION_BITS = 20


def _rough_log2(b: Builder, u: Node) -> Node:
    high = b.emit("shr", b.emit("bitcast", u, kind=Kind.INT), 52 - _FRACTION_BITS)
    line, m = (
        b.emit("mul", b.emit("to_float", bits), 2.0**-_FRACTION_BITS)
        for bits in (
            b.emit("sub", high, 1023 << _FRACTION_BITS),
            b.emit("and", high, 2**_FRACTION_BITS - 1),
        )
    )
    return b.emit("add", line, b.emit("mul", b.emit("mul", m, _BULGE), b.emit("sub", 1.0, m)))


def _verdict(b: Builder, comparison: Node, call: Node) -> tuple[Node, Node]:
    """Whether the comparison is certain, and its outcome."""
    u, x = comparison.args
    is_turned = (call is u) == (call.detail[0].name == "exp")
    u, x = (call.args[0] if each is call else each for each in ((x, u) if is_turned else (u, x)))
    gap = b.emit("sub", _rough_log2(b, u), b.emit("mul", x, 1 / math.log(2)))
    is_normal = b.within(u, sys.float_info.min, sys.float_info.max)
    is_certain = b.emit("and", is_normal, b.emit(">", b.emit("fabs", gap), _MARGIN))
    return is_certain, b.emit(comparison.op, *((0.0, gap) if is_turned else (gap, 0.0)))


def _is_exp_or_log(node: Node) -> bool:
    return node.op == "numpy_loop" and node.detail[0].is_of_doubles("exp", "log")


def estimate_thresholds(blocks: list[Block]) -> bool:
    """Whether there were any. The calls that it leaves unused are still to be dropped."""
    if not any(_is_exp_or_log(node) for block in blocks for node in block.nodes):
        return False
    uses = Counter(a for block in blocks for user in (*block.nodes, block.exit) for a in user.args)
    for block in blocks:
        nodes, block.nodes = block.nodes, []
        calls = {node for node in nodes if _is_exp_or_log(node) and uses[node] == 1}
        for node in nodes:
            if node.op in ("<", "<=", ">", ">=") and (
                found := [a for a in node.args if a in calls]
            ):
                verdict = _verdict(Builder(block), node, found[0])
                recipe, inputs = recipe_of([found[0], node])
                node.op, node.args, node.detail = "recomputed", (*verdict, *inputs), recipe
            block.nodes.append(node)
    return True
