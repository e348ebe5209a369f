"""What elementwise functions take: arrays, NumPy's scalars, Python's numbers, lists and tuples."""

import numpy as np

from pymr._compiler.arrays.casts import coerced, own_dtype
from pymr._compiler.arrays.converting import from_any
from pymr._compiler.arrays.formulas import Operand
from pymr._compiler.arrays.values import ArrayValue, DType, as_array
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import (
    Number,
    UnsupportedError,
    Value,
    constant_number,
    is_numpy_number,
)


def operand_of(path: Path, value: Value) -> Value:
    """An array or a number, which may be an integer that is too large for a word."""
    if isinstance(value, Number) or constant_number(value) is not None:
        return value
    if value.python_type not in (list, tuple, range) and as_array(path, value) is None:
        raise UnsupportedError(f"gives NumPy a {value.describe()} to compute with")
    return from_any(path, value)


def as_numpys(path: Path, value: Value) -> Operand:
    """As `np.asarray` would have it."""
    operand = operand_of(path, value)
    return coerced(path, operand, strong_dtype(operand))


def is_weak(value: Value) -> bool:
    """Whether it takes its precision from the other operands."""
    return value.python_type in (int, float)


def strong_dtype(value: Value) -> DType:
    return own_dtype(value) if isinstance(value, ArrayValue) else np.dtype(value.python_type)


def common_dtype(*values: Value) -> DType:
    return np.result_type(*(x.python_type(0) if is_weak(x) else strong_dtype(x) for x in values))


def require_held(dtype: DType) -> DType:
    if not is_numpy_number(dtype.type):
        raise UnsupportedError(f"computes in {dtype.name}")
    return dtype
