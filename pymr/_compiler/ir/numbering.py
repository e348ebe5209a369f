"""Drops operations whose result is known: a constant, an operand, or that of an earlier one.

LLVM would do this too, but each node costs far more to hand to it than to drop here.
"""

import operator
from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any

from pymr._compiler.ir.nodes import (
    INT_MAX,
    INT_MIN,
    Bail,
    Block,
    Branch,
    Jump,
    Kind,
    Node,
    constant,
)

_FOLDED: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    ">": operator.gt,
    ">=": operator.ge,
    "!=": operator.ne,
}
# The right operand that leaves the left as it is.
_NEUTRAL = {"add": 0, "sub": 0, "mul": 1}
# These may change, or free, any memory but that of the region "tables".
_WRITERS = frozenset({"runtime", "call", "reserve", "call_c", "new", "make", "collect"})
_NEVER_REPEATS = _WRITERS | {"room", "store", "spend", "returned", "get", "set", "owe", "twist"}


def _plain(node: Node) -> Node | None:
    """What it comes to, if its operands alone tell."""
    op, args = node.op, node.args
    last = args[-1]
    if op == "select":
        return args[1 if args[0].detail else 2] if args[0].op == "constant" else None
    if op == "query":
        return args[1] if args[0] is constant(False) else None
    if op == "recast" and last.kind is node.kind and node.holder is None:
        return last
    if op == "bitcast" and last.op == "bitcast":
        return last.args[0]
    if last.op != "constant" or last.kind not in (Kind.INT, Kind.BOOL):
        return None
    if op in _FOLDED and args[0].op == "constant" and args[0].kind is last.kind:
        result = _FOLDED[op](args[0].detail, last.detail)
        return constant(result) if INT_MIN <= result <= INT_MAX else None
    if last.kind is Kind.BOOL and op in ("and", "or"):
        return args[0] if last.detail == (op == "and") else last
    return args[0] if _NEUTRAL.get(op) == last.detail and args[0].holder is None else None


def _fold_the_offset(access: Node) -> None:
    address, offset, *rest = access.args
    while offset.op == "constant" and address.op == "add" and address.args[1].op == "constant":
        address, offset = address.args[0], constant(offset.detail + address.args[1].detail)
    access.args = (address, offset, *rest)


class _Known:
    """At one place in a run of blocks that each have only one way in."""

    def __init__(self, earlier: "_Known | None" = None) -> None:
        self.results: dict[Hashable, Node] = dict(earlier.results) if earlier else {}
        self.loads: dict[Hashable, Node] = dict(earlier.loads) if earlier else {}

    def earlier(self, node: Node) -> Node | None:
        """Or else it remembers this one."""
        op = node.op
        if op == "store":
            self.loads = {key: n for key, n in self.loads.items() if n.detail[1] != node.detail[1]}
        elif op in _WRITERS and not (op == "runtime" and node.detail.only_reads):
            self.loads = {}
        elif op not in _NEVER_REPEATS:
            may_change = op in ("load", "keep_alive") and node.detail[1] != "tables"
            table = self.loads if may_change else self.results
            found = table.setdefault(
                (op, node.kind, node.detail, node.holder is None, *node.args), node
            )
            return None if found is node else found
        return None


def drop_repeats(blocks: list[Block]) -> None:
    """A branch whose way is known becomes a jump, and one that only avoids a bail-out a guard."""
    ways_in = Counter(successor for block in blocks for successor in block.successors)
    inherited: dict[Block, _Known] = {}
    same: dict[Node, Node] = {}
    for block in blocks:
        known, kept = inherited.pop(block, None) or _Known(), []
        for node in block.nodes:
            node.args = tuple([same.get(arg, arg) for arg in node.args])
            if node.op in ("load", "store"):
                _fold_the_offset(node)
            if node.op == "guard" and node.args[0].op == "constant":
                if node.args[0].detail:
                    continue
                block.exit = Bail()
                break
            if found := _plain(node) or known.earlier(node):
                same[node] = found
            else:
                kept.append(node)
        block.nodes = kept
        end = block.exit
        if args := tuple([same.get(arg, arg) for arg in end.args]):
            end = block.exit = end._replace(args=args)  # type: ignore[arg-type]
        if isinstance(end, Branch):
            _settle(block, end, known)
        heirs = [successor for successor in block.successors if ways_in[successor] == 1]
        inherited.update(
            (heir, _Known(known) if index else known) for index, heir in enumerate(heirs)
        )


def _settle(block: Block, end: Branch, known: _Known) -> None:
    (condition,) = end.args
    if condition.op == "constant":
        block.exit = Jump(end.then if condition.detail else end.otherwise, ())
    elif isinstance(end.otherwise.exit, Bail) and not end.otherwise.nodes:
        guard = Node("guard", Kind.BOOL, end.args)
        block.nodes += [] if known.earlier(guard) else [guard]
        block.exit = Jump(end.then, ())
