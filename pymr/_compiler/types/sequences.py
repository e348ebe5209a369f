"""Length, indexing, unpacking and iteration, for every kind of sequence."""

import numpy as np

from pymr._compiler.ir.nodes import Kind, Node, constant
from pymr._compiler.library import containers, iteration, texts
from pymr._compiler.symbolic import fetching
from pymr._compiler.symbolic.paths import Generator, Path
from pymr._compiler.symbolic.values import (
    NONE,
    Cursor,
    Known,
    List,
    Number,
    Range,
    Slice,
    Table,
    Tuple,
    UnsupportedError,
    Value,
    constant_number,
    giving_nodes,
    kind_for,
    make_tuple,
    number,
    taking_nodes,
)
from pymr._compiler.types import lists, operators

# A captured sequence this short is built into the code, and a loop over it is unrolled.
_SHORT = 4
# So is one of mixed types, up to this length.
_LONGEST_MIXED = 32


def resolved(path: Path, value: Value) -> Value:
    """A captured container as a `Tuple` or a `Table`, where it can be either."""
    if not isinstance(value, Known) or not hasattr(type(value.target), "__getitem__"):
        return value
    recorder = path.translation.recorder
    is_plain = type(value.target) in (list, tuple)
    if not is_plain or len(value.target) > _SHORT:
        elements = recorder.find(recorder.adopted(value), fetching.fetch_elements, None)
        if isinstance(elements, Known):
            return _table(path, elements)
    return itemwise(path, value) if is_plain else value


def itemwise(path: Path, value: Known) -> Tuple:
    """A captured list or tuple, with a capture for each item."""
    read, count = path.translation.recorder.read, len(value.target)
    read(value, fetching.fetch_length, None, "a length")
    if count > _LONGEST_MIXED:
        raise UnsupportedError(
            f"reads a long {value.describe()} that is not all of one number type"
        )
    items = (read(value, fetching.fetch_item, index, "an item") for index in range(count))
    return make_tuple(items, type(value.target))


def _table(path: Path, elements: Known) -> Table:
    def layout(part: str, axis: int) -> Node:
        found = path.translation.recorder.read(elements, fetching.fetch_layout, (part, axis), part)
        return operators.as_int(path, found)

    numbers, kinds = elements.target
    shape = tuple(layout("shape", axis) for axis in range(numbers.ndim))
    strides: list[Node | int] = [layout("strides", axis) for axis in range(numbers.ndim)]
    if elements.target.is_packed:
        strides[-1] = numbers.itemsize
    return Table(layout("address", 0), shape, tuple(strides), numbers.dtype, kinds)


def known_length(path: Path, value: Value) -> Node | None:
    """Of a resolved sequence other than a range."""
    if isinstance(value, Tuple):
        return constant(len(value.items))
    if isinstance(value, List):
        return lists.length(path, value.header)
    return value.shape[0] if isinstance(value, Table) else None


def length(path: Path, value: Value, /) -> Value | None:
    value = resolved(path, value)
    if isinstance(value, Range):
        path.delegate(containers.range_length, value)
        return None
    if isinstance(value, Known) and type(value.target) is str:
        return number(len(value.target))
    count = known_length(path, value)
    if count is None:
        raise operators.unsupported("len", value)
    return Number(count)


def truth(path: Path, value: Value) -> Node:
    value = resolved(path, value)
    if isinstance(value, List | Table) and value.python_type is not np.ndarray:
        return path.emit("!=", known_length(path, value) or 0, 0)
    return operators.truth(path, value)


def checked_index(path: Path, index: Value, count: Node) -> Node:
    position = operators.as_index(path, index)
    position = path.select(path.emit("<", position, 0), path.emit("add", position, count), position)
    path.guard(path.emit("is_below", position, count, kind=Kind.BOOL))
    return position


def item_at(path: Path, container: Value, index: Value, /) -> None:
    """Gives the item at an index that is in range, and not negative."""
    container, position = resolved(path, container), operators.as_int(path, index)
    if isinstance(container, Range):
        step = path.emit("mul", position, container.step)
        path.give(Number(path.emit("add", container.start, step)))
    elif isinstance(container, Table):
        path.give(row_of(path, container, position))
    elif isinstance(container, List):
        for case, item in lists.get_item(path, container, position):
            case.give(item)
    elif isinstance(container, Tuple) and container.items:
        _choose(path, position, list(range(len(container.items))), container.items)
    elif isinstance(container, Tuple):
        path.has_ended = True
    else:
        raise UnsupportedError(f"indexes a {container.describe()}")


def row_of(path: Path, table: Table, position: Node) -> Value:
    offset = path.emit("mul", position, table.strides[0])
    if len(table.shape) > 1:
        address = path.emit("add", table.address, offset)
        return Table(address, table.shape[1:], table.strides[1:], table.dtype, table.kinds[1:])
    detail = table.dtype, "tables"
    item = path.emit("load", table.address, offset, kind=kind_for(table.dtype), detail=detail)
    is_numpy = table.kinds[0] is np.ndarray
    return Number(item, table.dtype.type if is_numpy else None)


def _choose(path: Path, selector: Node, labels: list[int], items: tuple[Value, ...]) -> None:
    """Gives the item whose label `selector` equals: without branching, if they have one type."""
    nodes: list[list[Node]] = [[] for _ in items]
    shapes = {item.rewritten(taking_nodes(own)) for item, own in zip(items, nodes, strict=True)}
    if len(shapes) > 1:
        for case, item in zip(path.cases(selector, labels), items, strict=True):
            case.give(item)
        return
    chosen = nodes[-1]
    for label, own in zip(labels[:-1], nodes, strict=False):
        is_it = path.emit("==", selector, label)
        chosen = [path.select(is_it, new, old) for new, old in zip(own, chosen, strict=True)]
    path.give(shapes.pop().rewritten(giving_nodes(chosen)))


def subscript(path: Path, container: Value, index: Value) -> None:
    if container.python_type is dict and isinstance(container, Known):
        _look_up(path, container, index)
        return
    container = resolved(path, container)
    fixed = constant_number(index)
    if isinstance(index, Slice):
        _slice(path, container, index)
    elif isinstance(container, Range):
        path.delegate(containers.range_item, container, index)
    elif isinstance(container, Tuple) and type(fixed) is int:
        if not -len(container.items) <= fixed < len(container.items):
            raise UnsupportedError("raises IndexError")
        path.give(container.items[fixed])
    elif container.python_type is np.ndarray:
        _index_array(path, container, index)
    elif (count := known_length(path, container)) is not None:
        item_at(path, container, Number(checked_index(path, index, count)))
    else:
        raise UnsupportedError(f"indexes a {container.describe()}")


def _index_array(path: Path, array: Value, index: Value) -> None:
    index = resolved(path, index)
    for each in index.items if isinstance(index, Tuple) and index.kind is tuple else [index]:
        if not isinstance(array, Table) or each.python_type is bool:
            raise UnsupportedError(f"indexes a {array.describe()} with a {each.describe()}")
        array = row_of(path, array, checked_index(path, each, array.shape[0]))
    path.give(array)


def _slice(path: Path, container: Value, index: Slice) -> None:
    bounds = [None if bound == NONE else constant_number(bound) for bound in index.bounds]
    is_fixed = all(b == NONE or type(n) is int for b, n in zip(index.bounds, bounds, strict=True))
    if isinstance(container, Tuple) and container.kind is tuple and is_fixed and bounds[2] != 0:
        path.give(Tuple(container.items[slice(*bounds)]))
    elif isinstance(container, Table):
        path.delegate(containers.slice_of_table, container, *index.bounds)
    elif isinstance(container, List) and container.kind is not list:
        path.delegate(texts.slice_of, container, *index.bounds)
    elif container.python_type is list:
        path.delegate(containers.slice_of_list, container, *index.bounds)
    else:
        raise UnsupportedError(f"takes this slice of a {container.describe()}")


def view(path: Path, table: Value, start: Value, count: Value, step: Value, /) -> Value:
    table = resolved(path, table)
    assert isinstance(table, Table)
    first, rows, stride = (operators.as_int(path, each) for each in (start, count, step))
    address = path.emit("add", table.address, path.emit("mul", first, table.strides[0]))
    strides = path.emit("mul", stride, table.strides[0]), *table.strides[1:]
    return Table(address, (rows, *table.shape[1:]), strides, table.dtype, table.kinds)


def keys_of(path: Path, container: Known) -> Tuple:
    """Of a small dict or set, which are built into the code."""
    recorder = path.translation.recorder
    keys = recorder.read(container, fetching.fetch_keys, None, f"a large {container.describe()}")
    assert isinstance(keys, Known)
    return itemwise(path, keys)


def _look_up(path: Path, table: Known, key: Value) -> None:
    read = path.translation.recorder.read
    if isinstance(key, Known) and type(key.target) is str:
        path.give(read(table, fetching.fetch_item, key.target, f"the key {key.target!r}"))
        return
    labels = [constant_number(each) for each in keys_of(path, table).items]
    if not labels or not all(type(label) is int and abs(label) < 2**62 for label in labels):
        raise UnsupportedError("looks up a dict whose keys are not all integers")
    selector, is_present = operators.as_int(path, key), constant(False)
    for label in labels:
        is_present = path.emit("or", is_present, path.emit("==", selector, label))
    path.guard(is_present)
    values = tuple(read(table, fetching.fetch_item, label, "a value") for label in labels)
    _choose(path, selector, labels, values)


def store_subscript(path: Path, container: Value, index: Value, item: Value) -> None:
    target = lists.own(container)
    if isinstance(index, Slice):
        path.delegate(containers.set_slice, target, *index.bounds, item)
        return
    lists.set_item(
        path, target, checked_index(path, index, lists.length(path, target.header)), item
    )
    path.give(NONE)


def unpack(path: Path, value: Value, count: int) -> None:
    value = resolved(path, value)
    if isinstance(value, Tuple):
        if len(value.items) != count:
            raise UnsupportedError(f"unpacks {len(value.items)} values into {count} names")
        path.push(*reversed(value.items))
    elif isinstance(value, Table):
        path.guard(path.emit("==", value.shape[0], count))
        path.push(*(row_of(path, value, constant(index)) for index in reversed(range(count))))
    else:
        # Come back to this instruction with a tuple.
        path.frame.position -= 1
        path.delegate(containers.as_tuple, value, Tuple(tuple(map(number, range(count)))))


def iterator(path: Path, iterable: Value, /) -> Value | None:
    iterable = resolved(path, iterable)
    if isinstance(iterable, Tuple | Range):
        return Cursor(iterable)
    if isinstance(iterable, Cursor | Generator):
        return iterable
    if not isinstance(iterable, List | Table):
        raise UnsupportedError(f"loops over a {iterable.describe()}")
    path.delegate(iteration.each_item, iterable)
    return None
