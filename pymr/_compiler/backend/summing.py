"""NumPy's pairwise sum of terms that are computed on the way. Its eight accumulators are a vector.

`csrc/arrays/sums.c` explains the order, and keeps track of it where there are several blocks.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir as llvm

from pymr._compiler.backend.jit import Host
from pymr._compiler.backend.loops import Structure
from pymr._compiler.backend.lowering import storage_type
from pymr._compiler.backend.machine_types import BYTE, DOUBLE, HALF, POINTER, WORD
from pymr._compiler.backend.ranges import Ranges
from pymr._compiler.backend.single import SingleLowering
from pymr._compiler.backend.vectors import VectorLowering
from pymr._compiler.ir.nodes import Kind, Node
from pymr._compiler.ir.terms import Terms
from pymr._native import objects

_BLOCK, _ACCUMULATORS = 128, 8
# LLVM splits the vector where the machine's are narrower.
_EIGHT_LANES = Host("", "", _ACCUMULATORS, converts_words=True)
_STATE = "pymr_pairwise"
_NOTHING = llvm.VoidType()


class _OneTerm(SingleLowering):
    def __init__(self, outer: SingleLowering, ranges: Ranges, given: dict[Node, Any]) -> None:
        super().__init__(outer.frame, ranges)
        self._outer = outer
        self.values.update(given)

    def guard(self, condition: Any) -> None:
        self._outer.guard(condition)


class _EightTerms(VectorLowering):
    """`first` has each value that moves by a fixed step from lane to lane, for the first lane."""

    def __init__(self, first: _OneTerm, index: Node) -> None:
        super().__init__(first.frame, first.ranges, _EIGHT_LANES, expects_small=False)
        self._first = first
        self._steps = dict.fromkeys(first.values, 0) | {index: 1}

    def guard(self, condition: Any) -> None:
        self._first.guard(self._holds_for_all(condition))

    def guard_either(self, quick: Any, precise: Callable[[], Any]) -> None:
        self._first.guard_either(self._holds_for_all(quick), lambda: self._holds_for_all(precise()))

    def _holds_for_all(self, condition: Any) -> Any:
        return self.b.icmp_unsigned("==", self.b.bitcast(condition, BYTE), BYTE(-1))

    def value(self, node: Node) -> Any:
        if node not in self.values and node in self._steps:
            lanes = self.spread(self._first.value(node))
            if step := self._steps[node]:
                lanes = self.b.add(lanes, self.b.mul(self.counting(0), self.word(step)))
            self.values[node] = lanes
        return super().value(node)

    def emit(self, node: Node) -> None:
        steps = [0 if arg.is_constant else self._steps.get(arg) for arg in node.args]
        step = None if None in steps else _step_of(node, *steps)  # type: ignore[arg-type]
        if step is not None:
            self._first.emit(node)
            self._steps[node] = step
        elif node.op == "load" and None not in steps and sum(steps) == node.detail[0].itemsize:  # type: ignore[arg-type]
            address, offset = map(self._first.value, node.args)
            start = self.frame.at(self.b.inttoptr(address, POINTER), offset, BYTE)
            stored = self.b.load(start, typ=self.shaped(storage_type(node.detail[0])), align=1)
            self.values[node] = self.widen(stored, node.detail[0])
        else:
            super().emit(node)

    def _load(self, node: Node, address: Any, offset: Any) -> Any:
        dtype = node.detail[0]
        return self.widen(self.gather(self.b.add(address, offset), storage_type(dtype)), dtype)


def _step_of(node: Node, *steps: int) -> int | None:
    if not any(steps):
        return 0
    if node.kind is Kind.INT and node.op in ("add", "sub"):
        return steps[0] + (steps[1] if node.op == "add" else -steps[1])
    if node.kind is Kind.INT and node.op == "mul" and node.args[1].is_constant:
        return steps[0] * int(node.args[1].detail)
    return None


class PairwiseSum:
    def __init__(self, outer: SingleLowering, terms: Terms, outside: tuple[Any, ...]) -> None:
        self._outer = outer
        self.frame, self.b = outer.frame, outer.b
        self._terms = terms
        self._outside = outside
        self._ranges = Ranges(Structure([terms.block]))
        self._type = storage_type(terms.dtype)
        self._index = self.frame.slot(WORD(0))

    def of(self, count: Any) -> Any:
        frame, b = self.frame, self.b
        state = frame.words(objects.size(_STATE) // 8)
        size, total = frame.slot(WORD(0)), frame.slot(DOUBLE(0))

        def field(name: str, kind: Any) -> Any:
            return b.load(frame.at(state, WORD(objects.offset(_STATE, name)), BYTE), typ=kind)

        b.store(WORD(0), self._index)
        b.store(count, size)
        has_blocks = b.icmp_signed(">", count, WORD(_BLOCK))
        with b.if_then(has_blocks):
            how = WORD(self._terms.longest), WORD(int(self._type != DOUBLE))
            frame.call("pymr_pairwise_start", _NOTHING, [state, count, *how], "argmemonly")
            b.store(field("block", WORD), size)
        with frame.repeating() as after:
            b.store(b.fpext(self._sum_block(b.load(size)), DOUBLE), total)
            frame.break_unless(has_blocks, after)
            frame.call("pymr_pairwise_add", _NOTHING, [state, b.load(total)], "argmemonly")
            b.store(field("total", DOUBLE), total)
            b.store(field("block", WORD), size)
            frame.break_unless(b.icmp_signed("!=", b.load(size), WORD(0)), after)
        return b.load(total)

    def _sum_block(self, size: Any) -> Any:
        frame, b = self.frame, self.b
        total, left = frame.slot(self._type(0)), frame.slot(WORD(0))
        b.store(self._type(0), total)
        with b.if_then(b.icmp_signed(">=", size, WORD(_ACCUMULATORS))):
            b.store(self._sum_eights(b.sdiv(size, WORD(_ACCUMULATORS))), total)
        b.store(b.and_(size, WORD(_ACCUMULATORS - 1)), left)
        with frame.repeating() as after:
            frame.break_unless(b.icmp_signed("!=", b.load(left), WORD(0)), after)
            b.store(b.fadd(b.load(total), self._next(self._one_term(), 1)), total)
            b.store(b.sub(b.load(left), WORD(1)), left)
        return b.load(total)

    def _sum_eights(self, trips: Any) -> Any:
        frame, b = self.frame, self.b
        zeros = llvm.VectorType(self._type, _ACCUMULATORS)(None)
        sums, left = frame.slot(zeros), frame.slot(WORD(0))
        b.store(zeros, sums)
        b.store(trips, left)
        with frame.repeating() as after:
            eight = _EightTerms(self._one_term(), self._terms.arguments[0])
            b.store(b.fadd(b.load(sums), self._next(eight, _ACCUMULATORS)), sums)
            b.store(b.sub(b.load(left), WORD(1)), left)
            frame.break_unless(b.icmp_signed("!=", b.load(left), WORD(0)), after)
        lanes = b.load(sums)
        for half in (4, 2, 1):
            indices = llvm.VectorType(HALF, half)
            evens, odds = (indices([*range(first, 2 * half, 2)]) for first in (0, 1))
            lanes = b.fadd(*(b.shuffle_vector(lanes, lanes, each) for each in (evens, odds)))
        return b.extract_element(lanes, HALF(0))

    def _one_term(self) -> _OneTerm:
        values = self.b.load(self._index), *self._outside
        given = dict(zip(self._terms.arguments, values, strict=True))
        return _OneTerm(self._outer, self._ranges, given)

    def _next(self, lowering: _OneTerm | _EightTerms, count: int) -> Any:
        """The terms at the index, which moves on."""
        for node in self._terms.block.nodes:
            lowering.emit(node)
        self.b.store(self.b.add(self.b.load(self._index), WORD(count)), self._index)
        return self.b.fptrunc(
            lowering.value(self._terms.block.exit.args[0]), lowering.shaped(self._type)
        )
