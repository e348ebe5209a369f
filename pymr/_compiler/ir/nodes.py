"""The typed, single-assignment form between the bytecode and LLVM.

Operator rules are written against `Builder`. Each back end decides whether a node is one machine
value or a vector of them, and what a failed guard does.
"""

import functools
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

INT_MIN = -(2**63)
INT_MAX = 2**63 - 1
UNSIGNED_MAX = 2**64 - 1


class Kind(Enum):
    BOOL = auto()
    INT = auto()
    FLOAT = auto()
    # From 0 to 2**64 - 1, as 64-bit hashes are.
    UNSIGNED = auto()
    # 128 bits, only ever between the steps of one expression.
    WIDE = auto()

    @property
    def python_type(self) -> type:
        return bool if self is Kind.BOOL else float if self is Kind.FLOAT else int


class Node:
    """One machine value: a constant, an input, a block's parameter, or an operation's result."""

    __slots__ = ("args", "detail", "kind", "op")

    def __init__(self, op: str, kind: Kind, args: tuple["Node", ...] = (), detail: Any = None):
        self.op = op
        self.kind = kind
        self.args = args
        self.detail = detail

    @property
    def is_constant(self) -> bool:
        return self.op == "constant"


Operand = Node | bool | int | float


def constant(value: Operand, kind: Kind | None = None) -> Node:
    if isinstance(value, Node):
        return value
    if isinstance(value, bool | float):
        kind = Kind.BOOL if isinstance(value, bool) else Kind.FLOAT
    elif kind not in (Kind.UNSIGNED, Kind.WIDE):
        kind = Kind.INT if value <= INT_MAX else Kind.UNSIGNED
    return _constant(repr(value), kind, value)


@functools.lru_cache(maxsize=4096)
def _constant(spelling: str, kind: Kind, value: float) -> Node:
    """Equal constants are one node. The spelling tells 0.0 from -0.0."""
    return Node("constant", kind, detail=value)


class Jump(NamedTuple):
    target: "Block"
    args: tuple[Node, ...]


class Branch(NamedTuple):
    """Its two successors take no parameters."""

    args: tuple[Node]
    then: "Block"
    otherwise: "Block"


class Return(NamedTuple):
    layout: int
    args: tuple[Node, ...]


class Bail(NamedTuple):
    args: tuple[()] = ()


class Block:
    __slots__ = ("exit", "nodes", "params")

    def __init__(self) -> None:
        self.params: list[Node] = []
        self.nodes: list[Node] = []
        self.exit: Jump | Branch | Return | Bail = Bail()

    @property
    def successors(self) -> tuple["Block", ...]:
        if isinstance(self.exit, Jump):
            return (self.exit.target,)
        if isinstance(self.exit, Branch):
            return (self.exit.then, self.exit.otherwise)
        return ()


def ordered_blocks(entry: Block) -> list[Block]:
    """The reachable blocks in reverse postorder: only a loop's back edge leads backward."""
    finished: list[Block] = []
    seen = {entry}
    stack: list[tuple[Block, Iterator[Block]]] = [(entry, reversed(entry.successors))]
    while stack:
        block, successors = stack[-1]
        unseen = next((successor for successor in successors if successor not in seen), None)
        if unseen is None:
            finished.append(block)
            stack.pop()
        else:
            seen.add(unseen)
            stack.append((unseen, reversed(unseen.successors)))
    return finished[::-1]


def latches(blocks: list[Block]) -> set[Block]:
    """The blocks, out of `ordered_blocks`, that end by going round a loop."""
    order = {block: index for index, block in enumerate(blocks)}
    return {
        block
        for block in blocks
        if any(order[successor] <= order[block] for successor in block.successors)
    }


COMPARISONS = frozenset({"<", "<=", "==", "!=", ">", ">="})
_RESULT_KINDS = dict.fromkeys(COMPARISONS, Kind.BOOL) | {"to_int": Kind.INT, "to_float": Kind.FLOAT}

# These stay even when nothing uses their result.
EFFECTS = frozenset({"guard", "call_c", "store", "reserve"})


class Builder:
    """Appends operations to a block. `backend` defines what each one means."""

    def __init__(self, block: Block) -> None:
        self.block = block

    def emit(
        self, op: str, *operands: Operand, kind: Kind | None = None, detail: Any = None
    ) -> Node:
        like = next((each.kind for each in reversed(operands) if isinstance(each, Node)), None)
        args = tuple(constant(operand, like) for operand in operands)
        node = Node(op, kind or _RESULT_KINDS.get(op) or args[-1].kind, args, detail)
        self.block.nodes.append(node)
        return node

    def guard(self, condition: Node) -> None:
        """Bail out unless `condition` holds."""
        self.emit("guard", condition)

    def select(self, condition: Node, then: Operand, otherwise: Operand) -> Node:
        return self.emit("select", condition, then, otherwise)

    def negate(self, condition: Node) -> Node:
        return self.emit("xor", condition, True)

    def within(self, node: Node, low: float, high: float) -> Node:
        return self.emit("and", self.emit(">=", node, low), self.emit("<=", node, high))
