"""Blocks as they are written, one item at a time: the body of a kernel, or of a routine."""

from typing import Any

from pymr._compiler.backend.frame import FunctionFrame
from pymr._compiler.backend.loops import Loop, Structure
from pymr._compiler.backend.machine_types import TYPES, WORD
from pymr._compiler.backend.marks import MarkLowering
from pymr._compiler.backend.objects import CALLS_LEFT, STACK_LIMIT, Thread
from pymr._compiler.backend.ranges import Ranges, most_trips
from pymr._compiler.backend.summing import PairwiseSum
from pymr._compiler.ir.context import Signature
from pymr._compiler.ir.nodes import Block, Branch, Jump, Node, Return, Routine, latches
from pymr._compiler.symbolic.program import Program

_SHORT_LOOP = 256
# A call of a routine that has loops stands for this many trips, since those are counted afresh.
_TRIPS_PER_CALL = 16


class Body(MarkLowering):
    def __init__(
        self, frame: FunctionFrame, blocks: list[Block], functions: dict[Routine, Any]
    ) -> None:
        self.structure = Structure(blocks)
        super().__init__(frame, Ranges(self.structure), functions)
        self.bailed = frame.new_block("bailed")
        self.starts = {block: frame.new_block() for block in blocks}
        self._most_trips = most_trips(self.structure, self.ranges)
        collecting = (
            node
            for block in blocks
            for node in block.nodes
            if node.op in ("new", "make", "collect", "call")
        )
        self.most_roots = max((len(node.args) for node in collecting), default=0)

    def guard(self, condition: Any) -> None:
        self.frame.continue_if(condition, self.bailed)

    def value(self, node: Node) -> Any:
        if node.op == "variable":
            return self.frame.variable(node)
        if node not in self.values:
            self.values[node] = super().value(node)
        return self.values[node]

    def _sum_terms(self, node: Node, count: Any, *outside: Any) -> Any:
        return PairwiseSum(self, node.detail, outside).of(count)

    def finish(self, end: Return, args: list[Any]) -> None:
        raise NotImplementedError

    def go_round(self, latch: Block, args: list[Any]) -> list[Any]:
        """At the end of a trip round a loop. Gives the parameters for the next trip."""
        loop = self.structure.loop_of[latch]
        is_paid_for = loop.header is not None and loop.header.is_paid_for
        if not (is_paid_for or self._is_short(loop)) or latch.successors != (loop.header,):
            self.frame.count_trip(self.weight(loop))
        return args

    def weight(self, loop: Loop) -> int:
        """The trips that one trip stands for, with those of the short loops inside it."""
        inner = (part for part in loop.body if isinstance(part, Loop) and self._is_short(part))
        return 1 + int(sum(self._most_trips[part] for part in inner))

    def _is_short(self, loop: Loop) -> bool:
        """Such a loop does not poll, which leaves LLVM free to unroll it."""
        return self.structure.is_reducible and self._most_trips[loop] <= _SHORT_LOOP

    def emit_blocks(self) -> None:
        blocks = self.structure.blocks
        self.b.branch(self.starts[blocks[0]])
        for block in blocks:
            self.b.position_at_end(self.starts[block])
            self.values.update({param: self.b.phi(TYPES[param.kind]) for param in block.params})
        going_round = latches(blocks)
        for block in blocks:
            self.b.position_at_end(self.starts[block])
            for node in block.nodes:
                self.emit(node)
            args = [self.value(arg) for arg in block.exit.args]
            self._emit_exit(block, self.go_round(block, args) if block in going_round else args)

    def _emit_exit(self, block: Block, args: list[Any]) -> None:
        end = block.exit
        if isinstance(end, Jump):
            for param, arg in zip(end.target.params, args, strict=True):
                self.values[param].add_incoming(arg, self.b.block)
            self.b.branch(self.starts[end.target])
        elif isinstance(end, Branch):
            self.b.cbranch(args[0], self.starts[end.then], self.starts[end.otherwise])
        elif isinstance(end, Return):
            self.finish(end, args)
        else:
            self.b.branch(self.bailed)


class RoutineBody(Body):
    def __init__(
        self,
        program: Program,
        signature: Signature,
        routine: Routine,
        functions: dict[Routine, Any],
    ) -> None:
        self._function = function = functions[routine]
        super().__init__(FunctionFrame(program, signature, function), routine.blocks, functions)
        self.thread = Thread(*function.args[1:4])

    def value(self, node: Node) -> Any:
        return (
            self._function.args[4 + node.detail] if node.op == "argument" else super().value(node)
        )

    def define(self) -> None:
        frame, b, shared = self.frame, self.b, self.thread.shared
        stack = b.ptrtoint(frame.call("llvm.stacksave.p0", shared.type, []), WORD)
        self.guard(
            b.icmp_unsigned(">", stack, b.load(frame.at(shared, WORD(STACK_LIMIT), WORD), typ=WORD))
        )
        trips = _TRIPS_PER_CALL if self.structure.loops else 1
        frame.count_trip(trips, frame.at(shared, WORD(CALLS_LEFT), WORD))
        self.emit_blocks()
        for block in (self.bailed, frame.leave):
            b.position_at_end(block)
            b.ret(self._function.return_value.type(None))
        frame.close()

    def finish(self, end: Return, args: list[Any]) -> None:
        outcome = self._function.return_value.type(None)
        for index, word in enumerate((WORD(end.layout), *map(self.as_word, args))):
            outcome = self.b.insert_value(outcome, word, index)
        self.b.ret(outcome)
