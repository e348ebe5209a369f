"""The form that computes one item at a time. Every other form falls back on it."""

import math
from typing import Any

from pymr._compiler.backend.frame import KernelFrame
from pymr._compiler.backend.loops import Loop, Structure, counter_step
from pymr._compiler.backend.lowering import BIT, BYTE, TYPES, WORD
from pymr._compiler.backend.ranges import Ranges
from pymr._compiler.backend.single import SingleLowering
from pymr._compiler.ir import context
from pymr._compiler.ir.context import Signature
from pymr._compiler.ir.nodes import Block, Branch, Jump, Node, Return, latches
from pymr._compiler.symbolic.program import Program

_SHORT_LOOP = 256


class Scalar(SingleLowering):
    def __init__(self, program: Program, signature: Signature) -> None:
        self.structure = Structure(program.blocks)
        super().__init__(KernelFrame(program, signature), Ranges(self.structure))
        self.program = program
        self._bailed, self._next_item = map(self.frame.new_block, ("bailed", "next"))
        self._starts = {block: self.frame.new_block() for block in program.blocks}
        self._arguments: list[list[Any]] = []
        self._index: Any = None

    def module(self) -> Any:
        frame, b, operations = self.frame, self.b, self.program.operations
        index = frame.slot(frame.begin)
        with frame.repeating() as after:
            self._index = b.load(index)
            frame.break_unless(b.icmp_unsigned("<", self._index, frame.end), after)
            self._start_item()
            self._emit_blocks()
            b.position_at_end(self._bailed)
            self._finish_item(context.BAILED)
            b.position_at_end(self._next_item)
            if "call_c" in operations:
                frame.poll()
            elif (weight := self._weight(self.structure.whole)) > 1:
                frame.count_trip(weight)
            b.store(b.add(self._index, WORD(1), flags=["nuw"]), index)
        frame.start_leaving()
        if "new_list" in operations:
            self.call_runtime("pymr_scratch_free", self.scratch)
        if "keep" in operations:
            owner = frame.word_address(context.KEPT_WORD)
            self.call_runtime("pymr_scratch_hand_over", self.kept, owner)
        return frame.finished()

    def guard(self, condition: Any) -> None:
        self.frame.continue_if(condition, self._bailed)

    def value(self, node: Node) -> Any:
        if node.op == "input":
            number, part = node.detail
            return self._arguments[number][part]
        return self.frame.variable(node) if node.op == "variable" else super().value(node)

    def go_round(self, latch: Block, args: list[Any]) -> list[Any]:
        """At the end of a trip round a loop. Gives the parameters for the next trip."""
        loop = self.structure.loop_of[latch]
        if not self._is_short(loop) or latch.successors != (loop.header,):
            self.frame.count_trip(self._weight(loop))
        return args

    def _is_short(self, loop: Loop) -> bool:
        """Such a loop does not poll, which leaves LLVM free to unroll it."""
        return self.structure.is_reducible and self._most_trips(loop) <= _SHORT_LOOP

    def _weight(self, loop: Loop) -> int:
        """The trips that one trip stands for, with those of the short loops inside it."""
        inner = (part for part in loop.body if isinstance(part, Loop) and self._is_short(part))
        return 1 + int(sum(map(self._most_trips, inner)))

    def _most_trips(self, loop: Loop) -> float:
        """With those of its inner loops."""
        if loop.header is None or len(ends := self.structure.latches(loop.header)) > 1:
            return math.inf
        trips = math.inf
        for param, following in zip(loop.header.params, ends[0].exit.args, strict=True):
            if step := counter_step(param, following):
                low, high = self.ranges.operands(following)[0]
                trips = min(trips, (high - low) // abs(step) + 1)
        inner = sum(self._most_trips(part) for part in loop.body if isinstance(part, Loop))
        return trips * max(1, inner)

    def _start_item(self) -> None:
        inputs = self.frame.inputs
        if any(source.has_gaps for source in inputs):
            tag = self.b.load(self._tag(), typ=BYTE)
            self.guard(self.b.icmp_unsigned("!=", tag, BYTE(context.BAILED)))
        self._arguments = [self.read_input(number, self._index) for number in range(len(inputs))]
        if "new_list" in self.program.operations:
            self.call_runtime("pymr_scratch_reset", self.scratch)
        self.b.branch(self._starts[self.program.blocks[0]])

    def _emit_blocks(self) -> None:
        blocks = self.program.blocks
        for block in blocks:
            self.b.position_at_end(self._starts[block])
            self.values.update({param: self.b.phi(TYPES[param.kind]) for param in block.params})
        going_round = latches(blocks)
        for block in blocks:
            self.b.position_at_end(self._starts[block])
            for node in block.nodes:
                self.emit(node)
            args = [self.value(arg) for arg in block.exit.args]
            self._emit_exit(block, self.go_round(block, args) if block in going_round else args)

    def _emit_exit(self, block: Block, args: list[Any]) -> None:
        end = block.exit
        if isinstance(end, Jump):
            for param, arg in zip(end.target.params, args, strict=True):
                self.values[param].add_incoming(arg, self.b.block)
            self.b.branch(self._starts[end.target])
        elif isinstance(end, Branch):
            self.b.cbranch(args[0], self._starts[end.then], self._starts[end.otherwise])
        elif isinstance(end, Return):
            for word, arg in enumerate(args):
                stored = self.b.zext(arg, BYTE) if arg.type == BIT else arg
                self.b.store(stored, self.frame.result_address(self._index, word))
            self._finish_item(end.layout + 1)
        else:
            self.b.branch(self._bailed)

    def _finish_item(self, tag: int) -> None:
        self.b.store(BYTE(tag), self._tag())
        self.frame.note_tags(WORD(context.tag_bit(tag)))
        self.b.branch(self._next_item)

    def _tag(self) -> Any:
        return self.frame.at(self.frame.tags, self._index, BYTE)
