"""Sums of floats, in NumPy's order: see `csrc/arrays/sums.c`.

A few terms are added in registers, and a formula is added up as it is computed. Anything else goes
to C, which knows the order for every layout.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pymr._compiler.arrays import float_errors, memory
from pymr._compiler.arrays.casts import cast
from pymr._compiler.arrays.groups import Groups, Reduced, expecting_windows, reduce_in_c
from pymr._compiler.arrays.looping import Indices, spend
from pymr._compiler.arrays.steps import Arithmetic, Fold, by_ufunc
from pymr._compiler.arrays.values import (
    NO,
    Array,
    ArrayValue,
    DType,
    Formula,
    is_one,
    is_tiny,
    new_array,
)
from pymr._compiler.ir.nodes import INT_MAX, Builder, Kind, Node, RuntimeFunction, constant
from pymr._compiler.ir.terms import Terms
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import Number, UnsupportedError
from pymr._native import array_sums, columns, objects

_SINGLES, _DEVIATIONS, _WHOLE_ROWS, _BUFFER = (
    objects.constant(f"PYMR_{name}")
    for name in ("SUM_SINGLES", "SUM_DEVIATIONS", "SUM_WHOLE_ROWS", "NUMPY_BUFFER")
)
_SUMS = RuntimeFunction("pymr_array_sums")
_ACCUMULATORS = 8
# Up to so many columns are summed one after another, each in a register.
_FEW_COLUMNS = 4

# Takes the builder, a group, and indices within it.
Term = Callable[[Builder, Indices, Indices], Node]


def _fetch_buffer_size(_: object, __: None) -> int:
    return np.getbufsize()


@functools.cache
def _installed_order() -> int | None:
    """The flag for the rules that NumPy turns out to follow, if they are known."""
    numbers = np.random.default_rng(0).standard_normal(3 * _BUFFER)
    samples: list[Any] = [numbers[:count] for count in (7, 100, 1000, -1, -9, -99)]
    samples += [numbers.reshape(-1, 96)[:, :count] for count in (3, 91, 95)]
    samples += [(numbers[:count] * 2.0**60).astype(np.int64) for count in (-1, -9)]
    sums = [sample.sum(dtype=float) for sample in samples]
    orders = (_WHOLE_ROWS, 0)
    return next((k for k in orders if [array_sums.float_sum(x, k) for x in samples] == sums), None)


def _order(path: Path) -> int:
    recorder = path.translation.recorder
    if recorder.fact(recorder.root, _fetch_buffer_size) != _BUFFER:
        raise UnsupportedError("sums floats after a call of `np.setbufsize`")
    if (order := _installed_order()) is None:
        raise UnsupportedError("sums floats, which this version of NumPy does in a new order")
    return order


@expecting_windows
def sum_floats(path: Path, groups: Groups, dtype: DType, centres: Reduced | None = None) -> Reduced:
    """With `centres`, which has one for each group, it sums the squared deviations from them."""
    floats, order = Arithmetic.at(path, dtype), _order(path)
    if isinstance(centres, Formula):
        centres = centres.computed(path)

    def term(b: Builder, group: Indices, within: Indices) -> Node:
        x = groups.element(b, group, within)
        if groups.array.dtype != dtype:
            x = cast(b, x, dtype)
        if centres is None:
            return x
        centre = centres.node if isinstance(centres, Number) else centres.element(b, group)
        deviation = floats.apply("subtract", b, x, centre)
        return floats.apply("multiply", b, deviation, deviation)

    if _is_in_c_order(groups.array):
        if _is_in_turn(groups):
            adding = by_ufunc(path, "add", dtype)
            return groups.each(path, dtype, functools.partial(_in_turn, groups, adding, term))
        if _is_in_runs(groups) and groups.is_tiny:
            return groups.each(path, dtype, functools.partial(_unrolled, groups, floats, term))
        is_buffered = not order or groups.array.dtype != dtype
        fused = functools.partial(_fused, groups, floats, term, _BUFFER if is_buffered else INT_MAX)
        if _is_in_runs(groups) and _can_fuse(groups, term):
            # The loads inside a term cannot be marked one by one.
            for operand in filter(None, (groups.array, centres)):
                memory.claimed(path, operand)
            return groups.each(path, dtype, fused)
    how = order | _SINGLES * (dtype.itemsize == 4) | _DEVIATIONS * (centres is not None)
    return _in_c(path, groups.in_memory(path), dtype, how, centres)


def _is_in_c_order(array: ArrayValue) -> bool:
    """Whether NumPy is sure to go through it so."""
    if isinstance(array, Array):
        return array.ndim == 1 or (array.ndim == 2 and array.is_packed)
    return not isinstance(array, Formula) or array.is_fortran is NO


def _is_in_turn(groups: Groups) -> bool:
    """Whether NumPy adds each element to its group's total, and doing so by groups is quick."""
    inner = groups.inner_extents
    if not (groups.runs_across and is_tiny(inner)):
        return False
    return groups.is_tiny or math.prod(inner) <= _FEW_COLUMNS  # type: ignore[arg-type]


def _is_in_runs(groups: Groups) -> bool:
    """Whether each group's elements come together."""
    after = enumerate(groups.array.extents[groups.axes[0] :], groups.axes[0])
    return all(axis in groups.axes or is_one(extent) for axis, extent in after)


def _in_turn(groups: Groups, adding: Fold, term: Term, b: Builder, group: Indices) -> Node:
    return adding.run(b, groups.extents, lambda b, at: term(b, group, at), constant(0.0))


def _unrolled(groups: Groups, floats: Arithmetic, term: Term, b: Builder, group: Indices) -> Node:
    every = groups.every_index()
    terms, add = [term(b, group, at) for at in every], functools.partial(floats.apply, "add", b)
    if whole := len(terms) - len(terms) % _ACCUMULATORS:
        sums = [functools.reduce(add, terms[k:whole:_ACCUMULATORS]) for k in range(_ACCUMULATORS)]
        while len(sums) > 1:
            sums = list(map(add, sums[::2], sums[1::2]))
        terms = sums + terms[whole:]
    return add(functools.reduce(add, terms), constant(0.0))


def _can_fuse(groups: Groups, term: Term) -> bool:
    if not isinstance(groups.array, Formula) or len(groups.axes) > 1:
        return False
    group = tuple(Node("param", Kind.INT) for _ in groups.result_extents)
    return Terms(lambda b, index: term(b, group, (index,)), groups.array.dtype, 0).has_vector_form


def _fused(
    groups: Groups, floats: Arithmetic, term: Term, longest: int, b: Builder, group: Indices
) -> Node:
    def harmless_term(b: Builder, index: Node) -> Node:
        x = term(b, group, (index,))
        is_bounded = groups.array.dtype.kind != "f"
        return x if is_bounded else _harmless(b, floats, x)

    terms, count = Terms(harmless_term, floats.dtype, longest), groups.size(b)
    spend(b, count)
    return b.emit("sum_terms", count, *terms.outside, kind=Kind.FLOAT, detail=terms)


def _harmless(b: Builder, floats: Arithmetic, x: Node) -> Node:
    """No sum of terms warns if each is a NaN, minus infinity, or far from overflowing."""
    if floats.errors & (float_errors.OVER | float_errors.INVALID):
        scale = 2.0 ** (1024 - np.finfo(floats.dtype).maxexp + 40)
        excuse = b.select(b.emit(">", x, 0.0), 0.0, x)
        errors = float_errors.OVER | float_errors.INVALID
        float_errors.checked(b, errors, b.emit("mul", x, scale), excuse)
    return x


def _in_c(path: Path, groups: Groups, dtype: DType, how: int, centres: Reduced | None) -> Reduced:
    array = groups.array
    assert isinstance(array, Array)
    if not groups.result_extents:
        centre = centres.node if isinstance(centres, Number) else constant(0.0)
        bits = path.emit("bitcast", centre, kind=Kind.INT)
        return Number(reduce_in_c(path, "pymr_array_sum", array, dtype, how, bits), dtype.type)
    groups.require_c_order_of_result(path)
    stored = memory.in_memory(path, centres) if isinstance(centres, ArrayValue) else None
    sums = new_array(path, groups.result_extents, dtype)
    spend(path, array.count(path))
    kind, axes = columns.type_of(array.dtype), sum(1 << axis for axis in groups.axes)
    addresses = sums.address(path), stored.address(path) if stored else 0
    path.run(_SUMS, memory.described(path, array), kind, how, axes, *addresses)
    return sums
