"""The operations for one item at a time: exact 128-bit arithmetic, memory, and calls into C."""

import functools
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir as llvm

from pymr._compiler.backend.lowering import storage_type
from pymr._compiler.backend.machine_types import BIT, BYTE, DOUBLE, POINTER, WIDE, WORD
from pymr._compiler.backend.numpy_ops import NumpyLowering
from pymr._compiler.backend.ranges import WORD as WORD_SPAN
from pymr._compiler.backend.ranges import Ranges, within
from pymr._compiler.ir.nodes import SCANNED_BYTES, Kind, Node


class SingleLowering(NumpyLowering):
    def __init__(self, frame: Any, ranges: Ranges) -> None:
        super().__init__(frame, ranges)
        self._regions: dict[str, Any] = {}
        self._locals: dict[object, Any] = defaultdict(lambda: frame.slot(WORD(0)))

    def shaped(self, item_type: Any) -> Any:
        return item_type

    def constant(self, item_type: Any, number: float) -> Any:
        return item_type(number)

    def guard_either(self, quick: Any, precise: Callable[[], Any]) -> None:
        with self.frame.rarely_unless(quick):
            self.guard(precise())

    def run_loop(self, node: Node, args: list[Any], rooms: list[Any]) -> None:
        self.fill(node, args, rooms)
        self.call_loop(node, rooms, 1)

    def read(self, address: Any, offset: Any, dtype: np.dtype[Any], region: str) -> Any:
        stored = self.b.load(self._pointer(address, offset), typ=storage_type(dtype), align=1)
        return self.widen(self._in_region(stored, region), dtype)

    def read_input(self, number: int, index: Any) -> list[Any]:
        """The parts of the item."""
        source, place = self.frame.inputs[number], self.frame.place(number, index)
        if source.dtype is None or source.row:
            return [place, self.frame.buffer(number)] if source.row else [place]
        if source.dtype == "complex128":
            return [self.read(place, WORD(offset), np.dtype(float), "tables") for offset in (0, 8)]
        item = self.read(place, WORD(0), source.dtype, "tables")
        return [item, self.frame.buffer(number)] if source.text else [item]

    # ---- Integers ----

    def _checked(self, operation: Callable[[Any, Any], Any], x: Any, y: Any) -> Any:
        result = operation(x, y)
        self.guard(self.b.not_(self.b.extract_value(result, 1)))
        return self.b.extract_value(result, 0)

    def _checked_add(self, node: Node, x: Any, y: Any) -> Any:
        return self._checked(self.b.sadd_with_overflow, x, y)

    def _checked_sub(self, node: Node, x: Any, y: Any) -> Any:
        return self._checked(self.b.ssub_with_overflow, x, y)

    def _checked_mul(self, node: Node, x: Any, y: Any) -> Any:
        return self._checked(self.b.smul_with_overflow, x, y)

    def _checked_shl(self, node: Node, x: Any, count: Any) -> Any:
        shifted = self.b.shl(x, count)
        self.guard(self.b.icmp_signed("==", self.b.ashr(shifted, count), x))
        return shifted

    def _division(self, node: Node, x: Any, y: Any, wants_quotient: bool) -> Any:
        b = self.b
        if quick := self.by_power_of_two(node, x, wants_quotient):
            return quick
        if all(low >= 0 for low, _ in self.ranges.operands(node)):
            return b.udiv(x, y) if wants_quotient else b.urem(x, y)
        # Negative operands are rare, and a branch keeps their correction off the critical path.
        result = self.frame.slot(WORD(0))
        b.store(b.udiv(x, y) if wants_quotient else b.urem(x, y), result)
        with self.frame.rarely_unless(b.icmp_signed(">=", b.or_(x, y), WORD(0))):
            remainder = b.srem(x, y)
            signs_differ = b.icmp_signed("<", b.xor(remainder, y), WORD(0))
            rounded_up = b.and_(b.icmp_signed("!=", remainder, WORD(0)), signs_differ)
            if wants_quotient:
                b.store(b.sub(b.sdiv(x, y), b.zext(rounded_up, WORD)), result)
            else:
                b.store(b.select(rounded_up, b.add(remainder, y), remainder), result)
        return b.load(result)

    def _floor_div(self, node: Node, x: Any, y: Any) -> Any:
        return self._division(node, x, y, wants_quotient=True)

    def _floor_mod(self, node: Node, x: Any, y: Any) -> Any:
        return self._division(node, x, y, wants_quotient=False)

    def _wide_div(self, node: Node, x: Any, y: Any) -> Any:
        return self._wide_division(node, x, y, wants_quotient=True)

    def _wide_mod(self, node: Node, x: Any, y: Any) -> Any:
        return self._wide_division(node, x, y, wants_quotient=False)

    def _wide_division(self, node: Node, x: Any, y: Any, wants_quotient: bool) -> Any:
        b, result = self.b, self.frame.slot(WIDE(0))
        dividends, _ = self.ranges.operands(node)
        is_narrow = b.and_(self._fits_a_word(y), b.icmp_signed(">", y, WIDE(0)))
        if not within(dividends, WORD_SPAN):
            is_narrow = b.and_(is_narrow, self._fits_a_word(x))
        with b.if_else(is_narrow) as (narrow, wide):
            with narrow:
                quick = self._division(node, b.trunc(x, WORD), b.trunc(y, WORD), wants_quotient)
                b.store(b.sext(quick, WIDE), result)
            with wide:
                pair = self.frame.array(WIDE, 2)
                slots = [self.frame.at(pair, WORD(index), WIDE) for index in range(2)]
                b.store(x, slots[0])
                b.store(y, slots[1])
                self.frame.call("pymr_wide_divide", llvm.VoidType(), [pair], "argmemonly")
                b.store(b.load(slots[not wants_quotient], typ=WIDE), result)
        return b.load(result)

    def _to_int(self, node: Node, x: Any) -> Any:
        return self.b.fptosi(x, WORD) if node.args[0].kind is Kind.FLOAT else self.b.zext(x, WORD)

    def _to_float(self, node: Node, x: Any) -> Any:
        return (self.b.uitofp if node.args[0].kind is Kind.UNSIGNED else self.b.sitofp)(x, DOUBLE)

    def _recast(self, node: Node, x: Any) -> Any:
        """The same integer as another kind, or its low bits."""
        if node.kind is Kind.WIDE:
            return (self.b.zext if node.args[0].kind is Kind.UNSIGNED else self.b.sext)(x, WIDE)
        return self.b.trunc(x, WORD) if node.args[0].kind is Kind.WIDE else x

    def _fits_a_word(self, wide: Any) -> Any:
        return self.b.icmp_signed("==", self.b.sext(self.b.trunc(wide, WORD), WIDE), wide)

    def _checked_narrow(self, node: Node, x: Any) -> Any:
        if not self.ranges.fits(node):
            is_wide = node.args[0].kind is Kind.WIDE
            self.guard(self._fits_a_word(x) if is_wide else self.b.icmp_signed(">=", x, WORD(0)))
        return self.b.trunc(x, WORD)

    # ---- Memory ----

    def _pointer(self, address: Any, offset: Any) -> Any:
        return self.frame.at(self.b.inttoptr(address, POINTER), offset, BYTE)

    def _in_region(self, access: Any, region: str) -> Any:
        if region not in self._regions:
            metadata = self.frame.module.add_metadata
            kind = metadata([region, metadata(["memory"]), WORD(0)])
            self._regions[region] = metadata([kind, kind, WORD(0)])
        access.set_metadata("tbaa", self._regions[region])
        return access

    def _load(self, node: Node, address: Any, offset: Any) -> Any:
        return self.read(address, offset, *node.detail)

    def _store(self, node: Node, address: Any, offset: Any, value: Any) -> None:
        dtype, region = node.detail
        narrow = self.b.fptrunc if dtype.kind == "f" else self.b.trunc
        stored = (self.b.zext if value.type == BIT else narrow)(value, storage_type(dtype))
        self._in_region(self.b.store(stored, self._pointer(address, offset)), region)

    def _keep_alive(self, node: Node, header: Any) -> None:
        pass

    def _get(self, node: Node, _: Any) -> Any:
        """A word that belongs to the function, and starts as 0. The detail names it."""
        return self.b.load(self._locals[node.detail])

    def _set(self, node: Node, value: Any) -> None:
        self.b.store(value, self._locals[node.detail])

    def _data(self, node: Node, _: Any) -> Any:
        """The address of a copy of the detail, which is bytes."""
        module, kind = self.frame.module, llvm.ArrayType(BYTE, len(node.detail))
        data = llvm.GlobalVariable(module, kind, module.get_unique_name("data"))
        data.initializer, data.align = kind(bytearray(node.detail)), 8
        data.linkage, data.global_constant, data.unnamed_addr = "private", True, True
        return self.b.ptrtoint(data, WORD)

    def _bytes_within(self, node: Node, address: Any, offset: Any) -> Any:
        """A bit for each of the next bytes that lies in one of the detail's ranges."""
        b, vector = self.b, llvm.VectorType(BYTE, SCANNED_BYTES)
        lanes = b.load(self._pointer(address, offset), typ=vector, align=1)

        def each(byte: int) -> Any:
            return vector([BYTE(byte)] * SCANNED_BYTES)

        tests = [
            b.icmp_unsigned("==", lanes, each(low))
            if low == high
            else b.icmp_unsigned("<=", b.sub(lanes, each(low)), each(high - low))
            for low, high in node.detail
        ]
        return b.zext(b.bitcast(functools.reduce(b.or_, tests), llvm.IntType(SCANNED_BYTES)), WORD)

    def _cttz(self, node: Node, x: Any) -> Any:
        return self.b.cttz(x, BIT(0))

    # ---- C function pointers ----

    def _call_c(self, node: Node, address: Any, *args: Any) -> Any:
        params, result = node.detail
        passed = [self._c_argument(arg, dtype) for arg, dtype in zip(args, params, strict=True)]
        returned = llvm.VoidType() if result is None else storage_type(result)
        signature = llvm.FunctionType(returned, [arg.type for arg in passed])
        outcome = self.b.call(self.b.inttoptr(address, signature.as_pointer()), passed)
        return WORD(0) if result is None else self.widen(outcome, result)

    def _c_argument(self, value: Any, dtype: np.dtype[Any]) -> Any:
        if dtype.kind == "f":
            return self.b.fptrunc(value, storage_type(dtype))
        # C extends narrower integers to 32 bits, which keeps a value that is in range.
        return self.b.trunc(value, llvm.IntType(max(32, 8 * dtype.itemsize)))
