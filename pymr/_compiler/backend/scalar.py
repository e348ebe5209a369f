"""The form that computes one item at a time. Every other form falls back on it."""

from typing import Any

from llvmlite import ir as llvm

from pymr._compiler.backend.bodies import Body, RoutineBody
from pymr._compiler.backend.frame import TRIPS_PER_POLL, KernelFrame
from pymr._compiler.backend.machine_types import BIT, BYTE, WORD
from pymr._compiler.backend.objects import CALLS_LEFT, STACK_LIMIT, WRITER, Thread, declare
from pymr._compiler.ir import context
from pymr._compiler.ir.context import Signature
from pymr._compiler.ir.nodes import Node, Return
from pymr._compiler.symbolic.program import Program
from pymr._native import objects

_NOTHING = llvm.VoidType()


class Scalar(Body):
    frame: KernelFrame

    def __init__(self, program: Program, signature: Signature) -> None:
        frame = KernelFrame(program, signature)
        routines = enumerate(program.routines)
        functions = {
            routine: declare(frame.module, routine, f"routine{i}") for i, routine in routines
        }
        super().__init__(frame, program.blocks, functions)
        self.program = program
        self._logs = program.log_constants is not None
        uses_heap = not program.operations.isdisjoint({"new", "make", "collect", "runtime"})
        self._has_heap = uses_heap or self._logs or program.borrows_generators
        self._logger = frame.words(objects.size("pymr_logger") // 8) if self._logs else None
        self._next_item = frame.new_block("next")
        self._arguments: list[list[Any]] = []
        self._index: Any = None
        self._has_writer: Any = BIT(1)

    def module(self) -> Any:
        frame, b, program = self.frame, self.b, self.program
        self._start_thread()
        index = frame.slot(frame.begin)
        with frame.repeating() as after:
            self._index = b.load(index)
            frame.break_unless(b.icmp_unsigned("<", self._index, frame.end), after)
            self._start_item()
            self.emit_blocks()
            b.position_at_end(self.bailed)
            if program.routines:
                # A routine ends in the same way when the job is cancelled.
                frame.poll()
            if program.borrows_generators:
                self._leave_unless("pymr_loans_bail_out", [self._loans(), self._index])
            self._finish_item(context.BAILED)
            b.position_at_end(self._next_item)
            if program.calls_c:
                frame.poll()
            elif (weight := self.weight(self.structure.whole)) > 1:
                frame.count_trip(weight)
            b.store(b.add(self._index, WORD(1), flags=["nuw"]), index)
        frame.start_leaving()
        if self._logs:
            frame.call("pymr_log_close", _NOTHING, [self.thread.heap, self._logger])
        if self._has_heap:
            frame.call(
                "pymr_hand_over",
                _NOTHING,
                [self.thread.heap, frame.word_address(context.KEPT_WORD)],
            )
            frame.call("pymr_heap_close", _NOTHING, [self.thread.heap])
        for routine in program.routines:
            RoutineBody(program, frame.signature, routine, self.functions).define()
        return frame.finished()

    def value(self, node: Node) -> Any:
        if node.op == "input":
            number, part = node.detail
            return self._arguments[number][part]
        return super().value(node)

    def finish(self, end: Return, args: list[Any]) -> None:
        if self._logs:
            self._run("pymr_log_finish_item", [self._index])
        for word, arg in enumerate(args):
            stored = self.b.zext(arg, BYTE) if arg.type == BIT else arg
            self.b.store(stored, self.frame.result_address(self._index, word))
        self._finish_item(end.layout + 1)

    def _start_thread(self) -> None:
        frame = self.frame
        heap = frame.call("pymr_heap_open", WORD, []) if self._has_heap else WORD(0)
        if self._logs:
            log = self.b.load(frame.word_address(context.LOG_WORD), typ=WORD)
            frame.call("pymr_log_open", _NOTHING, [heap, self._logger, log])
        shared = frame.words(3)
        self.b.store(WORD(TRIPS_PER_POLL), frame.at(shared, WORD(CALLS_LEFT), WORD))
        if self.program.routines:
            limit = frame.call("pymr_stack_limit", WORD, [])
            self.b.store(limit, frame.at(shared, WORD(STACK_LIMIT), WORD))
        if self.program.keeps_a_journal:
            journal = self.b.load(frame.word_address(context.JOURNAL_WORD), typ=WORD)
            writer = frame.call("pymr_journal_join", WORD, [journal])
            self._has_writer = self.b.icmp_unsigned("!=", writer, WORD(0))
            self.b.store(writer, frame.at(shared, WORD(WRITER), WORD))
        self.thread = Thread(heap, shared, WORD(0))

    def _start_item(self) -> None:
        inputs = self.frame.inputs
        if self._logs:
            self._leave_unless("pymr_log_start_item", [self._logger, self._index])
        if self.program.borrows_generators:
            self._start_borrowing()
        if any(source.has_gaps for source in inputs):
            tag = self.b.load(self._tag(), typ=BYTE)
            self.guard(self.b.icmp_unsigned("!=", tag, BYTE(context.BAILED)))
        if self.program.keeps_a_journal:
            self.guard(self._has_writer)
        self._arguments = [self.read_input(number, self._index) for number in range(len(inputs))]
        if self._has_heap:
            self.guard(self.b.icmp_unsigned("!=", self.thread.heap, WORD(0)))
            self.frame.call("pymr_heap_reset", _NOTHING, [self.thread.heap])

    def _start_borrowing(self) -> None:
        # An item that was finished before a change of form must not draw again.
        tag = self.b.load(self._tag(), typ=BYTE)
        is_open = self.b.icmp_signed("<=", tag, BYTE(context.PENDING))
        self.frame.continue_if(is_open, self._next_item)
        self.guard(self.b.icmp_unsigned("!=", self.thread.heap, WORD(0)))
        borrower = self.frame.words(objects.size("pymr_borrower") // 8)
        words = [self.thread.heap, borrower, self._loans(), self._index]
        self._leave_unless("pymr_loans_start_item", words)
        for node in (node for block in self.program.blocks for node in block.nodes):
            if node.op == "borrow":
                self.b.store(WORD(0), self.last_borrowed(node)[0])

    def _loans(self) -> Any:
        return self.b.load(self.frame.word_address(context.LOANS_WORD), typ=WORD)

    def _leave_unless(self, function: str, args: list[Any]) -> None:
        """The item then stays pending."""
        answer = self.frame.call(function, WORD, args)
        self.frame.continue_if(self.b.icmp_unsigned("!=", answer, WORD(0)), self.frame.leave)

    def _finish_item(self, tag: int) -> None:
        self.b.store(BYTE(tag), self._tag())
        self.frame.note_tags(WORD(context.tag_bit(tag)))
        self.b.branch(self._next_item)

    def _tag(self) -> Any:
        return self.frame.at(self.frame.tags, self._index, BYTE)
