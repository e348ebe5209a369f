"""Control flow for vectors: every block runs in turn, under a mask of the lanes that reach it."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir as llvm

from pymr._compiler.backend.frame import KernelFrame
from pymr._compiler.backend.loops import Loop, Structure
from pymr._compiler.backend.lowering import BIT, TYPES, WORD
from pymr._compiler.backend.vectors import VectorLowering
from pymr._compiler.ir.nodes import Block, Branch, Jump, Node, Return

# A block that costs this much is skipped when no lane reaches it.
_WORTH_SKIPPING = 14
_COSTS = {
    "div": 8,
    "sqrt": 8,
    "floor_div": 7,
    "floor_mod": 7,
    "wide_div": 14,
    "wide_mod": 14,
    "load": 8,
}


class Group(VectorLowering):
    """One vector of lanes. Several are in flight, to hide each other's latency."""

    def start(self, outside: Callable[[Node], Any]) -> None:
        self._outside = outside
        self.slots: dict[object, Any] = {}
        # The nodes that are read from their slots, except in the block that makes them.
        self.kept: set[Node] = set()
        self.fresh: set[Node] = set()

    def slot(self, key: object, item_type: Any) -> Any:
        if key not in self.slots:
            self.slots[key] = self.frame.slot(llvm.Constant(self.shaped(item_type), None))
        return self.slots[key]

    def value(self, node: Node) -> Any:
        if node in self.kept and node not in self.fresh:
            return self.b.load(self.slot(node, TYPES[node.kind]))
        return (
            super().value(node) if node.is_constant or node in self.values else self._outside(node)
        )

    def write(self, key: object, item_type: Any, value: Any, mask: Any = None) -> None:
        """In the lanes of `mask`, or in all."""
        slot = self.slot(key, item_type)
        self.b.store(value if mask is None else self.b.select(mask, value, self.b.load(slot)), slot)

    def send(self, target: object, mask: Any) -> None:
        self.write(target, BIT, self.b.or_(self.waiting_at(target), mask))

    def waiting_at(self, target: object) -> Any:
        return self.b.load(self.slot(target, BIT))

    def take(self, target: object) -> Any:
        mask = self.waiting_at(target)
        self.write(target, BIT, self.constant(BIT, 0))
        return mask


class MaskedFlow:
    """With `is_resumable`, lanes may wait in an outermost loop while others start afresh."""

    def __init__(
        self,
        frame: KernelFrame,
        structure: Structure,
        groups: list[Group],
        is_resumable: bool = False,
    ) -> None:
        self.frame = frame
        self.b = frame.b
        self.structure = structure
        self.groups = groups
        self._is_resumable = is_resumable
        self._users: dict[Node, set[Block]] = defaultdict(set)
        for block in structure.blocks:
            for user in (*block.nodes, block.exit):
                for arg in user.args:
                    self._users[arg].add(block)
        self._written: set[tuple[Block, bool]] = set()

    def keep_values_that_outlive_their_trip(self) -> None:
        kept = {
            n for h in self.structure.blocks for n in (*h.params, *h.nodes) if self._outlives(n, h)
        }
        for group in self.groups:
            group.kept = kept

    def _outlives(self, node: Node, home: Block) -> bool:
        loop = self.structure.loop_of[home]
        is_rerun = self._is_resumable and loop is self.structure.whole
        return not self._users[node] <= ({home} if is_rerun else loop.blocks)

    def any_of(self, masks: Iterable[Any]) -> Any:
        bits = self.groups[0].bits_of(functools.reduce(self.b.or_, masks))
        return self.b.icmp_unsigned("!=", bits, WORD(0))

    def emit(self, body: list[Block | Loop]) -> None:
        for part in body:
            if isinstance(part, Loop):
                self.emit_loop(part)
            else:
                self.emit_block(part)

    def emit_loop(self, loop: Loop) -> None:
        with self.frame.repeating() as after:
            waiting = (group.waiting_at(loop.header) for group in self.groups)
            self.frame.break_unless(self.any_of(waiting), after)
            self.emit(loop.body)
            self.frame.count_trip()
        for group in self.groups:
            group.take(loop.header)

    def emit_block(self, block: Block) -> None:
        loop = self.structure.loop_of[block]
        for group in self.groups:
            group.mask = group.take(block)
            group.fresh = {*block.params, *block.nodes}
            group.is_invariant = lambda node: (
                node.is_constant
                or (not self.structure.varies_in(node, loop) and loop.header is not None)
            )
            for param in block.params:
                group.values[param] = self.b.load(group.slot(param, TYPES[param.kind]))
        is_dear = sum(_COSTS.get(node.op, 1) for node in block.nodes) >= _WORTH_SKIPPING
        if is_dear and block is not loop.header and block is not self.structure.blocks[0]:
            self._emit_nodes_if_reached(block)
        else:
            self._emit_nodes(block)
        for group in self.groups:
            for node in (node for node in block.nodes if node in group.kept):
                group.write(node, TYPES[node.kind], group.values[node], group.mask)
        self._emit_exit(block)

    def _emit_nodes(self, block: Block) -> None:
        for group in self.groups:
            for node in block.nodes:
                self.emit_node(group, node)

    def emit_node(self, group: Group, node: Node) -> None:
        group.emit(node)

    def _emit_nodes_if_reached(self, block: Block) -> None:
        b, masks = self.b, [group.mask for group in self.groups]
        skipped = b.block
        with b.if_then(self.any_of(masks)):
            self._emit_nodes(block)
            computed = b.block

        def merged(value: Any, otherwise: Any) -> Any:
            phi = b.phi(value.type)
            phi.add_incoming(value, computed)
            phi.add_incoming(otherwise, skipped)
            return phi

        for group, mask in zip(self.groups, masks, strict=True):
            group.mask = merged(group.mask, mask)
            for node in block.nodes:
                if node in block.exit.args or self._users[node] - {block}:
                    value = group.values[node]
                    group.values[node] = merged(value, llvm.Constant(value.type, None))

    def _emit_exit(self, block: Block) -> None:
        end = block.exit
        is_alone = isinstance(end, Jump) and self._is_first_arrival(block, end.target)
        for group in self.groups:
            args = [group.value(arg) for arg in end.args]
            if isinstance(end, Branch):
                group.send(end.then, self.b.and_(group.mask, args[0]))
                group.send(end.otherwise, self.b.and_(group.mask, self.b.not_(args[0])))
            elif isinstance(end, Jump):
                self.jump(group, end, args, is_alone)
            elif isinstance(end, Return):
                self.give(group, end, args)

    def _is_first_arrival(self, source: Block, target: Block) -> bool:
        """Whether no lane can be waiting at `target` yet, so nothing there needs preserving."""
        loop_of = self.structure.loop_of
        is_back = source in self.structure.latches(target)
        is_entry = target is loop_of[target].header and not is_back
        level = loop_of[target].parent if is_entry else loop_of[target]
        is_first = (target, is_back) not in self._written
        self._written.add((target, is_back))
        may_be_waiting = is_entry and self._is_resumable and level is self.structure.whole
        return is_first and loop_of[source] is level and not may_be_waiting

    def jump(self, group: Group, end: Jump, args: list[Any], is_alone: bool) -> None:
        for param, arg in zip(end.target.params, args, strict=True):
            mask = None if is_alone and param not in group.kept else group.mask
            group.write(param, TYPES[param.kind], arg, mask)
        group.send(end.target, group.mask)

    def give(self, group: Group, end: Return, args: list[Any]) -> None:
        """Results wait in the slots `("result", word)`, and their lanes at `("layout", index)`."""
        words = group.shaped(WORD)
        for word, arg in enumerate(args):
            bits = (
                self.b.zext(arg, words) if arg.type.element == BIT else self.b.bitcast(arg, words)
            )
            group.write(("result", word), WORD, bits, group.mask)
        group.send(("layout", end.layout), group.mask)
