"""The typed, single-assignment form between the bytecode and LLVM.

Operator rules are written against `Builder`. Each back end decides whether a node is one machine
value or a vector of them, and what a failed guard does.
"""

import functools
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

INT_MIN = -(2**63)
INT_MAX = 2**63 - 1
UNSIGNED_MAX = 2**64 - 1
# How many the operation "bytes_within" reads.
SCANNED_BYTES = 32


class Kind(Enum):
    BOOL = auto()
    INT = auto()
    FLOAT = auto()
    # From 0 to 2**64 - 1, as 64-bit hashes are.
    UNSIGNED = auto()
    # 128 bits, only ever between the steps of one expression.
    WIDE = auto()

    # Enum's own is written in Python.
    __hash__ = object.__hash__

    @property
    def python_type(self) -> type:
        return bool if self is Kind.BOOL else float if self is Kind.FLOAT else int


class Node:
    """One machine value: a constant, an input, a block's parameter, or an operation's result.

    Where it is the address of an object, `holder` is what is known of that object's contents.
    """

    __slots__ = ("args", "detail", "holder", "kind", "op")

    def __init__(
        self,
        op: str,
        kind: Kind,
        args: tuple["Node", ...] = (),
        detail: Any = None,
        holder: Any = None,
    ) -> None:
        self.op = op
        self.kind = kind
        self.args = args
        self.detail = detail
        self.holder = holder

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
    """`layout` numbers the ways in which the kernel, or the routine, can end."""

    layout: int
    args: tuple[Node, ...]


class Bail(NamedTuple):
    args: tuple[()] = ()


class Block:
    __slots__ = ("exit", "is_paid_for", "nodes", "params")

    def __init__(self) -> None:
        self.params: list[Node] = []
        self.nodes: list[Node] = []
        self.exit: Jump | Branch | Return | Bail = Bail()
        # For the head of a loop: whether its trips were counted beforehand, so it need not poll.
        self.is_paid_for = False

    @property
    def successors(self) -> tuple["Block", ...]:
        if isinstance(self.exit, Jump):
            return (self.exit.target,)
        if isinstance(self.exit, Branch):
            return (self.exit.then, self.exit.otherwise)
        return ()


class Routine:
    """A function that is called, not inlined. It reads its arguments through "argument" nodes."""

    def __init__(self, parameters: list[Kind]) -> None:
        self.parameters = parameters
        self.blocks = [Block()]
        # Whether the collector may run during a call, so that callers must list their objects.
        self.collects = False
        # Of its longest outcome, which callers may read even if it has proved impossible.
        self.result_words = 0


class RuntimeFunction(NamedTuple):
    """One of the C runtime's. It takes the heap and some words, and 0 means "bail out"."""

    name: str
    only_reads: bool = False
    # Whether it has a second word of result, for a "returned" node to take.
    gives_a_pair: bool = False
    # Whether code that leads to it is seldom run, and may be slow for the sake of the rest.
    is_rare: bool = False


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

# The region of the elements of Python's own arrays.
BORROWED = "borrowed"

# The detail of an operation that is dropped unless an item may come to it again and again.
IN_LOOPS = "in loops"
# These stay even when nothing uses their result.
EFFECTS = frozenset(
    {"guard", "call_c", "call", "runtime", "store", "reserve", "spend", "collect", "set", "owe"}
    | {"twist", "keep_alive", "guard_silence", "guard_loop", "sum_terms", "claim"}
)
# The operations that have no vector form.
NEEDS_ONE_ITEM = frozenset(
    {"new", "make", "runtime", "room", "store", "reserve", "spend", "call", "call_c", "query"}
    | {"sum_terms", "claim"}
    | {"borrow", "twist"}
)

_STORED_AS: dict[Kind, np.dtype[Any]] = {
    Kind.BOOL: np.dtype(bool),
    Kind.INT: np.dtype(np.int64),
    Kind.UNSIGNED: np.dtype(np.uint64),
    Kind.FLOAT: np.dtype(float),
}


class Builder:
    """Appends operations to a block. `backend` defines what each one means."""

    def __init__(self, block: Block) -> None:
        self.block = block

    def emit(
        self, op: str, *operands: Operand, kind: Kind | None = None, detail: Any = None
    ) -> Node:
        like = None
        for each in operands:
            if type(each) is Node:
                like = each.kind
        args = tuple([each if type(each) is Node else constant(each, like) for each in operands])
        node = Node(op, kind or _RESULT_KINDS.get(op) or args[-1].kind, args, detail)
        self.block.nodes.append(node)
        return node

    def guard(self, condition: Node) -> None:
        """Bail out unless `condition` holds."""
        if not (condition.is_constant and condition.detail):
            self.emit("guard", condition)

    def check(self, condition: Node, error: type[Exception]) -> None:
        """Python raises `error` unless `condition` holds."""
        self.guard(condition)

    def later(self, expand: Callable[..., Any], *operands: Operand, kind: Kind = Kind.INT) -> Node:
        """What `expand(builder, *operands)` will emit, once every type in the program is known."""
        node = Node("later", kind, tuple(map(constant, operands)), expand)
        self.block.nodes.append(node)
        return node

    def load(self, address: Node, offset: Operand, region: str, kind: Kind = Kind.INT) -> Node:
        """Memory in different regions never overlaps, which lets LLVM keep more in registers."""
        return self.emit("load", address, offset, kind=kind, detail=(_STORED_AS[kind], region))

    def store(
        self,
        address: Node,
        offset: Operand,
        value: Operand,
        region: str,
        dtype: np.dtype[Any] | None = None,
    ) -> None:
        """A narrower `dtype` takes the low bits of an integer."""
        node = constant(value)
        stored = _STORED_AS[node.kind] if dtype is None else dtype
        self.emit("store", address, offset, node, detail=(stored, region))

    def keep_alive(self, header: Node) -> None:
        """The collector has spared this object so far, since an address inside it is in use."""
        self.emit("keep_alive", header, detail=(None, "objects"))

    def run(self, function: RuntimeFunction, *words: Operand) -> Node:
        return self.emit("runtime", *words, kind=Kind.INT, detail=function)

    def collect(self) -> None:
        """Let the collector run, before a runtime function that makes objects."""
        self.emit("collect", 0, detail=IN_LOOPS)

    def spend_in_loops(self, trips: Node) -> None:
        """Count work that is like so many trips, so that a loop round it polls in time."""
        self.emit("spend", trips, detail=IN_LOOPS)

    def select(self, condition: Node, then: Operand, otherwise: Operand) -> Node:
        return self.emit("select", condition, then, otherwise)

    def negate(self, condition: Node) -> Node:
        if condition.is_constant:
            return constant(not condition.detail)
        return self.emit("xor", condition, True)

    def is_below(self, index: Node, count: Node) -> Node:
        """Whether 0 <= index < count."""
        if index.is_constant and count.is_constant:
            return constant(0 <= index.detail < count.detail)
        return self.emit("is_below", index, count, kind=Kind.BOOL)

    def within(self, node: Node, low: float, high: float) -> Node:
        return self.emit("and", self.emit(">=", node, low), self.emit("<=", node, high))
