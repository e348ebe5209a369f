"""`a[index]`, read or assigned, and loops over an array."""

from types import EllipsisType

from pymr._compiler.arrays import memory, selecting, views
from pymr._compiler.arrays.casts import as_element
from pymr._compiler.arrays.converting import operand_of
from pymr._compiler.arrays.looping import Indices
from pymr._compiler.arrays.naming import numpy_rule
from pymr._compiler.arrays.values import Array, ArrayValue, array_of
from pymr._compiler.ir.nodes import constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import NONE, Number, Slice, UnsupportedError, Value, unsupported
from pymr._compiler.types import buffers, iterators, operators, sequences
from pymr._compiler.types.protocols import spread_tuple


def _parts(path: Path, index: Value) -> list[Value]:
    parts = spread_tuple(path, index) if index.python_type is tuple else None
    found = selecting.as_arrays(path, [index] if parts is None else parts)
    if any(part.python_type is slice and not isinstance(part, Slice) for part in found):
        raise UnsupportedError("indexes an array with a slice that it did not make")
    return found


def _position(path: Path, array: ArrayValue, parts: list[Value]) -> Indices | None:
    """Of one element."""
    if len(parts) != array.ndim or not all(map(views.is_position, parts)):
        return None
    pairs = zip(parts, array.sizes, strict=True)
    return tuple(sequences.checked_index(path, part, size) for part, size in pairs)


def _view(path: Path, array: ArrayValue, parts: list[Value]) -> Value:
    if len(parts) == 1 and views.is_position(parts[0]):
        return array.row(path, sequences.checked_index(path, parts[0], array.sizes[0]))
    used = sum(part != NONE and part.python_type is not EllipsisType for part in parts)
    parts = views.spelt_out(parts, array.ndim - used)
    if all(map(views.is_position, parts)):
        raise UnsupportedError("makes an array with no axes")
    return views.sliced(path, array, parts)


@numpy_rule("ndarray.__getitem__", "memmap.__getitem__")
def _getitem(path: Path, container: Value, index: Value, /) -> Value:
    array, parts = array_of(path, container), _parts(path, index)
    if position := _position(path, array, parts):
        return array.scalar(path, position)
    if any(map(selecting.selects, parts)):
        return selecting.take(path, array, parts)
    return _view(path, array, parts)


@numpy_rule("ndarray.__setitem__")
def _setitem(path: Path, container: Value, index: Value, item: Value, /) -> Value:
    array, parts = array_of(path, container), _parts(path, index)
    source = operand_of(path, item, array.dtype)
    target = memory.writable(path, array)
    if position := _position(path, target, parts):
        target.store(path, position, as_element(path, source, target.dtype))
        return NONE
    if isinstance(source, Number):
        source = Number(as_element(path, source, target.dtype), target.dtype.type)
    if any(map(selecting.selects, parts)):
        selecting.put(path, target, parts, source)
    else:
        view = _view(path, target, parts)
        assert isinstance(view, Array)
        memory.assign(path, view, source)
    return NONE


@numpy_rule("ndarray.fill")
def _fill(path: Path, a: Value, value: Value, /) -> Value:
    target = memory.writable(path, array_of(path, a))
    memory.assign(path, target, Number(as_element(path, value, target.dtype)))
    return NONE


@numpy_rule("ndarray.__iter__")
def _iter(path: Path, items: Value, /) -> Value:
    return iterators.over(array_of(path, items))


@numpy_rule("ndarray.__contains__")
def _contains(path: Path, items: Value, wanted: Value, /) -> None:
    array = array_of(path, items)
    if array.ndim > 1 or not isinstance(wanted, Number):
        raise unsupported("in", wanted, items)
    path.delegate(buffers.has_number, array, wanted)


def _only_element(path: Path, a: Value) -> Number:
    array = array_of(path, a)
    path.guard(path.emit("==", array.count(path), 1))
    return Number(array.element(path, (constant(0),) * array.ndim))


@numpy_rule("ndarray.__bool__")
def _bool(path: Path, a: Value, /) -> Value:
    return Number(operators.truth(path, _only_element(path, a)))


@numpy_rule("ndarray.item")
def _item(path: Path, a: Value, /, *index: Value) -> Value:
    array = array_of(path, a)
    if not index:
        return _only_element(path, array)
    if position := _position(path, array, list(views.numbers_in(path, index))):
        return Number(array.element(path, position))
    raise unsupported("item", array, *index)
