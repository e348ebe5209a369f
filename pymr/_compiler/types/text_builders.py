"""`bytes(...)`, and what an item builds text in: its own bytearray, StringIO or BytesIO.

Each is a list underneath. None of them can be a result.
"""

import io
from collections.abc import Callable
from typing import Any

from pymr._compiler.ir.nodes import Node, constant
from pymr._compiler.symbolic.heap import Object, stand_in
from pymr._compiler.symbolic.paths import Path, RaisesError, Then
from pymr._compiler.symbolic.rules import methods, primitive, replaces, rule
from pymr._compiler.symbolic.values import (
    NONE,
    Known,
    Number,
    Sequence,
    Slice,
    UnsupportedError,
    Value,
    is_integer,
    value_class,
)
from pymr._compiler.types import buffers, lists, texts
from pymr._compiler.types.lists import List
from pymr._compiler.types.operators import as_index
from pymr._compiler.types.texts import Text

# Their iterables have neither a buffer nor `__bytes__`, except for memoryview.
_PLAIN_MODULES = "builtins", "collections", "collections.abc", "itertools"


@value_class
class ByteArray(Object, Sequence):
    header: Node
    python_type = bytearray
    shape = Value.shape

    def length(self, path: Path) -> Node:
        return List(self.header).length(path)

    def read(self, path: Path, position: Node, then: Then) -> None:
        List(self.header).read(path, position, then)


def _numbers(value: Value) -> List:
    if not isinstance(value, ByteArray):
        raise UnsupportedError("uses a bytearray that it did not make")
    return List(value.header)


def _byte(path: Path, value: Value) -> Value:
    if value.python_type in (str, bytes, float, type(None)):
        raise RaisesError(TypeError)
    byte = as_index(path, value)
    path.check(path.is_below(byte, constant(256)), ValueError)
    return Number(byte)


def _empty(path: Path) -> ByteArray:
    numbers = lists.make(path)
    numbers.slot.mark("needed")
    numbers.slot.admit(Number(stand_in()))
    return ByteArray(numbers.header)


def _packed(path: Path, array: Value, /) -> Text:
    path.spend_in_loops(_numbers(array).length(path))
    return texts.make(path, bytes, "pymr_bytes_pack", _numbers(array).header)


def _packed_items(array: Any, iterable: Any) -> Any:
    for item in iterable:
        array.append(item)
    return bytes(array)


@rule(bytes)
def _bytes(
    path: Path, source: Value | None = None, /, *codec: Value, **named: Value
) -> Value | None:
    if source is None and not named:
        return Known(b"")
    if source is None or not named.keys() <= {"encoding", "errors"}:
        raise UnsupportedError("calls `bytes` with these arguments")
    kind = source.python_type
    if kind is str and not codec and "encoding" not in named:
        raise RaisesError(TypeError)
    if codec or named:
        path.delegate(str.encode, texts.of(path, source, str), *codec, **named)
    elif kind is bytes:
        return source
    elif isinstance(source, ByteArray):
        return _packed(path, source)
    elif kind in (int, bool) and is_integer(source):
        count = as_index(path, source)
        path.check(path.emit(">=", count, 0), ValueError)
        return texts.make(path, bytes, "pymr_str_repeat", texts.literal(path, b"\0"), count)
    elif kind.__module__ in _PLAIN_MODULES and kind is not memoryview and _is_plain(path, kind):
        path.delegate(_packed_items, _empty(path), source)
    else:
        raise UnsupportedError(f"makes bytes of a {source.describe()}")
    return None


def _is_plain(path: Path, kind: type) -> bool:
    return not any(path.method(kind, name) for name in ("__bytes__", "__index__"))


# ---- bytearray ----


@rule(bytearray)
def _bytearray(path: Path, /, *args: Value, **named: Value) -> Value | None:
    if not args and not named:
        return _empty(path)
    path.then(_iadd, _empty(path))
    path.delegate(bytes, *args, **named)
    return None


@rule(bytearray.__iadd__)
@primitive
def _iadd(path: Path, array: Value, data: Value, /) -> Value:
    if isinstance(data, ByteArray):
        # Python refuses to resize one while it reads from it.
        path.guard(path.emit("!=", _numbers(array).header, data.header))
        data = _packed(path, data)
    if data.python_type is not bytes:
        raise UnsupportedError(f"adds a {data.describe()} to a bytearray")
    texts.run(path, "pymr_bytes_unpack", _numbers(array).header, texts.of(path, data))
    return array


@replaces(bytearray.extend)
def _extend(array: Any, iterable: Any, /) -> None:
    if hasattr(iterable, "__index__") or type(iterable) is str or iterable is array:
        raise TypeError
    array += bytes(iterable)


@rule(bytearray.append)
def _append(path: Path, array: Value, item: Value, /) -> Value:
    _numbers(array).append(path, _byte(path, item))
    return NONE


@rule(bytearray.__getitem__)
def _getitem(path: Path, array: Value, index: Value, /) -> Value | None:
    if not (isinstance(array, ByteArray) and isinstance(index, Slice)):
        buffers.getitem(path, array, index)
        return None
    path.then(_like, array)
    path.delegate(list.__getitem__, _numbers(array), index)
    return None


@primitive
def _like(path: Path, array: Value, numbers: List, /) -> Value:
    numbers.slot.unite(_numbers(array).slot)
    return ByteArray(numbers.header)


@rule(bytearray.__setitem__)
def _setitem(path: Path, array: Value, index: Value, item: Value, /) -> Value | None:
    if not isinstance(index, Slice):
        if not is_integer(index):
            raise UnsupportedError(f"indexes a bytearray with a {index.describe()}")
        return lists.setitem(path, _numbers(array), index, _byte(path, item))
    if item.python_type not in (bytes, bytearray):
        raise UnsupportedError(f"puts a {item.describe()} in a slice of a bytearray")
    path.delegate(_set_slice, _numbers(array), index, item)
    return None


def _set_slice(numbers: Any, part: slice, data: Any) -> None:
    # To assign nothing deletes even a stepped slice.
    if data:
        numbers[part] = list(data)
    else:
        del numbers[part]


def _as_a_list(method: str) -> Callable[..., None]:
    return lambda path, array, /, *args: path.delegate(
        getattr(list, method), _numbers(array), *args
    )


def _as_bytes(method: str) -> Callable[..., None]:
    return lambda path, array, /, *args, **named: path.delegate(
        getattr(bytes, method), _packed(path, array), *args, **named
    )


for _method in ("pop", "clear", "reverse", "__delitem__"):
    rule(getattr(bytearray, _method))(_as_a_list(_method))
for _method in ("decode", "hex", "count"):
    rule(getattr(bytearray, _method))(_as_bytes(_method))


# ---- StringIO and BytesIO, which start empty and are only written to ----


@value_class
class Stream(Object):
    """`header` is a list of what has been written."""

    header: Node
    kind: type
    shape = Value.shape

    @property
    def python_type(self) -> type:
        return self.kind


def _written(stream: Value) -> tuple[List, type]:
    if not isinstance(stream, Stream):
        raise UnsupportedError(f"uses a {stream.describe()} that it did not make")
    return List(stream.header), str if stream.kind is io.StringIO else bytes


rule(io.StringIO)(lambda path, /: Stream(lists.make(path).header, io.StringIO))
rule(io.BytesIO)(lambda path, /: Stream(lists.make(path).header, io.BytesIO))


@rule(io.BytesIO.write)
def write(path: Path, stream: Value, piece: Value, /) -> Value:
    pieces, kind = _written(stream)
    text = texts.of(path, piece, kind)
    pieces.append(path, text)
    return Number(text.length(path))


@rule(*methods("getvalue", io.StringIO, io.BytesIO))
def _getvalue(path: Path, stream: Value, /) -> None:
    pieces, kind = _written(stream)
    path.delegate(_merged, pieces, Known(kind()))


def _merged(pieces: Any, nothing: Any) -> Any:
    """Asking again then costs only for what is new."""
    whole = nothing.join(pieces)
    pieces.clear()
    pieces.append(whole)
    return whole
