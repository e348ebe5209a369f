"""Control flow for vectors: every block runs in turn, under a mask of the lanes that reach it."""

import functools
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from llvmlite import ir as llvm

from pymr._compiler.backend.frame import KernelFrame
from pymr._compiler.backend.loops import Loop, Structure
from pymr._compiler.backend.machine_types import BIT, TYPES, WORD
from pymr._compiler.backend.ranges import most_trips
from pymr._compiler.backend.uniform import Sharing, UniformLowering
from pymr._compiler.backend.vectors import VectorLowering
from pymr._compiler.ir.nodes import Block, Branch, Jump, Node, Return

# A loop with at most this many trips does not poll, which leaves LLVM free to unroll it.
_SHORT_LOOP = 256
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
        """`outside` gives the values that the group does not compute."""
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
        if mask is not None:
            value = self.b.select(self.is_in(mask), value, self.b.load(slot))
        self.b.store(value, slot)

    def send(self, target: object, mask: Any) -> None:
        self.write(target, self.mask_type, self.b.or_(self.waiting_at(target), mask))

    def waiting_at(self, target: object) -> Any:
        return self.b.load(self.slot(target, self.mask_type))

    def take(self, target: object) -> Any:
        mask = self.waiting_at(target)
        self.write(target, self.mask_type, self.constant(self.mask_type, 0))
        return mask


class MaskedFlow:
    def __init__(
        self, frame: KernelFrame, structure: Structure, groups: list[Group], sharing: Sharing
    ) -> None:
        self.frame = frame
        self.b = frame.b
        self.structure = structure
        self.groups = groups
        self.ranges = groups[0].ranges
        self.scalars = UniformLowering(frame, self.ranges)
        self._sharing = sharing
        self._most_trips = most_trips(structure, self.ranges)
        # Or half of the vectors that spill would straddle two cache lines.
        self.b.function.attributes.alignstack = 8 * groups[0].width
        self._written: set[tuple[Block, bool]] = set()
        self._after: dict[Loop, Any] = {}

    def any_of(self, masks: Iterable[Any]) -> Any:
        bits = self.groups[0].bits_of(functools.reduce(self.b.or_, masks))
        return self.b.icmp_unsigned("!=", bits, WORD(0))

    def emit(self, body: list[Block | Loop]) -> None:
        """With no recursion, since the loops of inlined helpers can nest to any depth."""
        levels = [(iter(body), ExitStack())]
        while levels:
            part = next(levels[-1][0], None)
            if part is None:
                levels.pop()[1].close()
            elif isinstance(part, Loop):
                levels.append((iter(part.body), ExitStack()))
                levels[-1][1].enter_context(self.looping(part))
            else:
                self.emit_block(part)

    @contextmanager
    def looping(self, loop: Loop) -> Iterator[None]:
        carried_out = [(group, node) for node in self._carried_out(loop) for group in self.groups]
        for group, node in carried_out:
            group.write((loop, node), TYPES[node.kind], group.shaped(TYPES[node.kind])(None))
        with self.frame.repeating() as self._after[loop]:
            waiting = (group.waiting_at(loop.header) for group in self.groups)
            self.frame.break_unless(self.any_of(waiting), self._after[loop])
            yield
            if self._most_trips[loop] > _SHORT_LOOP:
                self.count_trip(loop)
        for group in self.groups:
            group.take(loop.header)
        for group, node in carried_out:
            group.values[node] = self.b.load(group.slot((loop, node), TYPES[node.kind]))

    def count_trip(self, loop: Loop) -> None:
        """With those of the short loops inside it."""
        trips = (self._most_trips[part] for part in loop.body if isinstance(part, Loop))
        self.frame.count_trip(1 + int(sum(count for count in trips if count <= _SHORT_LOOP)))

    def _carried_out(self, loop: Loop) -> list[Node]:
        """The vectors that are used after a loop which all lanes leave together."""
        sharing = self._sharing
        if loop not in sharing.exits:
            return []
        return [
            node
            for block in self.structure.blocks
            if block in loop.blocks
            for node in (*block.params, *block.nodes)
            if not (node in sharing.uniform or node in sharing.kept)
            and not sharing.users[node] <= loop.blocks
        ]

    def emit_block(self, block: Block) -> None:
        loop, uniform = self.structure.loop_of[block], self._sharing.uniform
        for param in filter(uniform.__contains__, block.params):
            self.scalars.receive(param)
        for group in self.groups:
            group.mask = group.take(block)
            group.fresh = {*block.params, *block.nodes}
            group.is_invariant = lambda node: (
                node.is_constant
                or (loop.header is not None and not self.structure.varies_in(node, loop))
            )
            for param in block.params:
                if param not in uniform:
                    group.values[param] = self.b.load(group.slot(param, TYPES[param.kind]))
        if self._is_worth_skipping(block, loop):
            self._emit_nodes_if_reached(block)
        else:
            self._emit_nodes(block)
        for group in self.groups:
            for node in (node for node in block.nodes if node in group.kept):
                group.write(node, TYPES[node.kind], group.values[node], group.mask)
        if block is self._sharing.exits.get(loop):
            self._leave_together(block, loop)
        else:
            self._emit_exit(block)

    def _is_worth_skipping(self, block: Block, loop: Loop) -> bool:
        if block is loop.header or block is self.structure.blocks[0]:
            return False
        if loop in self._sharing.exits and self.structure.is_on_every_trip(block, loop):
            return False
        return sum(_COSTS.get(node.op, 1) for node in block.nodes) >= _WORTH_SKIPPING

    def _emit_nodes(self, block: Block) -> None:
        waiting: list[Node] = []
        for node in block.nodes:
            if node not in self._sharing.uniform:
                waiting.append(node)
                continue
            if node.op == "load":
                # The guards before it may leave no lane that wants it.
                self._emit_vectors(waiting)
                waiting = []
                self.scalars.is_reached = self.any_of(group.mask for group in self.groups)
            self.scalars.emit(node)
        self._emit_vectors(waiting)

    def _emit_vectors(self, nodes: list[Node]) -> None:
        for group in self.groups:
            for node in nodes:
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
                is_needed = node in block.exit.args or self._sharing.users[node] - {block}
                if is_needed and node not in self._sharing.uniform:
                    value = group.values[node]
                    group.values[node] = merged(value, llvm.Constant(value.type, None))

    def _leave_together(self, block: Block, loop: Loop) -> None:
        stays_if_true = block.successors[0] in loop.blocks
        inside, outside = block.successors[:: 1 if stays_if_true else -1]
        test = self.scalars.value(block.exit.args[0])
        with self.b.if_then(self.b.not_(test) if stays_if_true else test):
            for group in self.groups:
                group.send(outside, group.mask)
                for node in self._carried_out(loop):
                    group.write((loop, node), TYPES[node.kind], group.values[node])
            self.b.branch(self._after[loop])
        for group in self.groups:
            group.send(inside, group.mask)

    def _emit_exit(self, block: Block) -> None:
        end = block.exit
        if isinstance(end, Jump):
            for param, arg in zip(end.target.params, end.args, strict=True):
                if param in self._sharing.uniform:
                    self.scalars.send(param, arg)
        is_alone = isinstance(end, Jump) and self._is_first_arrival(block, end.target)
        for group in self.groups:
            args = [group.value(arg) for arg in end.args]
            if isinstance(end, Branch):
                holds = group.mask_of(args[0])
                group.send(end.then, self.b.and_(group.mask, holds))
                group.send(end.otherwise, self.b.and_(group.mask, self.b.not_(holds)))
            elif isinstance(end, Jump):
                self.jump(group, end, args, is_alone)
            elif isinstance(end, Return):
                self.give(group, end, args)

    def _is_first_arrival(self, source: Block, target: Block) -> bool:
        """Whether no lane can be waiting at `target` yet, so nothing there needs preserving."""
        loop_of = self.structure.loop_of
        is_back = self.structure.goes_back(source, target)
        is_entry = target is loop_of[target].header and not is_back
        level = loop_of[target].parent if is_entry else loop_of[target]
        is_first = (target, is_back) not in self._written
        self._written.add((target, is_back))
        may_be_waiting = is_entry and self._sharing.is_resumed(loop_of[target])
        return is_first and loop_of[source] is level and not may_be_waiting

    def jump(self, group: Group, end: Jump, args: list[Any], is_alone: bool) -> None:
        for param, arg in zip(end.target.params, args, strict=True):
            if param not in self._sharing.uniform:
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
