"""`shuffle`, `permutation` and `choice`."""

import functools
from typing import Any

import numpy as np

from pymr._compiler.arrays.converting import from_any
from pymr._compiler.arrays.looping import Extents, Indices, spend
from pymr._compiler.arrays.memory import copied, writable
from pymr._compiler.arrays.naming import fixed_number
from pymr._compiler.arrays.values import (
    Array,
    ArrayValue,
    as_array,
    c_strides,
    extent_of,
    fill,
    new_array,
    tabulate,
)
from pymr._compiler.ir.nodes import Builder, Kind, Node, Operand, constant
from pymr._compiler.library.numpy_random import trials
from pymr._compiler.library.numpy_random.integers import INT64, draw_integers
from pymr._compiler.library.numpy_random.sources import (
    Source,
    filled,
    is_legacy,
    methods,
    packed,
    shape_of,
    source_of,
)
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import rule
from pymr._compiler.symbolic.values import (
    NONE,
    Known,
    Number,
    UnsupportedError,
    Value,
    constant_text,
    is_kind,
    number,
)
from pymr._compiler.types import lists, texts
from pymr._compiler.types.operators import as_float, as_index
from pymr._compiler.types.protocols import spread_tuple
from pymr._native import distributions, pool

_FLOAT64 = np.dtype(float)
_TRUE = number(True)
_SHUFFLE, _SAMPLE, _CHOOSE = (f"pymr_numpy_{name}" for name in ("shuffle", "sample", "choose"))


# ---- Shuffling ----


@functools.cache
def _shuffles_as_numpy(is_legacy: bool) -> bool:
    def ours(state: Any) -> Any:
        items = np.arange(trials.DRAWS)
        layout = pool.address(items), len(items), items.itemsize, items.itemsize
        distributions.run(_SHUFFLE, state, is_legacy, *layout)
        return items

    return trials.agree(is_legacy, ours, lambda rng: rng.permutation(trials.DRAWS))


def _shuffle_memory(
    path: Path, rng: Value, address: Node, count: Node, stride: Node, size: Operand
) -> None:
    source = source_of(path, rng)
    trials.insist(_shuffles_as_numpy(source.is_legacy), "shuffle")
    source.run(path, _SHUFFLE, int(source.is_legacy), address, count, stride, size)
    path.emit("spend", count)


def _row_bytes(path: Path, array: Array) -> Node:
    """It bails out unless each row is one run of memory, and the rows are in C's order."""
    size, *inner = c_strides(path, array.extents, array.dtype.itemsize)
    for stride, wanted in zip(array.strides[1:], inner, strict=True):
        path.guard(path.emit("==", stride, wanted))
    if inner:
        path.guard(path.emit(">=", array.strides[0], size))
    return size


def _shuffle_rows(path: Path, rng: Value, array: Array) -> Array:
    if array.ndim > 1:
        # NumPy draws nothing for rows that are empty.
        path.guard(path.emit(">", array.count(path), 0))
    size = _row_bytes(path, array)
    _shuffle_memory(path, rng, array.address(path), array.sizes[0], array.strides[0], size)
    return array


@rule(*methods("shuffle"))
def _shuffle(path: Path, rng: Value, /, x: Value) -> Value:
    if x.python_type is list:
        items = lists.own(path, x)
        size = items.holder.size(path)
        _shuffle_memory(path, rng, items.address(path, 0), items.length(path), size, size)
    elif array := as_array(path, x):
        _shuffle_rows(path, rng, writable(path, array))
    else:
        raise UnsupportedError(f"shuffles a {x.describe()}")
    return NONE


@rule(*methods("permutation"))
def _permutation(path: Path, rng: Value, /, x: Value) -> Value:
    if isinstance(x, Number) and is_kind(x, Kind.INT):
        made = new_array(path, (extent_of(x.node),), INT64)
        return _shuffle_rows(path, rng, fill(path, made, lambda b, at: at[0]))
    array = from_any(path, x)
    if isinstance(array, Array):
        # NumPy's result would have the order of any other layout.
        _row_bytes(path, array)
    return _shuffle_rows(path, rng, copied(path, array))


# ---- Choosing ----


@functools.cache
def _chooses_as_numpy(is_legacy: bool, replace: bool, is_weighted: bool) -> bool:
    # Generator samples a large share of a large population in a second way.
    cases = [(len(trials.WEIGHTS), 6)] + [(10_001, 200), (10_001, 201)] * (not is_weighted)
    p = trials.WEIGHTS if is_weighted else None
    name, after = (_SAMPLE, ()) if p is None else (_CHOOSE, (replace, pool.address(p)))
    return trials.agree(
        is_legacy,
        lambda state: np.concatenate(
            [trials.output(state, name, int, k, is_legacy, n, after=after) for n, k in cases]
        ),
        lambda rng: np.concatenate([rng.choice(n, k, replace, p) for n, k in cases]),
    )


def vector_of(path: Path, value: Value) -> Array:
    array = from_any(path, value)
    return packed(path, array, _FLOAT64, lambda b, at: as_float(b, array.scalar(b, at)))


def _positions(
    path: Path, source: Source, population: Node, extents: Extents, replace: bool, p: Value
) -> Value:
    path.guard(path.emit(">", population, 0))
    if replace and p == NONE:
        return draw_integers(path, source, constant(0), path.emit("sub", population, 1), extents)
    trials.insist(_chooses_as_numpy(source.is_legacy, replace, p != NONE), "choice")
    weights = None if p == NONE else vector_of(path, p)
    if weights:
        path.guard(path.emit("==", weights.sizes[0], population))

    def choose(out: Node, count: Node) -> None:
        name, rest = (_CHOOSE, (int(replace), weights.address(path))) if weights else (_SAMPLE, ())
        source.run(path, name, int(source.is_legacy), population, out, count, *rest)
        spend(path, population if weights or source.is_legacy else count)

    drawn = filled(path, extents, INT64, choose)
    return drawn if extents else Number(drawn.element(path, (constant(0),)))


def _names(path: Path, value: Value) -> list[Value]:
    """As the items of an array of text, if they are constants that it would not change."""
    if (
        isinstance(value, Known)
        and value.python_type is list
        and str not in map(type, value.target[:1])
    ):
        # Or each of its numbers would be built into the code.
        return []
    items = spread_tuple(path, value) or ()
    if not all((name := constant_text(item)) and name.isprintable() for item in items):
        return []
    return [texts.Derived(texts.of(path, item), np.str_) for item in items]


@rule(*methods("choice"))
def _choice(
    path: Path,
    rng: Value,
    /,
    a: Value,
    size: Value = NONE,
    replace: Value = _TRUE,
    p: Value = NONE,
) -> Value | None:
    extents, replaces = shape_of(path, size), bool(fixed_number(path, replace, "a `replace`"))
    if isinstance(a, Number):
        return _positions(path, source_of(path, rng), as_index(path, a), extents, replaces, p)
    if not extents and (names := _names(path, a)):
        position = _positions(path, source_of(path, rng), constant(len(names)), (), replaces, p)
        path.choose(position.nodes()[0], names, Path.give)
        return None
    items = from_any(path, a)
    if items.ndim > 1 and is_legacy(rng):
        raise UnsupportedError("asks a RandomState to choose among rows")
    drawn = _positions(path, source_of(path, rng), items.sizes[0], extents, replaces, p)

    def element(b: Builder, indices: Indices) -> Node:
        outer, inner = indices[: len(extents)], indices[len(extents) :]
        position = drawn.element(b, outer) if isinstance(drawn, ArrayValue) else drawn.nodes()[0]
        return items.element(b, (position, *inner))

    if whole := (*extents, *items.extents[1:]):
        return tabulate(path, whole, items.dtype, element)
    return Number(element(path, ()), items.dtype.type)
