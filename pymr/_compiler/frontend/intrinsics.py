"""Every built-in function that compiles: as a rule, or as a function from `library`."""

from collections.abc import Callable
from typing import Any

from pymr._compiler.ir.nodes import Kind, constant
from pymr._compiler.library import (
    complexes,
    containers,
    gamma,
    iteration,
    maths,
    numbers,
    operations,
    texts,
)
from pymr._compiler.symbolic.paths import Generator, Path
from pymr._compiler.symbolic.values import (
    NONE,
    Character,
    Complex,
    Cursor,
    Known,
    List,
    Method,
    Number,
    Range,
    Tuple,
    UnsupportedError,
    Value,
    number,
)
from pymr._compiler.types import lists, math_rules, numpy_scalars, operators, sequences
from pymr._compiler.types.operators import as_float, as_index, as_int

_ZERO = number(0)


def _abs(path: Path, x: Value, /) -> Value | None:
    if isinstance(x, Complex):
        path.delegate(complexes.UNARY["abs"], x)
        return None
    if not isinstance(x, Number):
        raise operators.unsupported("abs", x)
    if x.node.kind is Kind.UNSIGNED:
        return x
    if x.node.kind is Kind.FLOAT:
        return numpy_scalars.with_type_of(path, x, path.emit("fabs", x.node))
    node = as_int(path, x)
    size = path.select(path.emit("<", node, 0), path.emit("checked_sub", 0, node), node)
    return numpy_scalars.with_type_of(path, x, size)


def _int(path: Path, x: Value = _ZERO, /) -> Value | None:
    if isinstance(x, List) and x.kind is str:
        path.delegate(texts.parse, x)
        return None
    if isinstance(x, Character):
        path.guard(path.within(x.code, ord("0"), ord("9")))
        return Number(path.emit("sub", x.code, ord("0")))
    if isinstance(x, Number) and x.node.kind is Kind.FLOAT:
        path.guard(path.emit("<", path.emit("fabs", x.node), 2.0**63))
        return Number(path.emit("to_int", x.node))
    if isinstance(x, Number) and x.node.kind is Kind.UNSIGNED:
        return Number(x.node)
    return Number(as_int(path, x))


def _float(path: Path, x: Value = _ZERO, /) -> Value:
    if isinstance(x, Known) and type(x.target) is str:
        try:
            return number(float(x.target))
        except ValueError:
            raise UnsupportedError("raises ValueError") from None
    return Number(as_float(path, x))


def _complex(path: Path, real: Value = _ZERO, imag: Value | None = None) -> Value:
    if isinstance(real, Complex) and imag is None:
        return real
    return Complex(as_float(path, real), as_float(path, imag or _ZERO))


def _range(
    path: Path, first: Value, stop: Value | None = None, step: Value | None = None, /
) -> Value:
    if stop is None:
        return Range(constant(0), as_index(path, first), 1)
    stride = constant(1) if step is None else as_index(path, step)
    path.guard(path.emit("!=", stride, 0))
    bounds = as_index(path, first), as_index(path, stop)
    return Range(*bounds, stride.detail if stride.is_constant else stride)


def _tuple(path: Path, iterable: Value, /) -> Value | None:
    items = sequences.resolved(path, iterable)
    if isinstance(items, Tuple):
        return Tuple(items.items)
    path.delegate(containers.short_tuple, items)
    return None


def _type(path: Path, x: Value, /) -> Value:
    if isinstance(x, Cursor | Generator | Method):
        if not path.frames or path.frame.is_users:
            raise operators.unsupported("type", x)
        return Known(object)
    return Known(x.python_type)


def _isinstance(path: Path, x: Value, classes: Value, /) -> Value:
    classes = sequences.resolved(path, classes)
    options = classes.items if isinstance(classes, Tuple) and classes.kind is tuple else [classes]
    kinds = [option.target for option in options if isinstance(option, Known)]
    is_plain = all(
        type(kind).__module__ in ("builtins", "abc") and isinstance(kind, type) for kind in kinds
    )
    if len(kinds) < len(options) or not is_plain or isinstance(x, Cursor | Generator | Method):
        raise operators.unsupported("isinstance", x, classes)
    return number(issubclass(x.python_type, tuple(kinds)))


def _append(path: Path, target: Value, item: Value, /) -> Value:
    lists.append(path, lists.own(target), item)
    return NONE


def _shorten(path: Path, target: Value, count: Value, /) -> Value:
    lists.set_length(path, lists.own(target).header, as_int(path, count))
    return NONE


def _frozen(path: Path, items: List, kind: Known, /) -> Value:
    return List(items.header, items.site, kind.target)


def _is_unrolled(path: Path, items: Value, /) -> Value:
    items = sequences.resolved(path, items)
    return number(isinstance(items, Tuple) and items.kind is tuple)


def _only_iterator(path: Path, iterator: Value, /) -> Value:
    if not isinstance(iterator, Cursor | Generator):
        raise operators.unsupported("next", iterator)
    return iterator


# A rule takes the path, then the call's own arguments. None means that it has given the result.
RULES: dict[Any, Callable[..., Value | None]] = {
    abs: _abs,
    int: _int,
    float: _float,
    complex: _complex,
    bool: lambda path, x=_ZERO, /: Number(sequences.truth(path, x)),
    range: _range,
    tuple: _tuple,
    type: _type,
    isinstance: _isinstance,
    len: sequences.length,
    iter: sequences.iterator,
    list.append: _append,
    containers.blank_list: lambda path, count, /: lists.new_list(path, as_int(path, count)),
    containers.shorten: _shorten,
    containers.view: sequences.view,
    texts.character: lambda path, code, /: Character(as_int(path, code)),
    texts.frozen: _frozen,
    iteration.item_at: sequences.item_at,
    iteration.is_unrolled: _is_unrolled,
    iteration.only_iterator: _only_iterator,
    **math_rules.RULES,
    **numpy_scalars.RULES,
}

WRITTEN_IN_PYTHON: dict[Any, Callable[..., Any]] = {
    **complexes.REPLACES,
    **containers.REPLACES,
    **gamma.REPLACES,
    **maths.REPLACES,
    **numbers.REPLACES,
    **iteration.REPLACES,
    **operations.REPLACES,
    **texts.REPLACES,
}
