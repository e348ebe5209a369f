"""Gives a call's arguments to a function's parameters."""

import inspect
from collections.abc import Callable

from pymr._compiler.ir.nodes import Node, constant
from pymr._compiler.symbolic.listings import Listing
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import (
    Collection,
    Keywords,
    Known,
    UnsupportedError,
    Value,
    make_tuple,
    value_class,
)
from pymr._compiler.types import dicts


@value_class
class Named(Collection):
    """Keyword arguments on their way to a call. It stands for a dict that is only passed on."""

    names: tuple[str, ...] = ()
    values: tuple[Value, ...] = ()
    python_type = dict

    @property
    def keywords(self) -> Keywords:
        return dict(zip(self.names, self.values, strict=True))

    def length(self, path: Path) -> Node:
        return constant(len(self.names))

    def shared(self, path: Path) -> "Named":
        return Named(self.names, tuple(value.shared(path) for value in self.values))


@value_class
class Surplus(Value):
    """A call's last argument that is the whole of `*args`, as a tuple of any length."""

    items: Value


def named(keywords: Keywords) -> Named:
    return Named(tuple(keywords), tuple(keywords.values()))


def bind(
    path: Path,
    listing: Listing,
    args: list[Value],
    keywords: Keywords,
    default: Callable[[int | str], Value | None],
) -> dict[str, Value]:
    """`default` takes a position, counted from the end, or the name of a keyword-only parameter."""
    code = listing.code
    positional_count = code.co_argcount
    names = code.co_varnames[: positional_count + code.co_kwonlyargcount]
    stars = iter(code.co_varnames[len(names) :])
    variables = dict(zip(names[:positional_count], args, strict=False))
    if args and isinstance(args[-1], Surplus):
        variables[next(stars)] = args[-1].items
    elif code.co_flags & inspect.CO_VARARGS:
        variables[next(stars)] = make_tuple(args[positional_count:])
    elif len(args) > positional_count:
        raise UnsupportedError(f"calls `{code.co_name}` with too many arguments")
    takes_any = code.co_flags & inspect.CO_VARKEYWORDS
    others: Keywords = {}
    for name, value in keywords.items():
        is_known = name in names[code.co_posonlyargcount :]
        if name in variables if is_known else not takes_any:
            raise UnsupportedError(f"calls `{code.co_name}` with the keyword `{name}`")
        (variables if is_known else others)[name] = value.shared(path)
    if takes_any:
        name = next(stars)
        pairs = [(Known(key), value) for key, value in others.items()]
        variables[name] = named(others) if listing.only_passes_on(name) else dicts.make(path, pairs)
    for index, name in enumerate(names):
        if name not in variables:
            found = default(index - positional_count if index < positional_count else name)
            if found is None:
                raise UnsupportedError(f"calls `{code.co_name}` without the argument `{name}`")
            variables[name] = found
    for name in code.co_cellvars:
        if name in variables:
            variables[name] = variables[name].shared(path)
    return variables
