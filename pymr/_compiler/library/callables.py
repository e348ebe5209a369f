"""What `functools` and `operator` make of other functions."""

import sys
from typing import Any

from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import primitive, replaces, rule
from pymr._compiler.symbolic.values import (
    NONE,
    Keywords,
    Known,
    Tuple,
    UnsupportedError,
    Value,
    constant_number,
    make_tuple,
    value_class,
)
from pymr._compiler.types.arguments import Named, named
from pymr._compiler.types.dicts import pop_end, pop_entry
from pymr._compiler.types.fields import attribute_name
from pymr._compiler.types.iterators import NOTHING
from pymr._compiler.types.protocols import Wrapped, is_callable, shared


class Wrapper(Value):
    """A callable object of a built-in class, which is not followed any further than that."""

    python_type: type = Wrapped

    def describe(self) -> str:
        return "wrapped function"

    def attribute(self, path: Path, name: str) -> Value | None:
        raise UnsupportedError(f"reads `.{name}` of a wrapped function")


@value_class
class Partial(Wrapper):
    function: Value
    args: Tuple
    keywords: Named

    def call(self, path: Path, args: list[Value], keywords: Keywords) -> None:
        self.function.call(path, [*self.args.items, *args], self.keywords.keywords | keywords)


@rule("functools.partial")
@primitive
def _partial(path: Path, function: Value, /, *args: Value, **keywords: Value) -> Value:
    if not is_callable(path, function):
        raise UnsupportedError(f"calls a {function.describe()}")
    given = {name: value.shared(path) for name, value in keywords.items()}
    return Partial(
        function.shared(path), make_tuple(arg.shared(path) for arg in args), named(given)
    )


def _items_of(keys: Any, container: Any, /) -> Any:
    items: Any = ()
    for key in keys:
        items += (container[key],)
    return items if len(keys) > 1 else items[0]


@primitive
def _parts(path: Path, name: Value, /) -> Value:
    return Tuple(tuple(Known(sys.intern(part)) for part in attribute_name(path, name).split(".")))


def _attributes_of(names: Any, owner: Any, /) -> Any:
    values: Any = ()
    for name in names:
        value = owner
        for part in _parts(name):
            value = getattr(value, part)
        values += (value,)
    return values if len(names) > 1 else values[0]


replaces("operator.itemgetter")(lambda key, /, *more: _partial(_items_of, (key, *more)))
replaces("operator.attrgetter")(lambda name, /, *more: _partial(_attributes_of, (name, *more)))


def _method_of(name: Any, args: Any, owner: Any, /, **keywords: Any) -> Any:
    return getattr(owner, name)(*args, **keywords)


@replaces("operator.methodcaller")
def _methodcaller(name: Any, /, *args: Any, **keywords: Any) -> Any:
    return _partial(_method_of, name, args, **keywords)


def _fetch_arguments(getter: Any, _: None) -> Any:
    return getter.__reduce__()[1]


def _call_getter(function: Any) -> Any:
    def call(path: Path, getter: Value, subject: Value, /) -> None:
        if not isinstance(getter, Known):
            raise UnsupportedError(f"calls a {getter.describe()} that it took from a container")
        arguments = path.translation.recorder.read(getter, _fetch_arguments, None, "its arguments")
        path.delegate(function, arguments, subject)

    return call


rule("operator.itemgetter.__call__")(_call_getter(_items_of))
rule("operator.attrgetter.__call__")(_call_getter(_attributes_of))
replaces("functools.wraps")(lambda wrapped, /: _itself)


def _itself(wrapper: Any, /) -> Any:
    return wrapper


# ---- cmp_to_key ----


class _Key(Wrapped):
    def __lt__(self, other: Any) -> Any:
        return _compared(self, other) < 0

    def __gt__(self, other: Any) -> Any:
        return _compared(self, other) > 0

    def _refuse(self, other: Any) -> Any:
        raise TypeError

    __eq__ = __ne__ = __le__ = __ge__ = _refuse


for _method in (_Key.__lt__, _Key.__gt__, _Key._refuse):
    replaces(_method)(_method)


@value_class
class Key(Wrapper):
    function: Value
    item: Value
    python_type = _Key


@primitive
def _key(path: Path, function: Value, item: Value, /) -> Value:
    return Key(function, item.shared(path).widened(path))


@primitive
def _compared(path: Path, key: Key, other: Value, /) -> None:
    if not isinstance(other, Key):
        raise UnsupportedError(f"compares a sort key with a {other.describe()}")
    key.function.call(path, [key.item, other.item], {})


replaces("_functools.cmp_to_key")(lambda mycmp: _partial(_key, mycmp))

# ---- A cache that the item makes for itself ----


@value_class
class Memo(Wrapper):
    """`limit` is None, or the most results that `results` keeps, the least recently used first."""

    function: Value
    results: Value
    limit: Value
    is_typed: bool

    def _key(self, args: tuple[Value, ...], keywords: Keywords) -> Value:
        """`functools` caches f(1) and f(1.0) apart, but not f(1, 2) and f(1.0, 2)."""
        if len(args) == 1 and args[0].python_type in (int, str) and not (keywords or self.is_typed):
            return args[0]
        parts = list(args)
        if keywords:
            parts.append(Known(Wrapped))
            parts += (part for name, value in keywords.items() for part in (Known(name), value))
        if self.is_typed:
            parts += (Known(value.python_type) for value in (*args, *keywords.values()))
        return make_tuple(parts)

    def call(self, path: Path, args: list[Value], keywords: Keywords) -> None:
        arguments = make_tuple(arg.shared(path) for arg in args)
        keywords = {name: value.shared(path) for name, value in keywords.items()}
        key = self._key(arguments.items, keywords)
        function = Partial(self.function, Tuple(()), named(keywords)) if keywords else self.function
        remember = _remembered if self.limit == NONE else _remembered_for_a_time
        path.delegate(remember, function, self.results, self.limit, key, arguments)

    def attribute(self, path: Path, name: str) -> Value | None:
        if name == "cache_clear":
            return self.results.attribute(path, "clear")
        return self.function if name == "__wrapped__" else super().attribute(path, name)


@primitive
def _memo(path: Path, function: Value, results: Value, limit: Value, typed: Value, /) -> Value:
    if (is_typed := constant_number(typed)) is None:
        raise UnsupportedError("makes a cache whose `typed` is not a constant")
    return Memo(function, results, limit, bool(is_typed))


def _remembered(function: Any, results: Any, limit: None, key: Any, args: Any) -> Any:
    result = results.get(key, NOTHING)
    if result is NOTHING:
        results[key] = result = shared(function(*args))
    return result


def _remembered_for_a_time(function: Any, results: Any, limit: int, key: Any, args: Any) -> Any:
    if limit > 0 and key in results:
        key, result = pop_entry(results, key)
        results[key] = result
        return result
    result = shared(function(*args))
    if limit > 0 and key not in results:
        if len(results) >= limit:
            pop_end(results, False)
        results[key] = result
    return result


def _cached(limit: Any, typed: Any, function: Any, /) -> Any:
    if not callable(function):
        raise TypeError
    return _memo(function, {}, limit, typed)


replaces("functools.cache")(lambda user_function, /: _cached(None, False, user_function))


@replaces("functools.lru_cache")
def _lru_cache(maxsize: Any = 128, typed: Any = False) -> Any:
    return (
        _partial(_cached, maxsize, typed)
        if maxsize is None or type(maxsize) is int
        else _cached(128, typed, maxsize)
    )
