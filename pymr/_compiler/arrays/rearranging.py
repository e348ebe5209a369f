"""New arrays of the elements of one: rolled, repeated, padded, or with one left out."""

import itertools

from pymr._compiler.arrays import memory, views
from pymr._compiler.arrays.casts import as_element
from pymr._compiler.arrays.converting import from_any, operand_of
from pymr._compiler.arrays.joining import flat, in_c_order, plus, with_item
from pymr._compiler.arrays.looping import Extent, Indices, times
from pymr._compiler.arrays.naming import axis_of, numpy_rule
from pymr._compiler.arrays.values import (
    Array,
    ArrayValue,
    extent_of,
    fill,
    is_tiny,
    new_array,
    tabulate,
)
from pymr._compiler.ir.nodes import Builder, Node, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import (
    NONE,
    Tuple,
    UnsupportedError,
    Value,
    constant_number,
    constant_text,
    literal,
    number,
)
from pymr._compiler.types.operators import as_index
from pymr._compiler.types.sequences import checked_index

_ZERO = number(0)
_CONSTANT, _XY = literal("constant"), literal("xy")
_LONGEST = constant(2**30)


def _between(array: Array, b: Builder, axis: int, start: Node, count: Node) -> Array:
    first = b.emit("add", array.start, times(b, start, array.strides[axis]))
    return array.view(first, with_item(array.extents, axis, count), array.strides)


def _rolled(path: Path, array: ArrayValue, shift: Node, axis: int) -> ArrayValue:
    size = array.sizes[axis]
    if is_tiny(array.extents) and shift.is_constant:

        def element(b: Builder, at: Indices) -> Node:
            index = constant((at[axis].detail - shift.detail) % size.detail)
            return array.element(b, with_item(at, axis, index))

        return tabulate(path, array.extents, array.dtype, element)
    path.guard(path.emit(">", size, 0))
    moved = path.emit("floor_mod", shift, size)
    kept, zero = path.emit("sub", size, moved), constant(0)
    made, source = new_array(path, array.extents, array.dtype), memory.in_memory(path, array)
    for to, start, count in ((zero, kept, moved), (moved, zero, kept)):
        part = _between(source, path, axis, start, count)
        fill(path, _between(made, path, axis, to, count), part.element)
    return made


@numpy_rule("roll")
def _roll(path: Path, a: Value, shift: Value, axis: Value = NONE) -> Value:
    array = from_any(path, a)
    shifts = [as_index(path, each) for each in views.numbers_in(path, [shift])]
    if axis == NONE:
        if len(shifts) != 1:
            raise UnsupportedError("rolls by several shifts with no axis")
        return views.reshaped(path, _rolled(path, flat(path, array), shifts[0], 0), array.extents)
    axes = [axis_of(path, each, array.ndim) for each in views.numbers_in(path, [axis])]
    shifts *= len(axes) if len(shifts) == 1 else 1
    if not axes or len(axes) != len(shifts):
        raise UnsupportedError("rolls by more shifts than axes, or fewer")
    array = in_c_order(path, array)
    for pair in zip(shifts, axes, strict=True):
        array = _rolled(path, array, *pair)
    return array


def _count(path: Path, value: Value) -> Extent:
    if not views.is_position(value):
        raise UnsupportedError(f"uses a {value.describe()} as a count")
    count = extent_of(as_index(path, value))
    path.guard(path.is_below(constant(count), _LONGEST))
    return count


@numpy_rule("repeat", "ndarray.repeat")
def _repeat(path: Path, a: Value, /, repeats: Value) -> Value:
    array = flat(path, operand_of(path, a))
    extents = array.extents[0], _count(path, repeats)
    table = tabulate(path, extents, array.dtype, lambda b, at: array.element(b, at[:1]))
    return views.as_one_axis(path, table)


@numpy_rule("tile")
def _tile(path: Path, A: Value, reps: Value) -> Value:
    array, counts = from_any(path, A), views.numbers_in(path, [reps])
    is_by_rows = len(counts) == 2 and constant_number(counts[1]) == 1
    if array.ndim != 1 or not (len(counts) == 1 or is_by_rows):
        raise UnsupportedError("tiles anything but one row")
    extents = _count(path, counts[0]), array.extents[0]
    # One copy owns its memory, and any more are a view.
    path.guard(path.emit("!=", constant(extents[0]), 1))
    table = tabulate(path, extents, array.dtype, lambda b, at: array.element(b, at[1:]))
    return views.reshaped(path, table, extents if is_by_rows else (extent_of(table.count(path)),))


@numpy_rule("delete")
def _delete(path: Path, arr: Value, obj: Value, axis: Value = NONE) -> Value:
    array = from_any(path, arr)
    if not views.is_position(obj):
        raise UnsupportedError(f"deletes at a {obj.describe()}")
    array = flat(path, array) if axis == NONE else in_c_order(path, array)
    at = 0 if axis == NONE else axis_of(path, axis, array.ndim)
    gone = checked_index(path, obj, array.sizes[at])

    def element(b: Builder, indices: Indices) -> Node:
        index = b.emit("add", indices[at], b.emit("to_int", b.emit(">=", indices[at], gone)))
        return array.element(b, with_item(indices, at, index))

    extents = with_item(array.extents, at, plus(path, array.extents[at], constant(-1)))
    return tabulate(path, extents, array.dtype, element)


def _clamped(b: Builder, index: Node, size: Node) -> Node:
    last = b.emit("sub", size, 1)
    return b.select(b.emit("<", index, 0), 0, b.select(b.emit(">", index, last), last, index))


def _wrapped(b: Builder, index: Node, size: Node) -> Node:
    below = b.select(b.emit("<", index, size), index, b.emit("sub", index, size))
    return b.select(b.emit("<", index, 0), b.emit("add", index, size), below)


def _reflected(b: Builder, index: Node, size: Node) -> Node:
    back = b.emit("sub", b.emit("add", size, size), b.emit("add", index, 2))
    below = b.select(b.emit("<", index, size), index, back)
    return b.select(b.emit("<", index, 0), b.emit("sub", 0, index), below)


_PADDINGS = {"constant": _clamped, "edge": _clamped, "wrap": _wrapped, "reflect": _reflected}


@numpy_rule("pad")
def _pad(
    path: Path,
    array: Value,
    pad_width: Value,
    mode: Value = _CONSTANT,
    *,
    constant_values: Value = _ZERO,
) -> Value:
    source, name = in_c_order(path, from_any(path, array)), constant_text(mode) or ""
    widths = [constant(_count(path, each)) for each in views.numbers_in(path, [pad_width])]
    if (
        name not in _PADDINGS
        or len(widths) not in (1, 2)
        or (constant_values is not _ZERO and name != "constant")
    ):
        raise UnsupportedError("calls `pad` with these arguments")
    before, after = widths[0], widths[-1]
    filler = as_element(path, constant_values, source.dtype)
    for size, width in itertools.product(source.sizes, widths):
        path.guard(path.emit(">", size, 0 if _PADDINGS[name] is _clamped else width))

    def element(b: Builder, at: Indices) -> Node:
        pairs = [
            (b.emit("sub", index, before), size)
            for index, size in zip(at, source.sizes, strict=True)
        ]
        node = source.element(b, tuple(_PADDINGS[name](b, *pair) for pair in pairs))
        for pair in pairs if name == "constant" else ():
            node = b.select(b.is_below(*pair), node, filler)
        return node

    extents = tuple(plus(path, plus(path, n, before), after) for n in source.extents)
    return tabulate(path, extents, source.dtype, element)


@numpy_rule("meshgrid")
def _meshgrid(path: Path, x: Value, y: Value, /, *, indexing: Value = _XY) -> Value:
    lines, order = [flat(path, from_any(path, each)) for each in (x, y)], constant_text(indexing)
    if order not in ("xy", "ij"):
        raise UnsupportedError("calls `meshgrid` with these arguments")
    axes = (1, 0) if order == "xy" else (0, 1)
    extents = tuple(lines[axis].extents[0] for axis in axes)

    def grid(line: ArrayValue, axis: int) -> ArrayValue:
        return tabulate(path, extents, line.dtype, lambda b, at: line.element(b, (at[axis],)))

    return Tuple(tuple(map(grid, lines, axes)))
