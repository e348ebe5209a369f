"""What all the lanes have in common, such as the counter of `for i in range(8)`.

Such a value is computed once, as a scalar. A loop that ends on one is left by an ordinary branch,
so that LLVM can count its trips and unroll it.
"""

from collections import defaultdict
from typing import Any

from pymr._compiler.backend.frame import KernelFrame
from pymr._compiler.backend.loops import Loop, Structure
from pymr._compiler.backend.lowering import Lowering, storage_type
from pymr._compiler.backend.machine_types import POINTER, TYPES, WORD
from pymr._compiler.backend.ranges import Ranges
from pymr._compiler.ir.nodes import COMPARISONS, Bail, Block, Jump, Kind, Node

# These run even where no lane has come, so but for a load, none of them can fail on any operands.
_SHAREABLE = COMPARISONS | {"add", "sub", "mul", "and", "or", "xor", "select", "is_below", "load"}
_SHAREABLE_IF_IT_FITS = frozenset({"checked_add", "checked_sub", "checked_mul"})


class Sharing:
    """With `is_resumable`, lanes may wait in an outermost loop while others start afresh."""

    def __init__(self, structure: Structure, is_resumable: bool = False) -> None:
        self._structure = structure
        self.is_resumable = is_resumable
        self.users: dict[Node, set[Block]] = defaultdict(set)
        for block in structure.blocks:
            for user in (*block.nodes, block.exit):
                for arg in user.args:
                    self.users[arg].add(block)
        # The values that are the same in every lane that uses them.
        self.uniform: set[Node] = set()
        # The loops that all lanes leave on the same trip, and the block that they leave from.
        self.exits: dict[Loop, Block] = {}
        # The values that some lanes still need while others compute them again.
        self.kept: set[Node] = set()

    def find(self, ranges: Ranges) -> None:
        """Assumes that loops are left together, until their tests prove to differ by lane."""
        blocks = self._structure.blocks
        homes = {node: block for block in blocks for node in (*block.params, *block.nodes)}
        flows, varying = self._flows(ranges)
        loops = (loop for loop in self._structure.loops if not self.is_resumed(loop))
        self.exits = {loop: block for loop in loops if (block := self._only_exit(loop))}
        while True:
            self.kept = {node for node, home in homes.items() if self._outlives(node, home)}
            wanted = [*varying, *self.kept]
            while wanted:
                varying.add(node := wanted.pop())
                wanted += flows.pop(node, ())
            split = [loop for loop, block in self.exits.items() if block.exit.args[0] in varying]
            if not split:
                break
            for loop in split:
                del self.exits[loop]
        self.uniform = homes.keys() - varying

    def is_resumed(self, loop: Loop) -> bool:
        return self.is_resumable and loop.parent is self._structure.whole

    def _flows(self, ranges: Ranges) -> tuple[dict[Node, list[Node]], set[Node]]:
        """What each value is passed to, and the values that vary whatever they are made of."""
        structure, varying = self._structure, set()
        flows: dict[Node, list[Node]] = defaultdict(list)
        passed: dict[tuple[Node, bool], Node] = {}
        for block in structure.blocks:
            for node in block.nodes:
                if not _is_shareable(node, ranges):
                    varying.add(node)
                for arg in node.args:
                    flows[arg].append(node)
            if isinstance(end := block.exit, Jump):
                is_back = structure.goes_back(block, end.target)
                is_mixed = is_back and self.is_resumed(structure.loop_of[end.target])
                for param, arg in zip(end.target.params, end.args, strict=True):
                    flows[arg].append(param)
                    has_rival = passed.setdefault((param, is_back), arg) is not arg
                    if has_rival or is_mixed or param.kind is Kind.WIDE:
                        varying.add(param)
        return flows, varying | {node for node in self.users if node.op == "input"}

    def _only_exit(self, loop: Loop) -> Block | None:
        """The one block that leads out, other than to bail out, if every trip comes to it."""
        ways_out = [
            block
            for block in loop.blocks
            for target in block.successors
            if target not in loop.blocks and (target.nodes or not isinstance(target.exit, Bail))
        ]
        if len(ways_out) != 1 or self._structure.loop_of[ways_out[0]] is not loop:
            return None
        return ways_out[0] if self._structure.is_on_every_trip(ways_out[0], loop) else None

    def _outlives(self, node: Node, home: Block) -> bool:
        loop = self._structure.loop_of[home]
        while loop in self.exits and loop.parent:
            loop = loop.parent
        is_rerun = self.is_resumable and loop is self._structure.whole
        return not self.users[node] <= ({home} if is_rerun else loop.blocks)


def _is_shareable(node: Node, ranges: Ranges) -> bool:
    if any(each.kind is Kind.WIDE for each in (node, *node.args)):
        return False
    return node.op in _SHAREABLE or (node.op in _SHAREABLE_IF_IT_FITS and ranges.fits(node))


class UniformLowering(Lowering):
    """Its values live in slots, since the code that makes one may be branched around."""

    def __init__(self, frame: KernelFrame, ranges: Ranges) -> None:
        super().__init__(frame, ranges)
        # For a load: whether any lane has come to it.
        self.is_reached: Any = None
        self._slots: dict[object, Any] = {}

    def shaped(self, item_type: Any) -> Any:
        return item_type

    def constant(self, item_type: Any, number: float) -> Any:
        return item_type(number)

    def value(self, node: Node) -> Any:
        if node.op == "variable":
            return self.frame.variable(node)
        return super().value(node) if node.is_constant else self.b.load(self._slot(node))

    def emit(self, node: Node) -> None:
        super().emit(node)
        self.b.store(self.values[node], self._slot(node))

    def send(self, param: Node, arg: Node) -> None:
        """The parameter keeps its old value, for the rest of the trip, until `receive`."""
        self.b.store(self.value(arg), self._slot(param, is_next=True))

    def receive(self, param: Node) -> None:
        self.b.store(self.b.load(self._slot(param, is_next=True)), self._slot(param))

    def _slot(self, node: Node, is_next: bool = False) -> Any:
        if (node, is_next) not in self._slots:
            self._slots[node, is_next] = self.frame.slot(TYPES[node.kind](None))
        return self._slots[node, is_next]

    def _load(self, node: Node, address: Any, offset: Any) -> Any:
        b, dtype = self.b, node.detail[0]
        readable = b.ptrtoint(self.frame.context, WORD)
        place = b.inttoptr(b.select(self.is_reached, b.add(address, offset), readable), POINTER)
        return self.widen(b.load(place, typ=storage_type(dtype), align=1), dtype)
