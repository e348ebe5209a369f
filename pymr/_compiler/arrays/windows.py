"""The arrays that NumPy lets nobody change: diagonals, sliding windows, and those over bytes."""

from dataclasses import replace

import numpy as np

from pymr._compiler.arrays import memory, views
from pymr._compiler.arrays.casts import as_element, cast
from pymr._compiler.arrays.converting import from_any, operand_of
from pymr._compiler.arrays.joining import plus
from pymr._compiler.arrays.naming import axis_of, dtype_of, numpy_rule
from pymr._compiler.arrays.values import (
    Array,
    ArrayValue,
    ReadOnly,
    array_of,
    extent_of,
    fill,
    new_array,
)
from pymr._compiler.ir.nodes import Node, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import (
    NONE,
    Known,
    Number,
    Slice,
    UnsupportedError,
    Value,
    number,
)
from pymr._compiler.types.texts import Text

_ZERO = number(0)
# Bytes are copied, which for a long captured string would cost more than the item's own work.
_MOST_CAPTURED_BYTES = 1 << 14


def _read_only(array: Array) -> ReadOnly:
    return ReadOnly(*vars(replace(array, is_view=True)).values())


def _least(path: Path, x: Node, y: Node) -> Node:
    if x.is_constant and y.is_constant:
        return constant(min(x.detail, y.detail))
    return path.select(path.emit("<", x, y), x, y)


def _main_diagonal(path: Path, matrix: ArrayValue) -> Array:
    if matrix.ndim != 2:
        raise UnsupportedError("takes the diagonal of an array that is not a matrix")
    whole, count = memory.held(path, matrix), extent_of(_least(path, *matrix.sizes))
    return whole.view(whole.start, (count,), (path.emit("add", *whole.strides),))


@numpy_rule("diagonal", "ndarray.diagonal")
def _diagonal(path: Path, a: Value, /, offset: Value = _ZERO) -> Value:
    matrix, above = from_any(path, a), views.offset_of(path, offset)
    if above is not constant(0) and matrix.ndim == 2:
        firsts = (
            path.emit("sub", 0, _least(path, above, constant(0))),
            path.select(path.emit("<", above, 0), 0, above),
        )
        matrix = views.sliced(path, matrix, [Slice((Number(at), NONE, NONE)) for at in firsts])
    return _read_only(_main_diagonal(path, matrix))


@numpy_rule("fill_diagonal")
def _fill_diagonal(path: Path, a: Value, val: Value) -> Value:
    matrix = array_of(path, a)
    source = operand_of(path, val, matrix.dtype)
    target = _main_diagonal(path, memory.writable(path, matrix))
    path.guard(path.emit(">", target.sizes[0], 0))
    if isinstance(source, Number):
        source = Number(as_element(path, source, target.dtype))
    # NumPy would read what it had just stored.
    path.guard(path.negate(memory.may_overlap(path, target, source, even_in_step=True)))
    memory.assign(path, target, source)
    return NONE


@numpy_rule("lib.stride_tricks.sliding_window_view")
def _sliding_window_view(path: Path, x: Value, window_shape: Value, axis: Value = NONE) -> Value:
    array, widths = memory.held(path, from_any(path, x)), views.extents_in(path, window_shape)
    axes = list(range(array.ndim))
    if axis != NONE:
        axes = [axis_of(path, each, array.ndim) for each in views.numbers_in(path, [axis])]
    if len(axes) != len(widths) or array.ndim + len(axes) > memory.MOST_AXES:
        raise UnsupportedError("has a window with the wrong number of axes")
    counts = list(array.extents)
    for at, width in zip(axes, map(constant, widths), strict=True):
        path.guard(path.emit(">", width, 0))
        path.guard(path.emit("<=", width, constant(counts[at])))
        counts[at] = plus(path, counts[at], path.emit("sub", 1, width))
    strides = *array.strides, *(array.strides[at] for at in axes)
    return _read_only(array.view(array.start, (*counts, *widths), strides))


@numpy_rule("frombuffer")
def _frombuffer(path: Path, buffer: Value, dtype: Value) -> Value:
    text, chosen = buffer.resolved(path), dtype_of(path, dtype)
    is_of_bytes = isinstance(text, Text) and buffer.python_type is bytes
    if not is_of_bytes or chosen is None or chosen not in (np.uint8, np.int8):
        raise UnsupportedError("calls `frombuffer` for other than the bytes of a `bytes`")
    assert isinstance(text, Text)
    if isinstance(buffer, Known):
        path.guard(path.emit("<=", text.size(path), _MOST_CAPTURED_BYTES))
    made = new_array(path, (extent_of(text.size(path)),), chosen)
    return _read_only(fill(path, made, lambda b, at: cast(b, text.byte(b, at[0]), chosen)))
