"""`sort`, `argsort`, `unique` and `searchsorted`. NumPy's own routines do the sorting."""

import functools
from typing import Any

import numpy as np

from pymr._compiler.arrays import formulas, memory
from pymr._compiler.arrays.converting import from_any
from pymr._compiler.arrays.looping import Indices, for_each, repeat, spend, times
from pymr._compiler.arrays.naming import axis_of, fixed_number, fuses, numpy_rule
from pymr._compiler.arrays.products import made_by, spare
from pymr._compiler.arrays.values import (
    Array,
    ArrayValue,
    DType,
    array_of,
    fill,
    new_array,
    tabulate,
)
from pymr._compiler.arrays.views import flattened, permuted, reshaped
from pymr._compiler.ir.nodes import INT_MIN, Builder, Kind, Node, RuntimeFunction, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import NONE, Tuple, UnsupportedError, Value, number
from pymr._native.numpy_routines import Sorter

_SORT = RuntimeFunction("pymr_array_sort")
_ARGSORT = RuntimeFunction("pymr_array_argsort")
_INDEX = np.dtype(np.intp)
_LAST, _NO = number(-1), number(False)
_IS_STABLE = {"quicksort": False, "stable": True, "mergesort": True}
# Sorting an element takes about as long as this many steps of arithmetic.
_WORK = 16


@functools.cache
def _checked(dtype: DType, is_stable: bool) -> Sorter | None:
    """The cache also keeps each alive for the kernels that have its address."""
    if not (found := Sorter(dtype, is_stable)).exists:
        return None
    for length in (9, 100, 700):
        ties = (np.arange(length) ** 2 % 7).astype(dtype)
        if dtype.kind == "f":
            ties[::3] *= -1
        if found.sorted(ties).tobytes() != np.sort(ties, stable=is_stable).tobytes():
            return None
        if not np.array_equal(found.order(ties), np.argsort(ties, stable=is_stable)):
            return None
    return found


def sorter(dtype: DType, is_stable: bool = False) -> int:
    """The address of a `pymr_sorter`."""
    if found := _checked(dtype, is_stable):
        return found.address
    raise UnsupportedError(f"sorts an array of {dtype}, which only NumPy can do")


def _is_stable(path: Path, kind: Value, stable: Value) -> bool:
    if kind == NONE:
        return stable != NONE and bool(fixed_number(path, stable, "a `stable`"))
    name = path.translation.recorder.fixed_string(kind)
    if stable != NONE or name not in _IS_STABLE:
        raise UnsupportedError("sorts with that `kind`")
    return _IS_STABLE[name]


def with_last(path: Path, array: ArrayValue, axis: int) -> Any:
    """With that axis moved to the end."""
    order = [*range(axis), *range(axis + 1, array.ndim), axis]
    return array if axis == array.ndim - 1 else permuted(path, array, order)


def _run(path: Path, routine: RuntimeFunction, is_stable: bool, axis: int, *arrays: Array) -> None:
    spend(path, times(path, arrays[0].count(path), _WORK))
    lanes = [memory.described(path, with_last(path, each, axis)) for each in arrays]
    # Equal bytes cannot be told apart, and NumPy's stable sort of them is a radix sort.
    is_stable |= routine is _SORT and arrays[0].dtype.itemsize == 1
    path.run(routine, sorter(arrays[0].dtype, is_stable), *lanes)
    spare(path, *arrays)


def _along(path: Path, a: Value, axis: Value) -> tuple[ArrayValue, int]:
    array = from_any(path, a)
    return (flattened(path, array), 0) if axis == NONE else (array, axis_of(path, axis, array.ndim))


@numpy_rule("ndarray.sort")
def _sort_in_place(
    path: Path, a: Value, /, axis: Value = _LAST, kind: Value = NONE, *, stable: Value = NONE
) -> Value:
    array = array_of(path, a)
    along, is_stable = axis_of(path, axis, array.ndim), _is_stable(path, kind, stable)
    target = memory.writable(path, array)
    # Another thread may store into a borrowed one, and a sort could then run off its end.
    own = memory.copied(path, target) if target.is_borrowed else target
    _run(path, _SORT, is_stable, along, own)
    if own is not target:
        memory.assign(path, target, own)
    return NONE


@numpy_rule("sort")
@fuses
def _sort(
    path: Path, a: Value, axis: Value = _LAST, kind: Value = NONE, *, stable: Value = NONE
) -> Value:
    (array, along), is_stable = _along(path, a, axis), _is_stable(path, kind, stable)
    if array.ndim == 1:
        return made_by(
            path,
            array.extents,
            array.dtype,
            lambda out: _run(path, _SORT, is_stable, 0, fill(path, out, array.element)),
        )
    is_fortran = formulas.is_fortran(path, array.extents, array)
    copy = new_array(path, array.extents, array.dtype, is_fortran=is_fortran)
    _run(path, _SORT, is_stable, along, fill(path, copy, array.element))
    return copy


@numpy_rule("argsort", "ndarray.argsort")
def _argsort(
    path: Path, a: Value, axis: Value = _LAST, kind: Value = NONE, *, stable: Value = NONE
) -> Value:
    (array, along), is_stable = _along(path, a, axis), _is_stable(path, kind, stable)
    keys = memory.in_memory(path, array)
    return made_by(
        path, keys.extents, _INDEX, lambda out: _run(path, _ARGSORT, is_stable, along, keys, out)
    )


# ---- Distinct values ----


def _ordinary(array: ArrayValue, b: Builder, at: Indices) -> Node:
    """It bails out at a NaN or a negative zero, for which NumPy's versions differ."""
    value = array.element(b, at)
    if array.dtype.kind == "f":
        b.guard(b.emit("==", value, value))
        b.guard(b.emit("!=", b.emit("bitcast", value, kind=Kind.INT), INT_MIN))
    return value


def _run_starts(path: Path, ordered: Array) -> tuple[Array, Node]:
    """Where each run of equal values starts, and then the length; and the number of runs."""
    (length,) = ordered.sizes
    starts = new_array(path, (path.emit("add", length, 1),), _INDEX)

    def note(b: Builder, at: tuple[Node], runs: Node) -> tuple[Node]:
        is_first, value = b.emit("==", at[0], 0), ordered.element(b, at)
        previous = ordered.element(b, (b.select(is_first, 0, b.emit("sub", at[0], 1)),))
        starts.store(b, (runs,), at[0])
        is_new = b.emit("or", is_first, b.emit("!=", value, previous))
        return (b.emit("add", runs, b.emit("to_int", is_new)),)

    (runs,) = for_each(path, (length,), note, (constant(0),))
    starts.store(path, (runs,), length)
    return starts, runs


def _run_numbers(path: Path, order: Array, starts: Array) -> Array:
    """For each element, in its first place."""
    numbers = new_array(path, order.extents, _INDEX)

    def note(b: Builder, index: Node, run: Node) -> tuple[Node]:
        is_over = b.emit("==", index, starts.element(b, (b.emit("add", run, 1),)))
        run = b.emit("add", run, b.emit("to_int", is_over))
        numbers.store(b, (order.element(b, (index,)),), run)
        return (run,)

    repeat(path, order.sizes[0], note, (constant(0),), is_light=True)
    return numbers


@numpy_rule("unique")
@fuses
def _unique(
    path: Path,
    ar: Value,
    return_index: Value = _NO,
    return_inverse: Value = _NO,
    return_counts: Value = _NO,
) -> Value:
    wishes = (return_index, return_inverse, return_counts)
    wants_index, wants_inverse, wants_counts = (fixed_number(path, x, "a flag") for x in wishes)
    array = from_any(path, ar)
    if wants_inverse and array.ndim > 1:
        raise UnsupportedError("asks `np.unique` for the inverse of several axes")
    copy = new_array(path, array.extents, array.dtype)
    fill(path, copy, functools.partial(_ordinary, array))
    ordered: Any = reshaped(path, copy, (array.count(path),))
    if wants_index or wants_inverse:
        order = new_array(path, ordered.extents, _INDEX)
        _run(path, _ARGSORT, bool(wants_index), 0, ordered, order)
    _run(path, _SORT, False, 0, ordered)
    starts, runs = _run_starts(path, ordered)

    def at_the_starts(source: Array) -> ArrayValue:
        return tabulate(
            path, (runs,), source.dtype, lambda b, at: source.element(b, (starts.element(b, at),))
        )

    def run_length(b: Builder, at: tuple[Node, ...]) -> Node:
        return b.emit("sub", starts.element(b, (b.emit("add", at[0], 1),)), starts.element(b, at))

    results = [at_the_starts(ordered)]
    results += [at_the_starts(order)] if wants_index else []
    results += [_run_numbers(path, order, starts)] if wants_inverse else []
    results += [tabulate(path, (runs,), _INDEX, run_length)] if wants_counts else []
    return Tuple(tuple(results)) if len(results) > 1 else results[0]
