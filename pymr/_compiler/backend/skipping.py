"""The scalar form, with search loops tried many steps at once.

In a search loop most trips only advance a counter. Each lane tries one of the next trips, and if
none of them leaves the loop or changes anything else, they are all skipped.

The item may never make the trips that the lanes try, so the lanes read no memory: an address can
be valid only because every earlier trip went round.
"""

import functools
from typing import Any

from pymr._compiler.backend.jit import host
from pymr._compiler.backend.loops import Loop, Structure, counter_step
from pymr._compiler.backend.machine_types import TYPES, WORD
from pymr._compiler.backend.masked import Group, MaskedFlow
from pymr._compiler.backend.ranges import Ranges, Span
from pymr._compiler.backend.scalar import Scalar
from pymr._compiler.backend.uniform import Sharing
from pymr._compiler.ir.context import Signature
from pymr._compiler.ir.nodes import NEEDS_ONE_ITEM, Block, Jump, Kind, Node
from pymr._compiler.symbolic.program import Program

_VECTORS = 2
# Plain trips before a try, so that a short search never pays for one.
_PLAIN_TRIPS = 24
_ROUND_AGAIN = "round again"


def search_steps(structure: Structure, loop: Loop) -> dict[Node, int] | None:
    """How far each parameter moves on an uneventful trip, if this is a search loop."""
    assert loop.header
    if any(node.op in NEEDS_ONE_ITEM for block in loop.blocks for node in block.nodes):
        return None
    tried = _blocks_to_try(structure, loop)
    for latch in filter(tried.__contains__, structure.latches(loop.header)):
        moves = zip(loop.header.params, latch.exit.args, strict=True)
        steps = {
            param: 0 if arg.op == "param" else counter_step(param, arg) for param, arg in moves
        }
        if None not in steps.values() and any(steps.values()):
            return {param: step or 0 for param, step in steps.items()}
    return None


def _blocks_to_try(structure: Structure, loop: Loop) -> list[Block]:
    """Those reached with no inner loop, and no load but what the last trip has made already."""
    blocks, reached = [], {loop.header}
    for block in loop.body:
        if isinstance(block, Block) and block in reached:
            loads = [node for node in block.nodes if node.op == "load"]
            is_repeat = not any(structure.varies_in(load, loop) for load in loads)
            if not loads or (is_repeat and structure.is_on_every_trip(block, loop)):
                blocks.append(block)
                reached.update(block.successors)
    return blocks


class _Trips(MaskedFlow):
    """One trip in each lane. A lane that leaves the blocks that can be tried is dropped."""

    def __init__(self, scalar: Scalar, loop: Loop, steps: dict[Node, int], is_small: bool) -> None:
        ranges: Ranges = scalar.ranges
        groups = [Group(scalar.frame, ranges, host(), is_small) for _ in range(_VECTORS)]
        super().__init__(scalar.frame, scalar.structure, groups, Sharing(scalar.structure))
        self._scalar, self._loop, self._steps = scalar, loop, steps
        self.lanes = _VECTORS * host().lanes
        for group in groups:
            group.start(lambda node, group=group: group.spread(scalar.value(node)))  # type: ignore[misc]

    def are_uneventful(self, firsts: list[Any]) -> Any:
        b = self.b
        for index, group in enumerate(self.groups):
            for (param, step), first in zip(self._steps.items(), firsts, strict=True):
                value = group.spread(first)
                if step:
                    value = b.add(
                        value, b.mul(group.counting(index * group.width), group.word(step))
                    )
                group.write(param, TYPES[param.kind], value)
            group.send(self._loop.header, group.every_lane)
        for block in _blocks_to_try(self.structure, self._loop):
            self.emit_block(block)
        again = functools.reduce(b.and_, (group.take(_ROUND_AGAIN) for group in self.groups))
        return b.not_(self.any_of([b.not_(again)]))

    def emit_node(self, group: Group, node: Node) -> None:
        if node.op == "load":
            group.values[node] = group.spread(self._scalar.value(node))
        elif node.op != "keep_alive":
            group.emit(node)

    def jump(self, group: Group, end: Jump, args: list[Any], is_alone: bool) -> None:
        if end.target is not self._loop.header:
            super().jump(group, end, args, is_alone)
            return
        mask = group.mask
        for (param, step), arg in zip(self._steps.items(), args, strict=True):
            expected = (
                self.b.add(group.values[param], group.word(step)) if step else group.values[param]
            )
            if param.kind is Kind.FLOAT:
                arg, expected = (self.b.bitcast(x, group.shaped(WORD)) for x in (arg, expected))
            mask = self.b.and_(mask, group.mask_of(self.b.icmp_unsigned("==", arg, expected)))
        group.send(_ROUND_AGAIN, mask)


class Skipping(Scalar):
    def __init__(self, program: Program, signature: Signature, spans: dict[int, Span]) -> None:
        super().__init__(program, signature)
        self._is_small = all(max(map(abs, span)) <= 2**41 for span in spans.values())
        self._plain_trips_left = self.frame.slot(WORD(_PLAIN_TRIPS))

    def go_round(self, latch: Block, args: list[Any]) -> list[Any]:
        frame, b, loop = self.frame, self.b, self.structure.loop_of[latch]
        steps = search_steps(self.structure, loop) if latch.successors == (loop.header,) else None
        if steps is None:
            return super().go_round(latch, args)
        slots = [frame.slot(arg.type(None)) for arg in args]
        for slot, arg in zip(slots, args, strict=True):
            b.store(arg, slot)
        left = b.sub(b.load(self._plain_trips_left), WORD(1))
        b.store(left, self._plain_trips_left)
        with b.if_then(b.icmp_unsigned("==", left, WORD(0))):
            b.store(WORD(_PLAIN_TRIPS), self._plain_trips_left)
            trips = _Trips(self, loop, steps, self._is_small)
            with frame.repeating() as after:
                frame.count_trip()
                frame.break_unless(trips.are_uneventful([b.load(slot) for slot in slots]), after)
                for slot, step in zip(slots, steps.values(), strict=True):
                    if step:
                        b.store(b.add(b.load(slot), WORD(step * trips.lanes)), slot)
        return [b.load(slot) for slot in slots]
