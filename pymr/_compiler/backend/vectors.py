"""The operations for a vector of items, one in each lane.

A lane that fails a guard only drops out of `mask`, and the scalar form computes its item again. So
a check here may be stricter than Python's, where that makes it cheaper.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir as llvm

from pymr._compiler.backend.frame import KernelFrame
from pymr._compiler.backend.jit import Host
from pymr._compiler.backend.lowering import storage_type
from pymr._compiler.backend.machine_types import BIT, DOUBLE, HALF, POINTER, SINGLE, WIDE, WORD
from pymr._compiler.backend.numpy_ops import NumpyLowering
from pymr._compiler.backend.ranges import Ranges, Span, within
from pymr._compiler.ir.nodes import INT_MAX, INT_MIN, Kind, Node

_HALF_SPAN: Span = (-(2**31), 2**31 - 1)
_LOW_HALF = 2**32 - 1
# Adding this puts a small integer in a float's low bits, for machines with no conversion.
_MAGIC = 1.5 * 2**52
_MAGIC_BITS = 0x4338 << 48
# The dividends that a refined single-precision reciprocal divides exactly, and a double one.
_SMALL, _MEDIUM = 2**42, 2**50


class _Freeze(llvm.instructions.Instruction):  # type: ignore[misc]
    """Idle lanes hold anything. Without this, LLVM may treat what they compute as impossible."""

    def __init__(self, block: Any, value: Any) -> None:
        super().__init__(block, value.type, "freeze", [value])


class VectorLowering(NumpyLowering):
    def __init__(self, frame: KernelFrame, ranges: Ranges, host: Host, expects_small: bool) -> None:
        super().__init__(frame, ranges)
        self.width = host.lanes
        # Before AVX-512, x86 has no register for a vector of bits, and LLVM packs and unpacks one
        # around each use. So there a mask has a whole word for each lane.
        self.mask_type = BIT if host.converts_words else WORD
        self.every_lane = self.constant(self.mask_type, -1)
        self.mask: Any = self.every_lane
        self._converts_words = host.converts_words
        # Whether dividends are likely to be below 2**42.
        self._expects_small = expects_small
        self.is_invariant: Callable[[Node], bool] = lambda node: node.is_constant

    def shaped(self, item_type: Any) -> Any:
        # Items that need more than a word are left to the scalar form.
        return llvm.VectorType(WORD if item_type is WIDE else item_type, self.width)

    def constant(self, item_type: Any, number: float) -> Any:
        if item_type is WIDE:
            if not INT_MIN <= number <= INT_MAX:
                self.guard(self.constant(BIT, 0))
            item_type, number = WORD, max(INT_MIN, min(number, INT_MAX))
        return llvm.Constant(self.shaped(item_type), [item_type(number)] * self.width)

    def guard(self, condition: Any) -> None:
        self.mask = self.b.and_(self.mask, self.mask_of(condition))

    def mask_of(self, condition: Any) -> Any:
        if self.mask_type is BIT:
            return condition
        words = self.b.sext(condition, self.shaped(WORD))
        if isinstance(condition, llvm.Constant):
            return words
        # Empty assembly hides where the words came from, or LLVM would narrow them to bits again.
        hidden = self.b.asm(llvm.FunctionType(words.type, [words.type]), "", "=x,0", [words], False)
        hidden.attributes.add("readnone")
        hidden.attributes.add("nounwind")
        return hidden

    def is_in(self, mask: Any) -> Any:
        return mask if self.mask_type is BIT else self.b.icmp_signed("<", mask, self.word(0))

    def spread(self, scalar: Any) -> Any:
        return self.repeated(scalar, self.width)

    def counting(self, first: int) -> Any:
        return llvm.Constant(self.shaped(WORD), list(range(first, first + self.width)))

    def bits_of(self, mask: Any) -> Any:
        return self.b.zext(self.b.bitcast(self.is_in(mask), llvm.IntType(self.width)), WORD)

    def is_within(self, x: Any, span: Span) -> Any:
        low, high = span
        return self.b.icmp_unsigned("<=", self.b.sub(x, self.word(low)), self.word(high - low))

    def require(self, x: Any, known: Span, wanted: Span) -> None:
        if not within(known, wanted):
            self.guard(
                self.is_within(x, (0 if known[0] >= 0 >= wanted[0] else wanted[0], wanted[1]))
            )

    def frozen(self, value: Any) -> Any:
        instruction = _Freeze(self.b.block, value)
        self.b._insert(instruction)
        return instruction

    def gather(self, addresses: Any, item_type: Any) -> Any:
        items = llvm.Constant(self.shaped(item_type), None)
        for lane in map(HALF, range(self.width)):
            address = self.b.inttoptr(self.b.extract_element(addresses, lane), POINTER)
            items = self.b.insert_element(items, self.b.load(address, typ=item_type, align=1), lane)
        return items

    @contextmanager
    def rarely_unless(self, condition: Any) -> Iterator[None]:
        mask = self.mask
        self.guard(self.b.not_(condition))
        with self.frame.rarely_unless(self.b.icmp_unsigned("==", self.bits_of(self.mask), WORD(0))):
            yield
        self.mask = mask

    def call_libm(self, name: str, args: list[Any]) -> Any:
        frame, b = self.frame, self.b
        *inputs, outputs = rooms = [frame.array(DOUBLE, self.width) for _ in range(len(args) + 1)]
        for room, vector in zip(rooms, (*args, args[0]), strict=True):
            b.store(vector, room)
        with frame.each_set_bit(self.bits_of(self.mask)) as lane:
            scalars = [b.load(frame.at(room, lane, DOUBLE), typ=DOUBLE) for room in inputs]
            b.store(self.libm_function(name, scalars), frame.at(outputs, lane, DOUBLE))
        return b.load(outputs, typ=self.shaped(DOUBLE))

    def guard_either(self, quick: Any, precise: Callable[[], Any]) -> None:
        self.guard(quick)

    def run_loop(self, node: Node, args: list[Any], rooms: list[Any]) -> None:
        dtypes, is_active = node.detail[0].dtypes, self.is_in(self.mask)
        harmless = [self.b.select(is_active, x, self.constant(x.type.element, 1)) for x in args]
        self.fill(node, harmless, rooms)
        if len(args) == 1:
            self.call_loop(node, rooms, self.width)
            return
        with self.frame.each_set_bit(self.bits_of(self.mask)) as lane:
            pairs = zip(rooms, map(storage_type, dtypes), strict=True)
            places = [self.frame.at(room, lane, item_type) for room, item_type in pairs]
            self.call_loop(node, places, 1)

    def _load(self, node: Node, address: Any, offset: Any) -> Any:
        dtype = node.detail[0]
        readable = self.spread(self.b.ptrtoint(self.frame.context, WORD))
        addresses = self.b.select(self.is_in(self.mask), self.b.add(address, offset), readable)
        return self.widen(self.gather(addresses, storage_type(dtype)), dtype)

    # ---- Conversions ----

    def _float_of(self, x: Any, known: Span) -> Any:
        if self._converts_words:
            return self.b.sitofp(x, self.shaped(DOUBLE))
        self.require(x, known, (-_MEDIUM, _MEDIUM))
        shifted = self.b.bitcast(self.b.add(x, self.word(_MAGIC_BITS)), self.shaped(DOUBLE))
        return self.b.fsub(shifted, self.double(_MAGIC))

    def _word_of(self, whole: Any) -> Any:
        """For a whole number below 2**51."""
        if self._converts_words:
            return self.frozen(self.b.fptosi(whole, self.shaped(WORD)))
        shifted = self.b.bitcast(self.b.fadd(whole, self.double(_MAGIC)), self.shaped(WORD))
        return self.b.sub(shifted, self.word(_MAGIC_BITS))

    def _require_below(self, x: Any, limit: float) -> None:
        self.guard(self.b.fcmp_ordered("<", self.intrinsic("fabs", x), self.double(limit)))

    def _to_int(self, node: Node, x: Any) -> Any:
        if node.args[0].kind is not Kind.FLOAT:
            return self.b.zext(x, self.shaped(WORD))
        if not self._converts_words:
            self._require_below(x, _MEDIUM)
            x = self.intrinsic("trunc", x)
        return self._word_of(x)

    def _to_float(self, node: Node, x: Any) -> Any:
        known = self.ranges.operands(node)[0]
        if node.args[0].kind is Kind.UNSIGNED:
            return self.b.uitofp(x, self.shaped(DOUBLE))
        is_large = not self._expects_small and not within(known, (-_MEDIUM, _MEDIUM))
        return self.b.sitofp(x, self.shaped(DOUBLE)) if is_large else self._float_of(x, known)

    def _recast(self, node: Node, x: Any) -> Any:
        if node.kind is Kind.WIDE and node.args[0].kind is Kind.UNSIGNED:
            self.guard(self.b.icmp_signed(">=", x, self.word(0)))
        return x

    def _checked_narrow(self, node: Node, x: Any) -> Any:
        if node.args[0].kind is Kind.UNSIGNED:
            self.guard(self.b.icmp_signed(">=", x, self.word(0)))
        return x

    # ---- Integers ----

    def _checked_add(self, node: Node, x: Any, y: Any) -> Any:
        total = self.b.add(x, y)
        self._require_no_wrap(total, x, y, self.ranges.operands(node)[1], "<")
        return total

    def _checked_sub(self, node: Node, x: Any, y: Any) -> Any:
        difference = self.b.sub(x, y)
        self._require_no_wrap(difference, x, y, self.ranges.operands(node)[1], ">")
        return difference

    def _require_no_wrap(self, result: Any, x: Any, y: Any, known: Span, went_back: str) -> None:
        has_gone_back = self.b.icmp_signed(went_back, result, x)
        is_negative = (
            self.constant(BIT, 0) if known[0] >= 0 else self.b.icmp_signed("<", y, self.word(0))
        )
        self.guard(self.b.icmp_unsigned("==", has_gone_back, is_negative))

    def _as_half(self, x: Any) -> Any:
        """This lets LLVM use the quick 32-bit multiplication."""
        return self.b.sext(self.b.trunc(x, self.shaped(HALF)), self.shaped(WORD))

    def _mul(self, node: Node, x: Any, y: Any) -> Any:
        if node.kind is Kind.FLOAT:
            return self.b.fmul(x, y)
        spans = self.ranges.operands(node)
        if any(low == high and low.bit_count() <= 2 for low, high in spans):
            # LLVM makes this of shifts and an addition.
            return self.b.mul(x, y)
        if all(within(span, (0, _LOW_HALF)) for span in spans):
            x, y = (self.b.and_(each, self.word(_LOW_HALF)) for each in (x, y))
        elif all(within(span, _HALF_SPAN) for span in spans):
            x, y = self._as_half(x), self._as_half(y)
        return self.b.mul(x, y)

    def _checked_mul(self, node: Node, x: Any, y: Any) -> Any:
        if self.ranges.fits(node):
            return self._mul(node, x, y)
        (x, x_span), (y, y_span) = sorted(
            zip((x, y), self.ranges.operands(node), strict=True),
            key=lambda pair: max(map(abs, pair[1])),
        )
        if within(x_span, _HALF_SPAN):
            limit = INT_MAX // max(1, *map(abs, x_span))
            self.require(y, y_span, (-limit, limit))
        elif self._converts_words:
            self._require_below(
                self.b.fmul(self._float_of(x, x_span), self._float_of(y, y_span)), 2.0**62
            )
        else:
            self.require(x, x_span, _HALF_SPAN)
            self.require(y, y_span, _HALF_SPAN)
            x, y = self._as_half(x), self._as_half(y)
        return self.b.mul(x, y)

    _wide_mul = _checked_mul

    def _shl(self, node: Node, x: Any, count: Any) -> Any:
        return self.b.shl(x, self.b.and_(count, self.word(63)))

    def _shr(self, node: Node, x: Any, count: Any) -> Any:
        return self.b.ashr(x, self.b.and_(count, self.word(63)))

    def _unsigned_shr(self, node: Node, x: Any, count: Any) -> Any:
        return self.b.lshr(x, self.b.and_(count, self.word(63)))

    def _wide_shr(self, node: Node, x: Any, _: Any) -> Any:
        return self.b.ashr(x, self.word(min(63, node.args[1].detail)))

    def _checked_shl(self, node: Node, x: Any, count: Any) -> Any:
        shifted = self._shl(node, x, count)
        if not self.ranges.fits(node):
            self.guard(self.b.icmp_signed("==", self._shr(node, shifted, count), x))
        return shifted

    _wide_shl = _checked_shl

    def _floor_div(self, node: Node, x: Any, y: Any) -> Any:
        return self.by_power_of_two(node, x, True) or self._divmod(node, x, y)[0]

    def _floor_mod(self, node: Node, x: Any, y: Any) -> Any:
        return self.by_power_of_two(node, x, False) or self._divmod(node, x, y)[1]

    _wide_div, _wide_mod = _floor_div, _floor_mod

    def _divmod(self, node: Node, x: Any, y: Any) -> tuple[Any, Any]:
        """By floats, since no vector unit divides integers."""
        b, (dividends, divisors) = self.b, self.ranges.operands(node)
        is_invariant = self.is_invariant(node.args[1])
        limit = _MEDIUM if is_invariant else _SMALL
        is_product = node.kind is Kind.WIDE
        if not within(dividends, (-limit, limit)) and (is_product or not self._expects_small):
            return self._large_divmod(x, y, divisors, is_invariant)
        self.require(x, dividends, (-limit, limit))
        self.require(y, divisors, (1, limit))
        dividend, divisor = (self._float_of(each, (0, 0)) for each in (x, y))
        inverse = (
            b.fdiv(self.double(1.0), divisor) if is_invariant else self._quick_inverse(divisor)
        )
        # The half keeps the quotient clear of whole numbers by more than its rounding errors.
        quotient = self.intrinsic("floor", b.fmul(b.fadd(dividend, self.double(0.5)), inverse))
        remainder = self.intrinsic("fmuladd", b.fneg(quotient), divisor, dividend)
        return self._word_of(quotient), self._word_of(remainder)

    def _quick_inverse(self, divisor: Any) -> Any:
        """To 45 bits: a single-precision division, and one step of Newton's method."""
        b = self.b
        single = b.fdiv(self.constant(SINGLE, 1.0), b.fptrunc(divisor, self.shaped(SINGLE)))
        guess = b.fpext(single, self.shaped(DOUBLE))
        error = self.intrinsic("fmuladd", b.fneg(divisor), guess, self.double(1.0))
        return self.intrinsic("fmuladd", guess, error, guess)

    def _large_divmod(self, x: Any, y: Any, divisors: Span, is_invariant: bool) -> tuple[Any, Any]:
        """The nearest whole quotient in floats is the floor or one more; the remainder tells."""
        b = self.b
        self.require(y, divisors, (1, 2**61))
        dividend, divisor = (b.sitofp(each, self.shaped(DOUBLE)) for each in (x, y))
        if is_invariant:
            estimate = b.fmul(dividend, b.fdiv(self.double(1.0), divisor))
        else:
            estimate = b.fdiv(dividend, divisor)
        self._require_below(estimate, _MEDIUM * 0.9)
        quotient = self._word_of(self.intrinsic("rint", estimate))
        remainder = b.sub(x, b.mul(quotient, y))
        is_over = b.icmp_signed("<", remainder, self.word(0))
        return (
            b.select(is_over, b.sub(quotient, self.word(1)), quotient),
            b.select(is_over, b.add(remainder, y), remainder),
        )
