"""Elementwise choices: `where`, `select`, `clip` and `nan_to_num`."""

import math
from typing import Any

import numpy as np

from pymr._compiler.arrays import arithmetic, memory, ufuncs
from pymr._compiler.arrays.casts import as_element, coerced, own_dtype
from pymr._compiler.arrays.formulas import elementwise
from pymr._compiler.arrays.joining import in_c_order
from pymr._compiler.arrays.naming import fuses, numpy_rule
from pymr._compiler.arrays.operands import (
    as_numpys,
    common_dtype,
    operand_of,
    require_held,
)
from pymr._compiler.arrays.values import ArrayValue, array_of
from pymr._compiler.ir.nodes import Builder, Node
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import NONE, Number, UnsupportedError, Value, number
from pymr._compiler.types.protocols import spread_tuple

_ZERO = number(0)


@numpy_rule("where")
@fuses
def _where(path: Path, condition: Value, /, *choices: Value) -> Value | None:
    if not choices:
        path.delegate(np.nonzero, condition.shared(path))
        return None
    mask, *values = (operand_of(path, each) for each in (condition, *choices))
    if len(values) != 2 or not any(isinstance(each, ArrayValue) for each in (mask, *values)):
        raise UnsupportedError("calls `np.where` with no array")
    dtype = require_held(common_dtype(*values))
    operands = coerced(path, mask, np.dtype(bool)), *(coerced(path, x, dtype) for x in values)
    return elementwise(path, Builder.select, dtype, *operands)


@numpy_rule("select")
def _select(path: Path, condlist: Value, choicelist: Value, default: Value = _ZERO) -> Value:
    conditions, choices = spread_tuple(path, condlist), spread_tuple(path, choicelist)
    if not conditions or not choices or len(conditions) != len(choices):
        raise UnsupportedError("calls `select` without two short lists of one length")
    masks = [array_of(path, each) for each in conditions]
    values = [
        each if isinstance(each, Number) else array_of(path, each) for each in (*choices, default)
    ]
    if any(mask.dtype != bool for mask in masks):
        raise UnsupportedError("calls `select` with a condition that is not of bools")
    dtype = require_held(common_dtype(*values))

    def element(b: Builder, *nodes: Node) -> Node:
        chosen = nodes[-1]
        for at in reversed(range(len(masks))):
            chosen = b.select(nodes[at], nodes[len(masks) + at], chosen)
        return chosen

    result = elementwise(path, element, dtype, *masks, *(coerced(path, x, dtype) for x in values))
    assert isinstance(result, ArrayValue)
    # NumPy's is in C order, whatever the order of the operands.
    return in_c_order(path, result)


def _clip_below(x: Any, low: Any) -> Any:
    return np.clip(x, np.ravel(low)[0], np.inf)


def _clip_above(x: Any, high: Any) -> Any:
    return np.clip(x, -np.inf, np.ravel(high)[0])


def _clipped(path: Path, a: Value, low: Value, high: Value, out: Value) -> Value:
    x = as_numpys(path, a)
    low, high = (each if each == NONE else operand_of(path, each) for each in (low, high))
    target = None if out == NONE else memory.writable(path, array_of(path, out))
    if low == high == NONE:
        raise UnsupportedError("calls `clip` with no bounds")
    if NONE in (low, high):
        ufunc, bound = (np.minimum, high) if low == NONE else (np.maximum, low)
        result: Value = ufuncs.apply(path, ufunc, x, bound, target=target)
        return out if target else result
    values = [x, low, high]
    dtype = require_held(common_dtype(*values))
    are_bounds_fixed = not any(isinstance(each, ArrayValue) for each in values[1:])

    def element(b: Builder, x: Node, low: Node, high: Node) -> Node:
        if dtype.kind != "f":
            whole = arithmetic.elements(b, dtype, 0)
            return whole.apply("minimum", whole.apply("maximum", x, low), high)
        floats = arithmetic.Floats(b, dtype, 0)
        below, above = (_clip_below, _clip_above) if are_bounds_fixed else (None, None)
        return floats.extreme("<", floats.extreme(">", x, low, below), high, above)

    clipped = elementwise(path, element, dtype, *(coerced(path, each, dtype) for each in values))
    if target is None:
        return clipped
    ufuncs.deliver(path, clipped, target)
    return out


@numpy_rule("clip")
@fuses
def _clip(path: Path, a: Value, a_min: Value, a_max: Value, out: Value = NONE) -> Value:
    return _clipped(path, a, a_min, a_max, out)


@numpy_rule("ndarray.clip", "generic.clip")
@fuses
def _clip_method(
    path: Path, a: Value, /, min: Value = NONE, max: Value = NONE, out: Value = NONE
) -> Value:
    return _clipped(path, a, min, max, out)


@numpy_rule("nan_to_num")
@fuses
def _nan_to_num(
    path: Path, x: Value, *, nan: Value | None = None, posinf: Value = NONE, neginf: Value = NONE
) -> Value:
    operand = as_numpys(path, x)
    dtype = own_dtype(operand)
    if dtype.kind != "f":
        return elementwise(path, lambda b, node: node, dtype, operand)
    most = float(np.finfo(dtype).max)
    given = (
        nan or number(0.0),
        number(most) if posinf == NONE else posinf,
        number(-most) if neginf == NONE else neginf,
    )

    def element(b: Builder, x: Node, nan: Node, above: Node, below: Node) -> Node:
        number = b.select(b.emit("==", x, -math.inf), below, x)
        return b.select(b.emit("!=", x, x), nan, b.select(b.emit("==", x, math.inf), above, number))

    stand_ins = (Number(as_element(path, each, dtype)) for each in given)
    return elementwise(path, element, dtype, operand, *stand_ins)
