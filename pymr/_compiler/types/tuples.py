"""Tuples and named tuples. A tuple is its items, if their number is known, or else like a list."""

import itertools
import math
import operator
from typing import Any

from pymr._compiler.symbolic.heap import Heap
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import copies, forms, primitive, replaces, rule
from pymr._compiler.symbolic.values import (
    NONE,
    Known,
    Slice,
    Tuple,
    UnsupportedError,
    Value,
    constant_number,
    make_tuple,
)
from pymr._compiler.types import lists, optionals
from pymr._compiler.types.functions import Generator
from pymr._compiler.types.iterators import Unrolled
from pymr._compiler.types.optionals import Sparse
from pymr._compiler.types.protocols import spread_tuple
from pymr._compiler.types.unpacking import as_tuple

# Past these, a tuple is kept in memory, since each form of it has its own copy of the code.
_LONGEST_FIXED = 8
_DEEPEST_FIXED = 3
_MOST_FORMS = 4

_NAMED = "collections.namedtuple.<locals>"


def _depth(value: Value) -> int:
    if not isinstance(value, Tuple | Sparse):
        return 0
    return 1 + max(map(_depth, value.items), default=0)


def make(path: Path, items: list[Value]) -> Value:
    """For the user's code, which may nest tuples without end."""
    shared = [item.shared(path) for item in items]
    made = optionals.tuple_of(shared)
    return lists.make(path, *shared, kind=tuple) if _depth(made) > _DEEPEST_FIXED else made


def is_ordinary(heap: Heap, kind: type) -> bool:
    """Whether the library, which reads a tuple as Python code does, will find its real items."""
    in_class = heap.recorder.in_class
    names = "__iter__", "__len__", "__getitem__", "__del__"
    return kind is tuple or all(in_class(kind, name) == in_class(tuple, name) for name in names)


def _is_named(heap: Heap, kind: type) -> bool:
    """A subclass with a `__dict__` could have more to it than its items."""
    return hasattr(kind, "_fields") and not kind.__dictoffset__ and is_ordinary(heap, kind)


@forms(tuple)
def _form(path: Path, known: Known, is_to_be_read: bool) -> Value | None:
    kind = known.python_type
    if kind is tuple and len(known.target) > lists.SHORT:
        return lists.form(path, known, is_to_be_read)
    is_plain = kind is tuple or _is_named(path.translation.heap, kind)
    items = spread_tuple(path, known) if is_plain else None
    if items is None:
        return known
    made = make_tuple(items, kind)
    return made if is_to_be_read else made.widened(path)


@copies(tuple)
def _copies(heap: Heap, kind: type, examples: list[Any], is_captured: bool) -> list[Value]:
    lengths, is_named = set(map(len, examples)), _is_named(heap, kind)
    is_regular = len(lengths) == 1 and max(lengths) <= _LONGEST_FIXED and not is_captured
    if (is_named or (kind is tuple and is_regular)) and heap.nesting < _DEEPEST_FIXED:
        heap.nesting += 1
        columns = [
            heap.values_like([*map(operator.itemgetter(i), examples)]) for i in range(min(lengths))
        ]
        heap.nesting -= 1
        if math.prod(map(len, columns)) <= (_MOST_FORMS**2 if is_named else _MOST_FORMS):
            return [Tuple(row, kind) for row in itertools.product(*columns)]
    return lists.copied(heap, kind, examples, is_captured)


def is_short(iterable: Value, most: int = _LONGEST_FIXED) -> bool:
    """Whether it has one loop, over a few values that are known while compiling."""
    if isinstance(iterable, Generator):
        frame = iterable.frame
        loops = [step for step in frame.listing.instructions if step.op in ("for_iter", "send")]
        sources = [frame.variables[name] for name in (".0", "iterator") if name in frame.variables]
        is_fresh = frame.position == 0 and (not frame.is_users or ".0" in frame.variables)
        return is_fresh and len(loops) == len(sources) == 1 and is_short(sources[0], most)
    return isinstance(iterable, Unrolled) and len(iterable.rest) <= most


def short_tuple(iterator: Any) -> Any:
    result: Any = ()
    for item in iterator:
        result += (item,)
    return result


@rule(tuple)
def _tuple(path: Path, iterable: Value = Tuple(()), /) -> Value | None:  # noqa: B008
    if iterable.python_type is tuple:
        return iterable
    if isinstance(iterable, Tuple):
        return Tuple(iterable.items)
    if is_short(iterable):
        path.delegate(short_tuple, iterable)
        return None
    return lists.extended(path, lists.make(path, kind=tuple), iterable)


@rule(tuple.__getitem__)
def _getitem(path: Path, container: Value, index: Value, /) -> Value | None:
    position = constant_number(index)
    if (
        isinstance(container, Sparse)
        and type(position) is int
        and abs(position) < len(container.items)
    ):
        return optionals.loaded(path, container.items[position])
    items = container if isinstance(container, Sparse) else container.resolved(path)
    if isinstance(index, Slice) and isinstance(items, Tuple | Sparse):
        bounds = [None if bound == NONE else constant_number(bound) for bound in index.bounds]
        is_fixed = all(
            b == NONE or type(n) is int for b, n in zip(index.bounds, bounds, strict=True)
        )
        if is_fixed and bounds[2] != 0:
            return optionals.tuple_of(items.items[slice(*bounds)])
        container = optionals.tuple_of(items.items)
    return lists.getitem(path, container, index)


def grows(path: Path, length: int) -> bool:
    """Whether a tuple that is made here from another should be kept in memory."""
    if not path.frames or not path.frame.is_users:
        return False
    return path.translation.has_met(path.frame.place, length) > 1 or path.scope is not None


@rule(tuple.__add__)
def _add(path: Path, left: Value, right: Value, /) -> Value | None:
    first, second = left.resolved(path), right.resolved(path)
    if isinstance(first, Tuple) and isinstance(second, Tuple) and second.kind is not list:
        items = first.items + second.items
        if not grows(path, len(items)):
            return make_tuple(items)
    return lists.concatenate(path, left, right)


@rule(tuple.__mul__, tuple.__rmul__)
def _mul(path: Path, items: Value, times: Value, /) -> Value:
    form, count = items.resolved(path).shared(path), constant_number(times)
    if isinstance(form, Tuple) and type(count) is int:
        fits = len(form.items) * count <= lists.SHORT
        if fits and not grows(path, len(form.items)):
            return make_tuple(form.items * max(count, 0))
    return lists.repeat(path, items, times)


# ---- Named tuples. Their `__new__` is written in Python. ----


@rule(tuple.__new__)
def _new(path: Path, kind: Value, items: Value, /) -> Value:
    if not (isinstance(kind, Known) and tuple in getattr(kind.target, "__mro__", ())):
        raise UnsupportedError("calls `tuple.__new__` with this argument")
    if not isinstance(items, Tuple | Sparse | lists.List):
        raise UnsupportedError(f"makes a named tuple of a {items.describe()}")
    is_a_record = hasattr(kind.target, "_fields") or not kind.target.__dictoffset__
    if not (is_a_record and is_ordinary(path.translation.heap, kind.target)):
        raise UnsupportedError(f"makes a {kind.target.__name__}, which is a subclass of tuple")
    if isinstance(items, lists.List):
        if items.kind is not tuple:
            raise UnsupportedError("makes a named tuple of an unknown length")
        record = lists.make(path, kind=kind.target)
        record.extend(path, items)
        return record
    made = optionals.tuple_of([item.shared(path) for item in items.items], kind.target)
    if _depth(made) > 2 * _DEEPEST_FIXED:
        raise UnsupportedError("nests named tuples without end")
    return made


def _field_names(path: Path, kind: type) -> tuple[str, ...]:
    return tuple(path.translation.recorder.fact(Known(kind), getattr, "_fields"))


@primitive
def _names(path: Path, kind: Known, /) -> Value:
    return Tuple(tuple(map(Known, _field_names(path, kind.target))))


@rule(f"{_NAMED}._replace")
def _replace(path: Path, record: Value, /, **changes: Value) -> Value:
    names = _field_names(path, record.python_type)
    items = record.items if isinstance(record, Sparse) else spread_tuple(path, record)
    if items is None or not changes.keys() <= set(names):
        raise UnsupportedError(f"replaces such fields of a {record.describe()}")
    changed = (changes.get(name, item) for name, item in zip(names, items, strict=True))
    return _new(path, Known(record.python_type), Tuple(tuple(changed)))


@replaces(f"{_NAMED}._make")
def _make(kind: Any, iterable: Any) -> Any:
    return tuple.__new__(kind, as_tuple(iterable, _names(kind), TypeError))


@replaces(f"{_NAMED}._asdict")
def _asdict(record: Any) -> Any:
    return {name: item for name, item in zip(_names(type(record)), record, strict=True)}  # noqa: C416
