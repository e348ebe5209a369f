"""The LLVM instructions for each operation in `ir.py`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir as llvm

from pymr._compiler.ir import COMPARISONS, Kind, Node

BIT, BYTE, WORD = llvm.IntType(1), llvm.IntType(8), llvm.IntType(64)
DOUBLE = llvm.DoubleType()
POINTER = llvm.PointerType()
WIDE = llvm.IntType(128)
TYPES = {Kind.BOOL: BIT, Kind.INT: WORD, Kind.UNSIGNED: WORD, Kind.WIDE: WIDE, Kind.FLOAT: DOUBLE}

# The operations that are one instruction: for integers and bools, then for floats.
_INSTRUCTIONS = {
    "add": ("add", "fadd"),
    "sub": ("sub", "fsub"),
    "mul": ("mul", "fmul"),
    "div": ("", "fdiv"),
    "neg": ("", "fneg"),
    "and": ("and_", ""),
    "or": ("or_", ""),
    "xor": ("xor", ""),
    "shl": ("shl", ""),
    "shr": ("ashr", ""),
    "unsigned_shr": ("lshr", ""),
    "wide_mul": ("mul", ""),
    "wide_shl": ("shl", ""),
    "wide_shr": ("ashr", ""),
    "select": ("select", "select"),
}
_FLOAT_INTRINSICS = frozenset({"fabs", "floor", "ceil", "trunc", "rint", "sqrt", "fma", "copysign"})


def storage_type(dtype: np.dtype[Any]) -> Any:
    if dtype.kind == "f":
        return DOUBLE if dtype.itemsize == 8 else llvm.FloatType()
    return llvm.IntType(8 * dtype.itemsize)


class Lowering:
    """Emits nodes at the builder's position. A back end says what happens when a guard fails."""

    def __init__(self, builder: Any) -> None:
        self.b = builder
        self.values: dict[Node, Any] = {}

    def guard(self, condition: Any) -> None:
        raise NotImplementedError

    def value(self, node: Node) -> Any:
        return TYPES[node.kind](node.detail) if node.is_constant else self.values[node]

    def emit(self, node: Node) -> None:
        args = [self.value(arg) for arg in node.args]
        is_float = node.args[-1].kind is Kind.FLOAT
        if node.op in _INSTRUCTIONS:
            result = getattr(self.b, _INSTRUCTIONS[node.op][is_float])(*args)
        elif node.op in COMPARISONS:
            float_compare = self.b.fcmp_unordered if node.op == "!=" else self.b.fcmp_ordered
            result = (float_compare if is_float else self.b.icmp_signed)(node.op, *args)
        elif node.op in _FLOAT_INTRINSICS:
            result = self.call(f"llvm.{node.op}.f64", DOUBLE, args)
        else:
            rule: Callable[..., Any] = getattr(self, f"_{node.op}")
            result = rule(node, *args)
        self.values[node] = result

    def call(self, name: str, result: Any, args: list[Any], *attributes: str) -> Any:
        module = self.b.module
        function = module.globals.get(name)
        if function is None:
            signature = llvm.FunctionType(result, [arg.type for arg in args])
            function = llvm.Function(module, signature, name)
            for attribute in attributes:
                function.attributes.add(attribute)
        return self.b.call(function, args)

    def widen(self, stored: Any, dtype: np.dtype[Any]) -> Any:
        """The Python number for a C value."""
        if dtype.kind == "b":
            return self.b.icmp_unsigned("!=", stored, stored.type(0))
        if dtype.kind == "f":
            return self.b.fpext(stored, DOUBLE)
        return self.b.sext(stored, WORD) if dtype.kind == "i" else self.b.zext(stored, WORD)

    def _guard(self, node: Node, condition: Any) -> None:
        self.guard(condition)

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

    def _rounds_up(self, remainder: Any, divisor: Any) -> Any:
        """Whether C's division, which rounds toward zero, went above the floor."""
        signs_differ = self.b.icmp_signed("<", self.b.xor(remainder, divisor), WORD(0))
        return self.b.and_(self.b.icmp_signed("!=", remainder, WORD(0)), signs_differ)

    def _floor_div(self, node: Node, x: Any, y: Any) -> Any:
        if _is_power_of_two(node.args[1]):
            return self.b.ashr(x, WORD(node.args[1].detail.bit_length() - 1))
        return self.b.sub(
            self.b.sdiv(x, y), self.b.zext(self._rounds_up(self.b.srem(x, y), y), WORD)
        )

    def _floor_mod(self, node: Node, x: Any, y: Any) -> Any:
        if _is_power_of_two(node.args[1]):
            return self.b.and_(x, WORD(node.args[1].detail - 1))
        remainder = self.b.srem(x, y)
        return self.b.select(self._rounds_up(remainder, y), self.b.add(remainder, y), remainder)

    def _to_int(self, node: Node, x: Any) -> Any:
        return self.b.fptosi(x, WORD) if node.args[0].kind is Kind.FLOAT else self.b.zext(x, WORD)

    def _to_float(self, node: Node, x: Any) -> Any:
        return (self.b.uitofp if node.args[0].kind is Kind.UNSIGNED else self.b.sitofp)(x, DOUBLE)

    def _bitcast(self, node: Node, x: Any) -> Any:
        return self.b.bitcast(x, TYPES[node.kind])

    def _ctpop(self, node: Node, x: Any) -> Any:
        return self.b.ctpop(x)

    def _ctlz(self, node: Node, x: Any) -> Any:
        return self.b.ctlz(x, BIT(0))

    def _round_to_single(self, node: Node, x: Any) -> Any:
        return self.b.fpext(self.b.fptrunc(x, llvm.FloatType()), DOUBLE)

    def _is_below(self, node: Node, index: Any, count: Any) -> Any:
        return self.b.icmp_unsigned("<", index, count)

    def _recast(self, node: Node, x: Any) -> Any:
        """The same integer as another kind, or its low bits."""
        if node.kind is Kind.WIDE:
            return (self.b.zext if node.args[0].kind is Kind.UNSIGNED else self.b.sext)(x, WIDE)
        return self.b.trunc(x, WORD) if node.args[0].kind is Kind.WIDE else x

    def _fits_a_word(self, wide: Any) -> Any:
        return self.b.icmp_signed("==", self.b.sext(self.b.trunc(wide, WORD), WIDE), wide)

    def _checked_narrow(self, node: Node, x: Any) -> Any:
        is_wide = node.args[0].kind is Kind.WIDE
        self.guard(self._fits_a_word(x) if is_wide else self.b.icmp_signed(">=", x, WORD(0)))
        return self.b.trunc(x, WORD)

    def _libm(self, node: Node, *args: Any) -> Any:
        # Without `nobuiltin`, LLVM rewrites pow(x, 2) as x * x, which rounds differently.
        return self.call(node.detail, DOUBLE, list(args), "nobuiltin", "readnone", "nounwind")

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


def _is_power_of_two(node: Node) -> bool:
    return node.is_constant and node.detail > 0 and node.detail.bit_count() == 1
