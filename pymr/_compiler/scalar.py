"""The back end that computes one item at a time."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir as llvm

from pymr._compiler import context
from pymr._compiler.context import Input
from pymr._compiler.ir import Block, Branch, Jump, Kind, Node, Return, latches
from pymr._compiler.lowering import BIT, BYTE, POINTER, TYPES, WORD
from pymr._compiler.memory import MemoryLowering
from pymr._compiler.program import Program

# Trips round a loop between looks at whether the job was cancelled.
_TRIPS_PER_POLL = 1 << 14
_NEARLY_ALWAYS = [1 << 20, 1]


def scalar_module(program: Program, inputs: Sequence[Input]) -> Any:
    """A module with `void kernel(int64_t *context, size_t begin, size_t end)`."""
    module = llvm.Module()
    signature = llvm.FunctionType(llvm.VoidType(), [POINTER, WORD, WORD])
    function = llvm.Function(module, signature, "kernel")
    _Scalar(function, program, inputs).emit_kernel()
    return module


class _Scalar(MemoryLowering):
    def __init__(self, function: Any, program: Program, inputs: Sequence[Input]) -> None:
        super().__init__(llvm.IRBuilder(function.append_basic_block("entry")))
        self.program = program
        self.inputs = inputs
        self.context, self.begin, self.end = function.args
        self.new_block = function.append_basic_block
        self.bailed, self.next_item, self.leave = map(self.new_block, ("bailed", "next", "leave"))
        self.starts = {block: self.new_block() for block in program.blocks}
        self.latches = latches(program.blocks)

        self.tags = self._word(context.TAGS_WORD, POINTER)
        self.results = self._word(context.RESULTS_WORD, POINTER)
        self.seen = self._variable(0)
        self.trips_left = self._variable(_TRIPS_PER_POLL)
        self.arguments: list[Any] = []
        self.variables: dict[int, Any] = {}
        self.index: Any = None

    def emit_kernel(self) -> None:
        b = self.b
        uses_scratch = "new_list" in self.program.operations
        first = context.FIRST_COLUMN_WORD
        words = [self._word(first + i, WORD) for i in range(2 * len(self.inputs))]
        for offset, place in enumerate(self.program.variables):
            self.variables[place] = self._word(first + len(words) + offset, WORD)
        entry, each_item = b.block, self.new_block("item")
        b.cbranch(b.icmp_unsigned("<", self.begin, self.end), each_item, self.leave)

        b.position_at_end(each_item)
        self.index = b.phi(WORD)
        self.index.add_incoming(self.begin, entry)
        if any(source.has_gaps for source in self.inputs):
            self.guard(b.icmp_unsigned("==", b.load(self._tag(), typ=BYTE), BYTE(context.PENDING)))
        for i, source in enumerate(self.inputs):
            self.arguments.append(self._read_input(source, words[2 * i], words[2 * i + 1]))
        if uses_scratch:
            self.call_runtime("pymr_scratch_reset", self.scratch)
        b.branch(self.starts[self.program.blocks[0]])
        self._emit_blocks()

        b.position_at_end(self.bailed)
        self._finish_item(context.BAILED)

        b.position_at_end(self.next_item)
        if "call_c" in self.program.operations:
            self._poll()
        following = b.add(self.index, WORD(1), flags=["nuw"])
        self.index.add_incoming(following, b.block)
        b.cbranch(b.icmp_unsigned("<", following, self.end), each_item, self.leave)

        b.position_at_end(self.leave)
        if uses_scratch:
            self.call_runtime("pymr_scratch_free", self.scratch)
        if "keep" in self.program.operations:
            owner = b.gep(self.context, [WORD(context.KEPT_WORD)], source_etype=WORD)
            self.call_runtime("pymr_scratch_hand_over", self.kept, owner)
        seen_by_all = b.gep(self.context, [WORD(context.SEEN_WORD)], source_etype=WORD)
        b.atomic_rmw("or", seen_by_all, b.load(self.seen), "monotonic")
        b.ret_void()

    def guard(self, condition: Any) -> None:
        self._continue_if(condition, self.bailed)

    def value(self, node: Node) -> Any:
        if node.op == "input":
            index, part = node.detail
            return self.arguments[index][part]
        if node.op == "variable":
            word = self.variables[node.detail]
            convert = self.b.trunc if node.kind is Kind.BOOL else self.b.bitcast
            return convert(word, TYPES[node.kind])
        return super().value(node)

    def _emit_blocks(self) -> None:
        for block in self.program.blocks:
            self.b.position_at_end(self.starts[block])
            self.values.update({param: self.b.phi(TYPES[param.kind]) for param in block.params})
        for block in self.program.blocks:
            self.b.position_at_end(self.starts[block])
            for node in block.nodes:
                self.emit(node)
            if block in self.latches:
                self._count_trip()
            self._emit_exit(block)

    def _emit_exit(self, block: Block) -> None:
        end = block.exit
        args = [self.value(arg) for arg in end.args]
        if isinstance(end, Jump):
            for param, arg in zip(end.target.params, args, strict=True):
                self.values[param].add_incoming(arg, self.b.block)
            self.b.branch(self.starts[end.target])
        elif isinstance(end, Branch):
            self.b.cbranch(args[0], self.starts[end.then], self.starts[end.otherwise])
        elif isinstance(end, Return):
            start = self.b.mul(self.index, WORD(self.program.result_size))
            for slot, arg in enumerate(args):
                address = self.b.gep(
                    self.results, [self.b.add(start, WORD(8 * slot))], source_etype=BYTE
                )
                self.b.store(self.b.zext(arg, BYTE) if arg.type == BIT else arg, address)
            self._finish_item(end.layout + 1)
        else:
            self.b.branch(self.bailed)

    def _read_input(self, source: Input, first: Any, second: Any) -> list[Any]:
        """The item, or a complex number's two parts."""
        b = self.b
        if source.dtype is None:
            return [b.add(first, b.mul(self.index, second))]
        address = b.add(
            first, b.mul(self.index, WORD(source.dtype.itemsize * math.prod(source.row)))
        )
        if source.row:
            return [address]
        if source.dtype == complex:
            return [
                self.read(address, WORD(offset), np.dtype(float), "tables") for offset in (0, 8)
            ]
        return [self.read(address, WORD(0), source.dtype, "tables")]

    def _finish_item(self, tag: int) -> None:
        self.b.store(BYTE(tag), self._tag())
        self.b.store(self.b.or_(self.b.load(self.seen), WORD(context.tag_bit(tag))), self.seen)
        self.b.branch(self.next_item)

    def _count_trip(self) -> None:
        left = self.b.sub(self.b.load(self.trips_left), WORD(1))
        self.b.store(left, self.trips_left)
        onward, due = self.new_block(), self.new_block()
        is_early = self.b.icmp_unsigned("!=", left, WORD(0))
        self.b.cbranch(is_early, onward, due).set_weights(_NEARLY_ALWAYS)
        self.b.position_at_end(due)
        self.b.store(WORD(_TRIPS_PER_POLL), self.trips_left)
        self._poll()
        self.b.branch(onward)
        self.b.position_at_end(onward)

    def _poll(self) -> None:
        cancelled = self.call("pymr_cancelled", BYTE, [], "nounwind", "cold", "inaccessiblememonly")
        self._continue_if(self.b.icmp_unsigned("==", cancelled, BYTE(0)), self.leave)

    def _continue_if(self, condition: Any, otherwise: Any) -> None:
        onward = self.new_block()
        self.b.cbranch(condition, onward, otherwise).set_weights(_NEARLY_ALWAYS)
        self.b.position_at_end(onward)

    def _tag(self) -> Any:
        return self.b.gep(self.tags, [self.index], source_etype=BYTE)

    def _word(self, index: int, kind: Any) -> Any:
        return self.b.load(self.b.gep(self.context, [WORD(index)], source_etype=WORD), typ=kind)

    def _variable(self, initial: int) -> Any:
        slot = self.b.alloca(WORD)
        self.b.store(WORD(initial), slot)
        return slot
