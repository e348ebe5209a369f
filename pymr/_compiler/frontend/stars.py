"""Calls with `*` and `**`."""

import inspect
from collections.abc import Sequence
from types import FunctionType
from typing import Any

from pymr._compiler.frontend.calls import captured_keywords
from pymr._compiler.frontend.operands import passes_arguments_on
from pymr._compiler.symbolic import rules
from pymr._compiler.symbolic.captures import is_singular
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import (
    NONE,
    NULL,
    Keywords,
    Known,
    Tuple,
    UnsupportedError,
    Value,
    constant_text,
    number,
)
from pymr._compiler.types import dicts, tables
from pymr._compiler.types.arguments import Named, Surplus, named
from pymr._compiler.types.functions import Closure, Method
from pymr._compiler.types.optionals import Sparse
from pymr._compiler.types.protocols import is_in_python, require, spread_tuple
from pymr._compiler.types.sequences import item_at
from pymr._compiler.types.unpacking import is_indexable, items_at

# For a built-in of any number of arguments, each count up to this gets its own copy of the call.
_MOST_SPREAD = 6
# A dict among the items may lack some of its keywords, if it has no more than this.
_MOST_OPTIONAL = 3


def fixed_items(path: Path, value: Value) -> tuple[Value, ...] | None:
    """Those that `*value` gives, if they are known while compiling."""
    return (
        None
        if is_in_python(path.method(value.python_type, "__iter__"))
        else spread_tuple(path, value)
    )


def call(path: Path, has_keyword_slot: bool) -> None:
    given = path.pop() if has_keyword_slot else NULL
    if given is not NULL and not isinstance(given, Named):
        raise UnsupportedError(f"passes a {given.describe()} with `**`")
    callee, arguments = (value for value in path.pop_many(3) if value is not NULL)
    call_spread(path, callee, arguments, given.keywords if isinstance(given, Named) else {})


def _for_any_count(callee: Value) -> Any:
    if isinstance(callee, Known) and is_singular(callee.target):
        return rules.STARRED.get(rules.key_of(callee.target))
    return None


def call_spread(path: Path, callee: Value, arguments: Value, keywords: Keywords) -> None:
    if (items := fixed_items(path, arguments)) is not None:
        callee.call(path, list(items), keywords)
    elif isinstance(arguments, Sparse) and passes_arguments_on(path, callee):
        callee.call(path, list(arguments.unpacked(path)), keywords)
    elif variadic := _for_any_count(callee):
        path.delegate(variadic, arguments, **keywords)
    elif isinstance(callee, Method) and (variadic := _for_any_count(callee.function)):
        path.delegate(variadic, arguments, callee.receiver, **keywords)
    else:
        counts, takes_more = _likely_counts(callee, len(keywords))
        forms = Tuple(tuple(Tuple((NONE,) * count) for count in counts))
        path.delegate(
            _call_with_any_count, callee, arguments, forms, number(takes_more), **keywords
        )


def _likely_counts(callee: Value, keywords: int) -> tuple[range, bool]:
    """How many arguments it could take, and whether `*args` takes any beyond the most of these."""
    is_bound = isinstance(callee, Method)
    function = callee.function if isinstance(callee, Method) else callee
    kind = getattr(function, "target", None)
    if is_class := isinstance(kind, type):
        makers = [getattr(kind, name) for name in ("__init__", "__new__")]
        function = Known(next((f for f in makers if type(f) is FunctionType), None))
    if isinstance(function, Closure):
        code, optional = function.listing.code, len(function.defaults)
    elif isinstance(function, Known) and function.python_type is FunctionType:
        code, optional = function.target.__code__, len(function.target.__defaults__ or ())
    else:
        return range(1, _MOST_SPREAD + 1), False
    most = code.co_argcount - is_bound - is_class
    least = max(0, most - optional - keywords)
    if not code.co_flags & inspect.CO_VARARGS:
        return range(least, most + 1), False
    if is_class or most < 0 or (isinstance(function, Known) and rules.has_rule(function.target)):
        return range(least, max(most, _MOST_SPREAD) + 1), False
    return range(least, most + 1), True


def _call_with_any_count(
    function: Any, iterable: Any, forms: Any, takes_more: bool, /, **keywords: Any
) -> Any:
    items = iterable if is_indexable(iterable) else list(iterable)
    for form in forms[:-1] if takes_more else forms:
        if len(items) == len(form):
            return function(*items_at(items, form), **keywords)
    if not takes_more or len(items) < len(forms[-1]):
        return _leave_the_rest()
    rest = _surplus(tuple(items)[len(forms[-1]) :])
    return function(*items_at(items, forms[-1]), rest, **keywords)


@rules.primitive
def _surplus(path: Path, items: Value, /) -> Value:
    return Surplus(items)


@rules.primitive
def _leave_the_rest(path: Path, /) -> None:
    path.translation.heap.is_partly_followed = path.has_ended = True


def _keywords_or_dict(path: Path, keys: Sequence[Value], values: Sequence[Value]) -> Value:
    names = [name for name in map(constant_text, keys) if name is not None]
    if len(names) < len(keys):
        return dicts.make(path, zip(keys, values, strict=True))
    return named(dict(zip(names, values, strict=True)))


def build_keywords(path: Path, count: int) -> None:
    pairs = path.pop_many(2 * count)
    path.push(_keywords_or_dict(path, pairs[::2], pairs[1::2]))


def build_named_keywords(path: Path, count: int) -> None:
    keys = spread_tuple(path, path.pop())
    if keys is None:
        raise UnsupportedError("passes so many keywords")
    path.push(_keywords_or_dict(path, keys, path.pop_many(count)))


def merge_keywords(path: Path, _: int) -> None:
    earlier, source = path.pop_many(2)
    more = source.keywords if isinstance(source, Named) else None
    if isinstance(source, Known):
        more = captured_keywords(path, source)
    if not isinstance(earlier, Named):
        raise UnsupportedError("passes so many keywords")
    if more is None and source.python_type not in dicts.KINDS:
        raise UnsupportedError(f"passes a {source.describe()} with `**`")
    if more is None:
        path.push(earlier)
        path.again_with(_as_keywords, source)
    elif more.keys() & set(earlier.names):
        raise UnsupportedError("passes a keyword twice")
    else:
        path.push(named(earlier.keywords | more))


@rules.primitive
def _labels(path: Path, mapping: Value, /) -> Value:
    """The constant keys that such a dict has been seen with."""
    heap, slot = path.translation.heap, tables.resolved(path, mapping).holder.slot("values")
    slot.mark("needed")
    heap.learn()
    heap.is_partly_followed = True
    return Tuple(tuple(Known(label) for label in slot.root.labels if label))


@rules.primitive
def _with(path: Path, earlier: Value, name: Known, value: Value, /) -> Value:
    return named((earlier.keywords if isinstance(earlier, Named) else {}) | {name.target: value})


@rules.primitive
def _is_a_copy(path: Path, mapping: Value, /) -> Value:
    return number(tables.resolved(path, mapping).holder.has("copied"))


@rules.primitive
def _or_none(path: Path, found: Value, /) -> Value:
    return found if isinstance(found, Named) else Named()


def _as_keywords(mapping: Any) -> Any:
    """The dict must have its keys in the order in which they were first seen."""
    found, keys, count = None, list(mapping), 0
    names = _labels(mapping)
    for name in names:
        if len(names) > _MOST_OPTIONAL or not _is_a_copy(mapping) or name in mapping:
            require(item_at(keys, count) == name)
            found, count = _with(found, name, mapping[name]), count + 1
    require(count == len(keys))
    return _or_none(found)
