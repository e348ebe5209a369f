"""`round` and `isclose`, in the steps that NumPy takes."""

import functools
from typing import Any

import numpy as np

from pymr._compiler.arrays import float_errors, operators, ufuncs
from pymr._compiler.arrays.casts import as_dtype, is_python_number, own_dtype
from pymr._compiler.arrays.naming import fixed_number, fuses, numpy_rule, numpy_targets
from pymr._compiler.arrays.operands import as_numpys, operand_of, strong_dtype
from pymr._compiler.arrays.values import ArrayValue
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import replaces
from pymr._compiler.symbolic.values import Number, Value, number, unsupported
from pymr._compiler.types import operators as python

# Powers of ten are exact up to here.
_MOST_DECIMALS = 22


@numpy_rule("round", "around", "ndarray.round", "generic.round")
@fuses
def _round(path: Path, a: Value, /, decimals: Value = number(0)) -> Any:  # noqa: B008
    x, digits = as_numpys(path, a), python.as_index(path, decimals)
    dtype, apply = own_dtype(x), functools.partial(ufuncs.apply, path)
    if dtype.kind == "b" or not (digits.is_constant or dtype.kind == "f"):
        raise unsupported("np.round", a, decimals)
    if dtype.kind != "f" and digits.detail >= 0:
        is_copied = (
            isinstance(x, ArrayValue) and (sample := np.ones(1, dtype)).round() is not sample
        )
        return apply(np.positive, x) if is_copied else x
    path.guard(path.within(digits, -_MOST_DECIMALS, _MOST_DECIMALS))
    if digits.is_constant:
        scale = number(10.0 ** min(abs(digits.detail), _MOST_DECIMALS))
        steps = (np.multiply, np.divide)[:: 1 if digits.detail > 0 else -1]
        if not digits.detail:
            return apply(np.rint, x)
        return as_dtype(
            path, apply(steps[1], apply(np.rint, apply(steps[0], x, scale)), scale), dtype
        )
    power = path.emit("libm", 10.0, path.emit("fabs", path.emit("to_float", digits)), detail="pow")
    is_left = path.emit("<", digits, 0)
    up, down = Number(path.select(is_left, 1.0, power)), Number(path.select(is_left, power, 1.0))
    whole = apply(np.rint, apply(np.divide, apply(np.multiply, x, up), down))
    return apply(np.divide, apply(np.multiply, whole, down), up)


@numpy_rule("isclose")
@fuses
def _isclose(
    path: Path,
    a: Value,
    b: Value,
    rtol: Value = number(1e-5),  # noqa: B008
    atol: Value = number(1e-8),  # noqa: B008
    equal_nan: Value = number(False),  # noqa: B008
) -> Any:
    apply = functools.partial(ufuncs.apply, path, ignoring=float_errors.INVALID)

    def combine(symbol: str, ufunc: np.ufunc, left: Any, right: Any) -> Any:
        """Two of Python's numbers give another, which has no precision of its own."""
        if is_python_number(left) and is_python_number(right):
            return (python.compare if symbol == "==" else python.binary)(path, symbol, left, right)
        return apply(ufunc, left, right)

    x, y = operand_of(path, a), operand_of(path, b)
    for tolerance in (rtol, atol):
        path.guard(python.is_finite(path, python.as_float(path, tolerance)))
    if operators.is_numpys(y):
        y = as_dtype(path, as_numpys(path, y), np.result_type(strong_dtype(y), 1.0))
        size = apply(np.absolute, y)
    else:
        y = Number(python.as_float(path, y))
        size = Number(path.emit("fabs", y.node))
    allowed = combine("+", np.add, atol, combine("*", np.multiply, rtol, size))
    gap = apply(np.absolute, combine("-", np.subtract, x, y))
    is_near = apply(np.logical_and, apply(np.less_equal, gap, allowed), apply(np.isfinite, y))
    result = apply(np.logical_or, is_near, combine("==", np.equal, x, y))
    if not fixed_number(path, equal_nan, "an `equal_nan`"):
        return result
    return apply(
        np.logical_or, result, apply(np.logical_and, *(apply(np.isnan, z) for z in (x, y)))
    )


@replaces(*numpy_targets("allclose"))
def _allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False) -> bool:
    close = np.isclose(a, b, rtol, atol, equal_nan)
    return bool(close.all() if isinstance(close, np.ndarray) else close)
