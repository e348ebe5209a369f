"""Finds which of Python's arrays a program stores into, and marks each access that may touch them.

`csrc/arrays/journal.h` says what the marks are for. Three operations serve them:

- "writable" gives its operand, an address that is about to be stored through.
- "claim" gives the address of an array, once the whole of it is marked: for C, or for a loop that
  LLVM should vectorise. Its other operands are the itemsize, the ndim, the sizes and the strides.
- "mark" is for one element. Only this pass emits it.

The detail of the last two says whether they are for writing, and a mark's has the size too.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from pymr._compiler.ir.nodes import BORROWED, Block, Kind, Node, Return, Routine
from pymr._compiler.ir.simplify import arrivals, replace_args

# Where an array comes from: a "variable" and its place, or an "input" and its number.
Lender = tuple[str, int]
# Any array that is held in a container or an instance.
CONTAINED: Lender = "contained", 0


class Stores(NamedTuple):
    written: frozenset[Lender]
    # Those whose reads are marked. No other may overlap one that is written.
    watched: frozenset[Lender]


def add_marks(main: list[Block], routines: list[Routine]) -> Stores | None:
    blocks = [*main, *(block for routine in routines for block in routine.blocks)]
    nodes = [node for block in blocks for node in block.nodes]
    gates = [node for node in nodes if node.op in ("writable", "claim")]
    if all(node.op == "claim" for node in gates):
        _drop(blocks, set(gates))
        return None
    flow = _Flow(main, routines)
    written = {each for node in gates if node.op == "writable" for each in flow.lenders(node)}
    escaped = {each for value in _kept_values(nodes) for each in flow.lenders(value, True)}
    if CONTAINED in written:
        written |= escaped
    watched = written | {CONTAINED} if written & escaped - {CONTAINED} else written
    dropped = {node for node in gates if node.op == "writable" or not flow.lenders(node) & watched}
    for node in gates:
        node.detail = node.detail or any(each.op == "writable" for each in flow.behind(node))
    for address in _given_to_c(nodes):
        unclaimed = flow.behind(address, ends_at_claims=True)
        assert all(each.op != "writable" for each in unclaimed), "C may store with no claim"
    for block in blocks:
        block.nodes = [
            each for node in block.nodes for each in (*_marks_for(node, flow, watched), node)
        ]
    _drop(blocks, dropped)
    return Stores(frozenset(written), frozenset(watched))


def _drop(blocks: list[Block], gates: set[Node]) -> None:
    for block in blocks if gates else ():
        block.nodes = [node for node in block.nodes if node not in gates]
    replace_args(blocks, {node: _without(gates, node) for node in gates})


def _without(dropped: set[Node], node: Node) -> Node:
    while node in dropped:
        node = node.args[0]
    return node


def _kept_values(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        if node.op == "store" and node.detail[1] != BORROWED:
            yield node.args[2]
        elif node.op in ("make", "runtime", "set"):
            yield from node.args


def _given_to_c(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        if node.op == "store" and node.detail[1] in ("room", "descriptions"):
            yield node.args[2]
        elif node.op == "runtime":
            yield from node.args


def _marks_for(node: Node, flow: "_Flow", watched: set[Lender]) -> Iterator[Node]:
    if node.op in ("load", "store") and node.detail[1] == BORROWED:
        is_write = node.op == "store"
        if flow.lenders(node.args[0], True, is_write) & watched:
            yield Node("mark", Kind.INT, node.args[:2], (is_write, node.detail[0].itemsize))


class _Flow:
    """Follows an address back to its arrays. An offset is always the second operand of a sum."""

    def __init__(self, main: list[Block], routines: list[Routine]) -> None:
        self._sources: dict[Node, list[Node]] = defaultdict(list)
        bodies = {None: main} | {routine: routine.blocks for routine in routines}
        calls = [n for body in bodies.values() for b in body for n in b.nodes if n.op == "call"]
        for routine, body in bodies.items():
            self._sources.update(arrivals(body))
            users = [user for block in body for user in (*block.nodes, block.exit)]
            for node in {arg for user in users for arg in user.args}:
                if node.op == "argument":
                    self._sources[node] += [
                        c.args[node.detail] for c in calls if c.detail is routine
                    ]
                elif node.op == "returned" and node.args[0].op == "call":
                    ends = (block.exit for block in node.args[0].detail.blocks)
                    words = (end.args[node.detail :] for end in ends if isinstance(end, Return))
                    self._sources[node] = [each[0] for each in words if each]

    def _sources_of(self, node: Node) -> list[Node]:
        if node.op in ("add", "sub", "recast", "writable", "claim"):
            return [node.args[0]]
        return [*node.args[1:]] if node.op == "select" else self._sources[node]

    def behind(self, node: Node, ends_at_claims: bool = False, is_write: bool = False) -> set[Node]:
        found, waiting = set(), [node]
        while waiting:
            node = waiting.pop()
            is_covered = ends_at_claims and node.op == "claim" and (node.detail or not is_write)
            if node not in found and not is_covered:
                found.add(node)
                waiting += self._sources_of(node)
        return found

    def lenders(
        self, node: Node, ends_at_claims: bool = False, is_write: bool = False
    ) -> set[Lender]:
        behind = self.behind(node, ends_at_claims, is_write)
        return {_lender(each) for each in behind if not self._sources_of(each)}


def _lender(node: Node) -> Lender:
    if node.op == "input":
        return node.op, node.detail[0]
    return (node.op, node.detail) if node.op == "variable" else CONTAINED
