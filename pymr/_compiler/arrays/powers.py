"""Powers. NumPy takes short cuts for a few exponents, and each version has its own.

They are found by trial, on numbers for which a short cut and `pow` are likely to round apart.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from pymr._compiler.arrays import arithmetic, casts, float_errors
from pymr._compiler.arrays.arithmetic import Compute
from pymr._compiler.arrays.formulas import Operand, elementwise
from pymr._compiler.arrays.values import DType
from pymr._compiler.ir.nodes import Builder, Node, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import Number, Value

SHORT_CUTS = {2: "square", 0.5: "sqrt", -1: "reciprocal", 1: "positive", 0: ""}

Power = Callable[[Any, Any], Any]


def _samples(dtype: DType) -> Any:
    """Squares and reciprocals that are ties or nearly so, and what only `sqrt` takes as it does."""
    odd, spread = np.arange(1, 200, 2), np.geomspace(0.1, 0.9, 300)
    if dtype.kind != "f":
        large = (spread * min(2.0 ** (8 * dtype.itemsize - 1), 2.0**53)).astype(int)
        return np.concatenate([2**27 - odd, 3 * 2**51 + odd, large]).astype(dtype)
    limits = np.finfo(dtype)
    ties, steps = 2**12 + odd if dtype.itemsize == 4 else 2**27 - odd, odd * float(limits.eps)
    return np.concatenate([ties, 1.5 + steps, 1 - steps / 2, spread, [-0.0, -np.inf]]).astype(dtype)


def of_arrays(base: Any, exponent: Any) -> Any:
    return operator.pow(base, exponent)


def of_scalars(base: Any, exponent: Any) -> Any:
    return np.array([each**exponent for each in base])


@functools.cache
def agrees(
    power: Power, name: str, base: DType, kind: type, exponent: float, result: DType
) -> bool:
    """Whether `power` does what the ufunc of that name does in `result`, for such operands."""
    samples, typed = _samples(base), kind(exponent)
    with np.errstate(all="ignore"):
        try:
            found = power(samples, typed)
        except (ValueError, OverflowError):
            return name == "power"
        rest = [result.type(exponent)] if name == "power" else []
        expected = getattr(np, name)(samples.astype(result), *rest)
    is_nan = np.isnan(expected)
    return bool(found.dtype == result and np.all(np.isnan(found) == is_nan)) and (
        found[~is_nan].tobytes() == expected[~is_nan].tobytes()
    )


def fixed(exponent: Value) -> Any:
    is_fixed = isinstance(exponent, Number) and exponent.node.is_constant
    return exponent.node.detail if isinstance(exponent, Number) and is_fixed else None


def short_cut(power: Power, exponent: Value, base: DType, result: DType) -> str | None:
    """The name of the ufunc that gives this power."""
    value = fixed(exponent)
    name = SHORT_CUTS.get(value)
    # Integers have no samples that tell the others from `pow`.
    if not name or (base.kind != "f" and name != "square"):
        return None
    return name if agrees(power, name, base, exponent.python_type, value, result) else None


def exact(exponent: Value, dtype: DType, errors: int) -> Compute | None:
    """`np.power`, where it needs no loop of NumPy's."""
    if dtype.kind != "f":
        value = fixed(exponent)
        is_natural = value is not None and value >= 0
        return functools.partial(_by_squaring, dtype, int(value)) if is_natural else None
    name = short_cut(np.power, exponent, dtype, dtype)
    compute = name and arithmetic.exact(name, dtype, errors)
    return (lambda b, x, _: compute(b, x)) if compute else None


def _by_squaring(dtype: DType, exponent: int, b: Builder, base: Node, _: Node) -> Node:
    word, result = casts.as_word(b, base), constant(1)
    for place, bit in enumerate(f"{exponent:b}"):
        result = b.emit("mul", result, result) if place else result
        result = b.emit("mul", word, result) if bit == "1" else result
    return casts.cast(b, result, dtype)


def natural(path: Path, exponent: Operand) -> Operand:
    """NumPy's loop raises an exception for a negative one, so it must never see one."""

    def checked(b: Builder, n: Node) -> Node:
        b.guard(is_natural := b.emit(">=", n, 0))
        return b.select(is_natural, n, 0)

    return elementwise(path, checked, casts.own_dtype(exponent), exponent)


def by_libm(dtype: DType, errors: int, b: Builder, x: Node, y: Node) -> Node:
    """As `**` of two scalars is, where one of them has the result's type."""
    result = b.emit("libm", x, y, detail="pow" if dtype.itemsize == 8 else "powf")
    errors = float_errors.without_underflow(b, errors, dtype, result, x, y)
    causes = float_errors.OVER | float_errors.DIVIDE
    b.guard(float_errors.is_silent(b, errors, causes, result, x, y))
    return result
