"""list, and the storage that tuples of unknown length and deques share with it."""

import sys
from types import BuiltinFunctionType
from typing import Any

from pymr._compiler.ir.nodes import Node, Operand, RuntimeFunction, constant
from pymr._compiler.symbolic import effects, fetching
from pymr._compiler.symbolic.heap import Heap, Object, stand_in
from pymr._compiler.symbolic.paths import Path, Then
from pymr._compiler.symbolic.rules import BUILT_INTO_CODE, copies, forms, primitive, replaces, rule
from pymr._compiler.symbolic.slots import Slot
from pymr._compiler.symbolic.values import (
    NONE,
    Known,
    Sequence,
    Slice,
    Tuple,
    UnsupportedError,
    Value,
    constant_number,
    is_integer,
    make_tuple,
    number,
    unsupported,
    value_class,
)
from pymr._compiler.types import buffers, sequences
from pymr._compiler.types.iterators import cursor
from pymr._compiler.types.operators import as_index, as_int
from pymr._compiler.types.protocols import is_in_python, throw
from pymr._compiler.types.sequences import indices, item_at
from pymr._native import objects

LENGTH, CAPACITY, ITEMS = (objects.offset("pymr_list", f) for f in ("length", "capacity", "items"))

_SPLICE = RuntimeFunction("pymr_list_splice")
_REPEAT = RuntimeFunction("pymr_list_repeat")
_REVERSE = RuntimeFunction("pymr_list_reverse")

# A captured sequence this short is built into the code, and a loop over it is unrolled.
SHORT = 4
_BUILT_IN = frozenset({int, float, bool, complex})


@value_class
class List(Object, Sequence):
    header: Node
    kind: type = list

    @property
    def python_type(self) -> type:
        return self.kind

    @property
    def slot(self) -> Slot:
        return self.holder.slot("items")

    def field(self, path: Path, offset: int) -> Node:
        return path.load(self.header, offset, "headers")

    def set_field(self, path: Path, offset: int, value: Operand) -> None:
        path.store(self.header, offset, value, "headers")

    def length(self, path: Path) -> Node:
        return self.field(path, LENGTH)

    def address(self, path: Path, position: Operand) -> Node:
        offset = path.emit("mul", constant(position), self.holder.size(path))
        return path.emit("add", self.field(path, ITEMS), offset)

    def read(self, path: Path, position: Node, then: Then) -> None:
        self.slot.read(path, self.address(path, position), then)

    def write(self, path: Path, position: Operand, item: Value) -> None:
        """`item` is storable already."""
        self.slot.write(path, self.address(path, position), item)

    def append(self, path: Path, *items: Value) -> None:
        stored = [path.translation.heap.storable(path, item) for item in items]
        start = self.length(path)
        count = path.emit("add", start, len(items))
        path.emit("reserve", self.header, count)
        for index, item in enumerate(stored):
            self.write(path, path.emit("add", start, index), item)
        self.set_field(path, LENGTH, count)

    def splice(
        self,
        path: Path,
        start: Operand,
        stop: Operand,
        source: "List | None" = None,
        first: Operand = 0,
        count: Operand = 0,
    ) -> None:
        """`self[start:stop] = source[first : first + count]`, or without a source, blank items."""
        if source:
            self.slot.unite(source.slot)
            self.slot.mark("needed")
        path.run(_SPLICE, self.header, start, stop, source.header if source else 0, first, count)
        path.emit("spend", self.length(path))

    def extend(self, path: Path, source: "List") -> None:
        end = self.length(path)
        self.splice(path, end, end, source, 0, source.length(path))

    def drop_first(self, path: Path, count: Operand = 1) -> None:
        self.set_field(path, ITEMS, self.address(path, count))
        for offset in (LENGTH, CAPACITY):
            self.set_field(path, offset, path.emit("sub", self.field(path, offset), count))

    def reverse(self, path: Path) -> None:
        path.run(_REVERSE, self.header)
        path.emit("spend", self.length(path))

    def repeat(self, path: Path, times: Value) -> None:
        count = as_index(path, times)
        path.run(_REPEAT, self.header, path.select(path.emit("<", count, 0), 0, count))
        path.emit("spend", self.length(path))


def make(path: Path, *items: Value, kind: type = list) -> List:
    heap = path.translation.heap
    code = "TUPLE" if issubclass(kind, tuple) else kind.__name__.upper()
    made = List(heap.new(path, heap.holder(code, kind, "items")), kind)
    if items:
        made.append(path, *items)
    return made


def own(path: Path, value: Value) -> List:
    """`value`, which is about to change."""
    if not isinstance(value, List):
        raise UnsupportedError(f"changes a {value.describe()} that it did not make")
    path.translation.heap.will_change(path, value)
    return value


def stored(path: Path, value: Value) -> List | None:
    """A list or a tuple in the form from which many items are copied at once."""
    if value.python_type not in (list, tuple):
        return None
    form = value.resolved(path)
    if isinstance(form, Tuple):
        return make(path, *form.items, kind=tuple)
    form = value.widened(path)
    return form if isinstance(form, List) else None


def extended(path: Path, target: List, iterable: Value) -> Value | None:
    """Gives `target`."""
    form = iterable.resolved(path) if iterable.python_type in (list, tuple) else None
    if isinstance(form, Tuple):
        target.append(path, *form.items)
    elif source := stored(path, iterable):
        target.extend(path, source)
    else:
        is_measured = is_in_python(path.method(iterable.python_type, "__len__"))
        is_measured &= target.kind is not tuple or sys.version_info < (3, 14)
        path.delegate(_with_each_of_sized if is_measured else _with_each, target, iterable)
        return None
    return target


def _with_each(items: Any, iterable: Any) -> Any:
    for item in iterable:
        add(items, item)
    return items


def _with_each_of_sized(items: Any, iterable: Any) -> Any:
    """Python asks how much room to make."""
    iterator = cursor(iterable)
    len(iterable)
    return _with_each(items, iterator)


@primitive
def add(path: Path, items: List, item: Value, /) -> Value:
    """Append to what is known to be the item's own, even a tuple that is being built."""
    items.append(path, item)
    return NONE


@primitive
def blank(path: Path, kind: Known, /) -> Value:
    """An empty list or tuple, to `add` to."""
    return make(path, kind=kind.target)


@primitive
def put_at(path: Path, items: Value, index: Value, item: Value, /) -> Value:
    """`items[index] = item`, for an index that should be in range, and not negative."""
    target, position = own(path, items), as_int(path, index)
    item = path.translation.heap.storable(path, item)
    path.guard(path.is_below(position, target.length(path)))
    target.write(path, position, item)
    return NONE


# ---- Captured lists, and lists among the items ----


@forms(list)
def form(path: Path, known: Known, is_to_be_read: bool) -> Value | None:
    """A list of numbers, or a short one, is read without the layers of a copy."""
    kind, items = known.python_type, known.target
    if kind not in (list, tuple) or not is_to_be_read:
        return None
    is_short = len(items) <= SHORT and (kind is tuple or all(map(_is_immutable, items)))
    if not is_short and len(items) <= fetching.MOST_KEYS:
        is_short = path.translation.heap.unrolls_loops or any(map(_has_own_code, items))
    if not is_short and (numbers := buffers.buffer_of(path, known)):
        return numbers
    if is_short or (len(items) <= fetching.MOST_KEYS and _BUILT_IN.issuperset(map(type, items))):
        return make_tuple(path.translation.recorder.items_of(known), kind)
    return None


def _has_own_code(item: Any) -> bool:
    """Whether it is built into code, or is a method of such a thing, or a row that has one."""
    parts = tuple.__getitem__(item, slice(SHORT)) if issubclass(type(item), tuple) else (item,)
    owners = (x.__self__ if issubclass(type(x), BuiltinFunctionType) else x for x in parts)
    return not BUILT_INTO_CODE.isdisjoint(map(type, owners))


def _is_immutable(item: object) -> bool:
    return callable(item) or type(item) in (*_BUILT_IN, tuple, str, type(None))


@copies(list)
def copied(heap: Heap, kind: type, examples: list[Any], is_captured: bool) -> list[Value]:
    if kind.__module__ not in ("builtins", "collections") or kind.__base__ is not object:
        return []
    holder = heap.holder(kind.__name__.upper(), kind, "items")
    holder.mark("copied")
    holder.slot("items").expect(lambda: [(None, heap.reading.members(examples))])
    return [List(stand_in(holder=holder), kind)]


# ---- Rules ----


@rule(list, list.copy)
def _list(path: Path, iterable: Value | None = None, /) -> Value | None:
    return make(path) if iterable is None else extended(path, make(path), iterable)


@rule(list.__getitem__)
def getitem(path: Path, container: Value, index: Value, /) -> Value | None:
    if not isinstance(index, Slice):
        sequences.index_into(path, sequences.resolved(path, container), index)
        return None
    kind, (start, stop, step) = list if container.python_type is list else tuple, index.bounds
    if container.python_type is tuple and start == stop == step == NONE:
        return container
    is_reversal = start == stop == NONE and constant_number(step) == -1
    if step != NONE and not is_reversal:
        path.delegate(_stepped_slice, make(path, kind=kind), container, index)
        return None
    source = stored(path, container)
    if source is None:
        raise UnsupportedError(f"takes this slice of a {container.describe()}")
    result = make(path, kind=kind)
    first, last = sequences.span_of(path, index, source.length(path))
    result.splice(path, 0, 0, source, first, path.emit("sub", last, first))
    if is_reversal:
        result.reverse(path)
    return result


def _stepped_slice(result: Any, items: Any, part: slice) -> Any:
    for index in indices(part, len(items)):
        add(result, item_at(items, index))
    return result


@rule(list.__setitem__)
def setitem(path: Path, items: Value, index: Value, item: Value, /) -> Value | None:
    target = own(path, items)
    if not isinstance(index, Slice):
        item = path.translation.heap.storable(path, item)
        target.write(path, sequences.checked_index(path, index, target.length(path)), item)
    elif index.bounds[2] == NONE and (source := stored(path, item)):
        span = sequences.span_of(path, index, target.length(path))
        target.splice(path, *span, source, 0, source.length(path))
    else:
        path.delegate(
            _set_slice if index.bounds[2] == NONE else _set_stepped_slice, target, index, item
        )
        return None
    return NONE


def _set_slice(items: Any, part: slice, iterable: Any) -> None:
    count, values = len(items), list(iterable)
    if len(items) != count:
        raise ValueError
    items[part] = values


def _set_stepped_slice(items: Any, part: slice, iterable: Any) -> None:
    positions, values = indices(part, len(items)), list(iterable)
    if len(values) != len(positions):
        if positions.step != 1:
            throw(ValueError)
        items[positions.start : positions.stop] = values
        return
    for index, position in enumerate(positions):
        put_at(items, position, item_at(values, index))


@rule(list.__delitem__)
def delitem(path: Path, items: Value, index: Value, /) -> Value | None:
    target = own(path, items)
    if not isinstance(index, Slice):
        position = sequences.checked_index(path, index, target.length(path))
        target.splice(path, position, path.emit("add", position, 1))
    elif index.bounds[2] == NONE:
        target.splice(path, *sequences.span_of(path, index, target.length(path)))
    else:
        path.delegate(_delete_stepped_slice, target, index)
        return None
    return NONE


def _delete_stepped_slice(items: Any, part: slice) -> None:
    positions = indices(part, len(items))
    items[:] = [item for index, item in enumerate(items) if index not in positions]


@rule(list.append)
def _append(path: Path, items: Value, item: Value, /) -> Value:
    if effects.takes_appends(path, items):
        return effects.log_append(path, items, item)  # type: ignore[no-any-return]
    own(path, items).append(path, item)
    return NONE


@rule(list.__iadd__)
def _iadd(path: Path, items: Value, iterable: Value, /) -> Value | None:
    if iterable.python_type.__module__ == "numpy":
        raise unsupported("+=", items, iterable)
    return _extended(path, items, iterable)  # type: ignore[no-any-return]


@replaces(list.extend)
def _extend(items: Any, iterable: Any, /) -> None:
    _extended(items, iterable)


@primitive
def _extended(path: Path, items: Value, iterable: Value, /) -> Value | None:
    if effects.takes_appends(path, items):
        path.delegate(effects.log_extension, items, iterable)
        return None
    return extended(path, own(path, items), iterable)


@rule(list.__add__)
def concatenate(path: Path, left: Value, right: Value, /) -> Value | None:
    kind = list if left.python_type is list else tuple
    if not issubclass(right.python_type, kind):
        raise unsupported("+", left, right)
    result = make(path, kind=kind)
    for part in (left, right):
        if isinstance(items := part.resolved(path), Tuple):
            result.append(path, *items.items)
        elif source := stored(path, part):
            result.extend(path, source)
        else:
            raise unsupported("+", left, right)
    return result


@rule(list.__mul__, list.__rmul__)
def repeat(path: Path, items: Value, times: Value, /) -> Value:
    if not is_integer(times):
        raise unsupported("*", items, times)
    result = concatenate(path, items, Tuple((), list if items.python_type is list else tuple))
    assert isinstance(result, List)
    result.repeat(path, times)
    return result


@rule(list.__imul__)
def _imul(path: Path, items: Value, times: Value, /) -> Value:
    own(path, items).repeat(path, times)
    return items


@rule(list.pop)
def pop(path: Path, items: Value, index: Value = number(-1), /) -> None:  # noqa: B008
    target, fixed = own(path, items), constant_number(index)
    position = sequences.checked_index(path, index, target.length(path))

    def remove(path: Path, item: Value) -> None:
        if fixed == -1:
            target.set_field(path, LENGTH, position)
        elif fixed == 0:
            target.drop_first(path)
        else:
            target.splice(path, position, path.emit("add", position, 1))
        path.give(item)

    target.read(path, position, remove)


@rule(list.insert)
def insert(path: Path, items: Value, index: Value, item: Value, /) -> Value:
    target, item = own(path, items), path.translation.heap.storable(path, item)
    as_index(path, index)
    position, _ = sequences.span_of(path, Slice((index, NONE, NONE)), target.length(path))
    target.splice(path, position, position, count=1)
    target.write(path, position, item)
    return NONE


@replaces(list.remove)
def remove(items: Any, wanted: Any, /) -> None:
    del items[items.index(wanted)]


@rule(list.reverse)
def reverse(path: Path, items: Value, /) -> Value:
    own(path, items).reverse(path)
    return NONE


@rule(list.clear)
def clear(path: Path, items: Value, /) -> Value:
    own(path, items).set_field(path, LENGTH, 0)
    return NONE


rule(list.__reversed__)(sequences.backward)
