"""The operations that are the same for one item and for a vector of them."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from llvmlite import ir as llvm

from pymr._compiler.backend.frame import KernelFrame
from pymr._compiler.backend.machine_types import (
    BIT,
    BYTE,
    DOUBLE,
    SINGLE,
    TYPES,
    WORD,
)
from pymr._compiler.backend.ranges import Ranges
from pymr._compiler.ir.nodes import COMPARISONS, Kind, Node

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
_INTRINSICS = frozenset(
    {"fabs", "floor", "ceil", "trunc", "rint", "sqrt", "fma", "copysign", "ctpop"}
)
_CHECKED = frozenset({"checked_add", "checked_sub", "checked_mul", "checked_shl"})


def storage_type(dtype: np.dtype[Any]) -> Any:
    if dtype.kind == "f":
        return DOUBLE if dtype.itemsize == 8 else SINGLE
    return llvm.IntType(8 * dtype.itemsize)


class Lowering:
    """Emits nodes at the builder's position. An operation `op` is the method `_op`."""

    def __init__(self, frame: KernelFrame, ranges: Ranges) -> None:
        self.frame = frame
        self.b = frame.b
        self.ranges = ranges
        self.values: dict[Node, Any] = {}

    def guard(self, condition: Any) -> None:
        raise NotImplementedError

    def shaped(self, item_type: Any) -> Any:
        """The type that holds one of these for each item in hand."""
        raise NotImplementedError

    def constant(self, item_type: Any, number: float) -> Any:
        raise NotImplementedError

    def call_libm(self, name: str, args: list[Any]) -> Any:
        return self.libm_function(name, args)

    def rarely_unless(self, condition: Any) -> AbstractContextManager[None]:
        """What is emitted within it runs for the items where `condition` fails."""
        return self.frame.rarely_unless(condition)

    def word(self, number: int) -> Any:
        return self.constant(WORD, number)

    def double(self, number: float) -> Any:
        return self.constant(DOUBLE, number)

    def value(self, node: Node) -> Any:
        return (
            self.constant(TYPES[node.kind], node.detail) if node.is_constant else self.values[node]
        )

    def emit(self, node: Node) -> None:
        args = [self.value(arg) for arg in node.args]
        is_float = node.args[-1].kind is Kind.FLOAT
        op = (
            node.op.removeprefix("checked_")
            if node.op in _CHECKED and self.ranges.fits(node)
            else node.op
        )
        if rule := getattr(self, f"_{op}", None):
            result = rule(node, *args)
        elif op in COMPARISONS:
            float_compare = self.b.fcmp_unordered if op == "!=" else self.b.fcmp_ordered
            int_compare: Callable[..., Any] = self.b.icmp_signed
            result = (float_compare if is_float else int_compare)(op, *args)
        elif op in _INTRINSICS:
            result = self.intrinsic(op, *args)
        else:
            result = getattr(self.b, _INSTRUCTIONS[op][is_float])(*args)
        self.values[node] = result

    def intrinsic(self, name: str, *args: Any) -> Any:
        kind = args[0].type
        is_vector = isinstance(kind, llvm.VectorType)
        suffix = f"v{kind.count}{kind.element.intrinsic_name}" if is_vector else kind.intrinsic_name
        return self.frame.call(f"llvm.{name}.{suffix}", kind, list(args))

    def libm_function(self, name: str, args: list[Any]) -> Any:
        # Without `nobuiltin`, LLVM rewrites pow(x, 2) as x * x, which rounds differently.
        kind = SINGLE if name == "powf" else DOUBLE
        narrowed = [self.b.fptrunc(arg, kind) for arg in args]
        return self.b.fpext(self.frame.call(name, kind, narrowed, "nobuiltin", "readnone"), DOUBLE)

    def widen(self, stored: Any, dtype: np.dtype[Any]) -> Any:
        """The Python number for a C value."""
        if dtype.kind == "b":
            return self.b.icmp_unsigned("!=", stored, self.constant(BYTE, 0))
        if dtype.kind == "f":
            return self.b.fpext(stored, self.shaped(DOUBLE))
        return (self.b.sext if dtype.kind == "i" else self.b.zext)(stored, self.shaped(WORD))

    def by_power_of_two(self, node: Node, x: Any, wants_quotient: bool) -> Any:
        """None for any other divisor."""
        divisor = node.args[1]
        if not (
            divisor.is_constant and 0 < divisor.detail < 2**63 and divisor.detail.bit_count() == 1
        ):
            return None
        if wants_quotient:
            return self.b.ashr(x, self.word(divisor.detail.bit_length() - 1))
        return self.b.and_(x, self.word(divisor.detail - 1))

    def _guard(self, node: Node, condition: Any) -> None:
        if self.ranges.operands(node)[0] != (1, 1):
            self.guard(condition)

    def _bitcast(self, node: Node, x: Any) -> Any:
        return self.b.bitcast(x, self.shaped(TYPES[node.kind]))

    def _ctlz(self, node: Node, x: Any) -> Any:
        return self.intrinsic("ctlz", x, BIT(0))

    def _round_to_single(self, node: Node, x: Any) -> Any:
        return self.b.fpext(self.b.fptrunc(x, self.shaped(SINGLE)), self.shaped(DOUBLE))

    def _is_below(self, node: Node, index: Any, count: Any) -> Any:
        return self.b.icmp_unsigned("<", index, count)

    def _libm(self, node: Node, *args: Any) -> Any:
        return self.call_libm(node.detail, list(args))

    def _recomputed(self, node: Node, is_certain: Any, estimate: Any, *inputs: Any) -> Any:
        recipe = node.detail
        result = self.frame.slot(estimate.type(None))
        self.b.store(estimate, result)
        with self.rarely_unless(is_certain):
            self.values.update(zip(recipe.inputs, inputs, strict=True))
            for step in recipe.steps:
                Lowering.emit(self, step)
            self.b.store(self.b.select(is_certain, estimate, self.values[recipe.steps[-1]]), result)
        return self.b.load(result)
