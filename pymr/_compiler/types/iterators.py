"""Iterators. While one has a single name it is a plain value, which each step replaces.

One that gets a second name moves into an object, so that both see it advance.
"""

from collections.abc import Iterator
from typing import Any

from pymr._compiler.ir.nodes import Node, constant
from pymr._compiler.symbolic.cells import detached
from pymr._compiler.symbolic.heap import HEADER_BYTES, Holder
from pymr._compiler.symbolic.paths import Path, RaisesError
from pymr._compiler.symbolic.rules import out_of_line, primitive, replaces, rule
from pymr._compiler.symbolic.slots import Slot
from pymr._compiler.symbolic.values import (
    NONE,
    Raised,
    Sequence,
    Tuple,
    UnsupportedError,
    Value,
    number,
    unsupported,
    value_class,
)
from pymr._compiler.types.protocols import give_up, is_in_c, is_in_python, require, same, throw

NOTHING: Any = type("Nothing", (), {})
# A loop of the library's that has this variable finds there what its generator returned.
RETURNED = "returned"


class Cursor(Value):
    """Any iterator but an instance of the user's class."""

    python_type = Iterator

    def describe(self) -> str:
        return "iterator"

    def shared(self, path: Path) -> Value:
        heap = path.translation.heap
        state = detached(path, self)
        holder = Holder("INSTANCE", Iterator, {"state": Slot(heap, "attributes")}, HEADER_BYTES)
        box = Shared(heap.new(path, holder))
        box.put(path, state)
        return box

    def attribute(self, path: Path, name: str) -> Value | None:
        raise UnsupportedError(f"reads `.{name}` of a {self.describe()}")


@value_class
class Unrolled(Cursor):
    """What is left of a tuple. Each step has its own copy of the loop's body."""

    rest: tuple[Value, ...]

    def step(self, path: Path) -> None:
        if self.rest:
            path.go_round(Unrolled(self.rest[1:]), self.rest[0])
        else:
            path.leave_loop()


@value_class
class Walk(Cursor):
    """A list may change its length on the way."""

    items: Sequence
    position: Node
    direction: int = 1

    def step(self, path: Path) -> None:
        going, ended = path.split(path.is_below(self.position, self.items.length(path)))
        if ended:
            ended.leave_loop()
        if going:
            rest = Walk(
                self.items, going.emit("add", self.position, self.direction), self.direction
            )
            self.items.read(going, self.position, lambda case, item: case.go_round(rest, item))


def over(items: Sequence) -> Cursor:
    return Unrolled(items.items) if isinstance(items, Tuple) else Walk(items, constant(0))


@value_class
class Shared(Cursor):
    header: Node

    def shared(self, path: Path) -> Value:
        return self

    def put(self, path: Path, state: Value) -> None:
        holder = self.header.holder
        holder.slot("state").write(path, holder.address(path, self.header, "state"), state)

    def step(self, path: Path) -> None:
        path.again_with(_items_of, self)


@primitive
def _state_of(path: Path, box: Shared, /) -> None:
    holder = box.header.holder
    holder.slot("state").read(path, holder.address(path, box.header, "state"), Path.give)


@primitive
def _set_state(path: Path, box: Shared, state: Value, /) -> Value:
    box.put(path, detached(path, state))
    return NONE


@primitive
def _iterator_in_hand(path: Path, /) -> Value:
    """That of the `for` loop from which it is called."""
    return next(value for value in reversed(path.frame.stack) if isinstance(value, Cursor))


def advance(iterator: Any) -> Any:
    """What is left of it, and its next item; or None."""
    for item in iterator:
        return _iterator_in_hand(), item
    return None


@out_of_line
def _take(box: Any) -> Any:
    """A tuple of the next item. At the end, a pair that starts with what was returned."""
    iterator, returned = _state_of(box), None
    if iterator is None:
        give_up()
    # It stays so if the iterator asks itself for an item, or raises.
    _set_state(box, None)
    for item in iterator:
        rest = _iterator_in_hand()
        _set_state(box, rest)
        return (item,)
    _set_state(box, iter(()))
    return returned, None


def _items_of(box: Any) -> Any:
    while True:
        taken = _take(box)
        if len(taken) == 2:
            return taken[0]
        yield taken[0]


def _items_by_method(iterator: Any) -> Any:
    while True:
        try:
            item = type(iterator).__next__(iterator)
        except StopIteration as stop:
            return _value_of(stop)
        yield item


@primitive
def _value_of(path: Path, stop: Value, /) -> Value:
    if not isinstance(stop, Raised):
        raise UnsupportedError(f"ends an iterator with a {stop.describe()}")
    return stop.args.items[0] if stop.args and stop.args.items else NONE


def _checked_iterator(method: Any, iterable: Any) -> Any:
    iterator = method(iterable)
    require(is_iterator(iterator))
    return iterator


@primitive
def is_iterator(path: Path, value: Value, /) -> Value:
    return number(isinstance(value, Cursor) or bool(path.method(value.python_type, "__next__")))


def step(path: Path, iterator: Value) -> None:
    if isinstance(iterator, Cursor):
        iterator.step(path)
    else:
        path.again_with(_items_by_method, iterator)


@rule(iter)
def _iter(path: Path, iterable: Value, sentinel: Value | None = None, /) -> Value | None:
    if sentinel:
        path.delegate(_results_until, iterable, sentinel)
        return None
    if isinstance(iterable, Cursor):
        return iterable
    method = path.method(iterable.python_type, "__iter__")
    if method is None and not (getitem := path.method(iterable.python_type, "__getitem__")):
        raise RaisesError(TypeError)
    # A C type that has only this may be no sequence, as NumPy's scalars are not.
    if method is None and is_in_c(getitem):
        raise unsupported("iter", iterable)
    if is_in_c(method):
        path.call_method(iterable, "__iter__")
    elif method:
        path.delegate(_checked_iterator, method, iterable)
    else:
        path.delegate(_items_by_index, iterable)
    return None


@primitive
def cursor(path: Path, iterable: Value, /) -> None:
    """`iter(iterable)`, for the library to loop over without calling `__iter__` a second time."""
    is_the_users = is_in_python(path.method(iterable.python_type, "__iter__"))
    path.delegate(_started if is_the_users and not isinstance(iterable, Cursor) else iter, iterable)


def _started(iterable: Any) -> Any:
    return itself(iter(iterable))


def _results_until(function: Any, sentinel: Any) -> Any:
    if not callable(function):
        raise TypeError
    return _calling(function, sentinel)


def _calling(function: Any, sentinel: Any) -> Iterator[Any]:
    while True:
        try:
            result = function()
        except StopIteration:
            return
        if same(sentinel, result):
            return
        yield result


def _items_by_index(items: Any) -> Iterator[Any]:
    index = 0
    while True:
        try:
            item = items[index]
        except (IndexError, StopIteration):
            return
        yield item
        index += 1


@replaces(next)
def _next(iterator: Any, default: Any = NOTHING, /) -> Any:
    if not is_iterator(iterator):
        raise TypeError
    if type(iterator) is not Iterator and default is NOTHING:
        return type(iterator).__next__(iterator)
    for item in itself(iterator):
        return item
    return throw(StopIteration) if default is NOTHING else default


@primitive
def itself(path: Path, iterator: Value, /) -> Value | None:
    """An iterator as one that `for` steps without calling its `__iter__`."""
    if isinstance(iterator, Cursor):
        return iterator
    path.delegate(_items_by_method, iterator)
    return None
