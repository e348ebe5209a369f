"""NumPy's scalars: how they are made and converted, and their attributes. Also `astype`."""

import functools
from typing import Any

import numpy as np

from pymr._compiler.arrays import float_errors
from pymr._compiler.arrays.casts import as_dtype, as_element, own_dtype
from pymr._compiler.arrays.formulas import elementwise
from pymr._compiler.arrays.naming import dtype_of, fixed_number, fuses, numpy_rule
from pymr._compiler.arrays.operands import operand_of
from pymr._compiler.arrays.values import ArrayValue, DType
from pymr._compiler.symbolic.heap import Heap, stand_in
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import copies, rule
from pymr._compiler.symbolic.values import (
    NUMPY_TYPES,
    Library,
    Number,
    Tuple,
    Value,
    is_numpy_number,
    kind_for,
    number,
    unsupported,
)


def is_scalar(value: Value) -> bool:
    return isinstance(value, Number) and value.numpy_type is not None


def field(scalar: Number, name: str) -> Value | None:
    dtype = own_dtype(scalar)
    fields: dict[str, Value] = {
        "real": scalar,
        "dtype": Library(dtype),
        "itemsize": number(dtype.itemsize),
        "shape": Tuple(()),
        "ndim": number(0),
        "size": number(1),
    }
    return fields.get(name)


def _construct(dtype: DType, path: Path, x: Value = number(0), /) -> Value:  # noqa: B008
    operand = operand_of(path, x)
    if isinstance(operand, ArrayValue | Number) and operand.python_type not in (int, float):
        return as_dtype(path, operand, dtype)
    return Number(as_element(path, operand, dtype, float_errors.watched(path)), dtype.type)


for _kind in NUMPY_TYPES:
    rule(_kind)(functools.partial(_construct, np.dtype(_kind)))


@numpy_rule("ndarray.astype", "generic.astype")
@fuses
def _astype(path: Path, a: Value, /, dtype: Value, *, copy: Value | None = None) -> Value:
    operand, wanted = operand_of(path, a), dtype_of(path, dtype)
    if wanted is None or not isinstance(operand, ArrayValue | Number):
        raise unsupported("astype", a, dtype)
    if wanted == own_dtype(operand) and (copy is None or fixed_number(path, copy, "a `copy`")):
        return elementwise(path, lambda b, node: node, wanted, operand)
    return as_dtype(path, operand, wanted)


@numpy_rule("generic.item", "generic.tolist")
def _item(path: Path, scalar: Value, /) -> Value:
    if not isinstance(scalar, Number):
        raise unsupported("item", scalar)
    return Number(scalar.node)


numpy_rule("generic.copy")(lambda path, scalar, /: scalar)


@copies(np.generic)
def _copies(heap: Heap, kind: type, examples: list[Any], is_captured: bool) -> list[Value]:
    return [Number(stand_in(kind_for(np.dtype(kind))), kind)] if is_numpy_number(kind) else []
