"""Where elements are: their indices, their bins, their place in a set, and sums at indices."""

from typing import Any

import numpy as np
from numpy import array, asarray, minimum, ndim, nonzero, searchsorted, sort, zeros

from pymr._compiler.arrays import views
from pymr._compiler.arrays.inspecting import NUMBERS
from pymr._compiler.arrays.naming import numpy_rule, numpy_targets
from pymr._compiler.arrays.operands import as_numpys, strong_dtype
from pymr._compiler.arrays.values import array_of
from pymr._compiler.ir.nodes import constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import primitive, replaces
from pymr._compiler.symbolic.values import Number, Tuple, UnsupportedError, Value, number
from pymr._compiler.types.operators import as_index
from pymr._compiler.types.protocols import require

# With more candidates than this, a search is faster than a pass for each.
_MOST_COMPARED = 24


@replaces(*numpy_targets("argwhere"))
def _argwhere(a: Any) -> Any:
    return array(nonzero(asarray(a))).T


@numpy_rule("unravel_index")
def _unravel_index(path: Path, indices: Value, shape: Value) -> Value:
    if not views.is_position(indices):
        raise UnsupportedError(f"unravels a {indices.describe()}")
    rest, count, places = as_index(path, indices), constant(1), []
    path.guard(path.emit(">=", rest, 0))
    for size in map(constant, reversed(views.extents_in(path, shape))):
        path.guard(path.emit(">", size, 0))
        count = path.emit("checked_mul", count, size)
        places.append(Number(path.emit("floor_mod", rest, size), np.int64))
        rest = path.emit("floor_div", rest, size)
    path.guard(path.emit("<", as_index(path, indices), count))
    return Tuple(tuple(reversed(places)))


@replaces(*numpy_targets("ix_"))
def _ix(rows: Any, columns: Any, /) -> Any:
    return _as_indices(rows).reshape(-1, 1), _as_indices(columns).reshape(1, -1)


def _as_indices(given: Any) -> Any:
    line = asarray(given)
    require(line.ndim == 1 and len(line) > 0)
    return nonzero(line)[0] if _is_a_mask(line) else line


@primitive
def _is_a_mask(path: Path, a: Value, /) -> Value:
    return number(array_of(path, a).dtype.kind == "b")


@replaces(*numpy_targets("take_along_axis"))
def _take_along_axis(arr: Any, indices: Any, axis: Any) -> Any:
    require(type(arr) is type(indices) is np.ndarray and type(axis) is int)
    require(_can_index(indices) and indices.ndim == arr.ndim <= 2 and -arr.ndim <= axis < arr.ndim)
    if arr.ndim == 1:
        return arr[indices]
    if axis % 2:
        return arr[np.arange(len(arr)).reshape(-1, 1), indices]
    return arr[indices, np.arange(arr.shape[1]).reshape(1, -1)]


@replaces(*numpy_targets("digitize"))
def _digitize(x: Any, bins: Any, right: Any = False) -> Any:
    edges = asarray(bins)
    levels = asarray(edges, float)
    require(edges.ndim == 1)
    if (levels[:-1] <= levels[1:]).all():
        return _rank(edges, x, right)
    require((levels[:-1] >= levels[1:]).all())
    return len(edges) - _rank(edges[::-1], x, right)


def _rank(edges: Any, x: Any, right: Any) -> Any:
    if ndim(x) > 1:
        return _rank(edges, asarray(x).ravel(), right).reshape(np.shape(x)).copy()
    return searchsorted(edges, x, "left") if right else searchsorted(edges, x, "right")


@primitive
def _compare_as_floats(path: Path, a: Value, b: Value, /) -> Value:
    """Whether they are integers with no integer dtype in common."""
    dtypes = [array_of(path, each).dtype for each in (a, b)]
    return number(all(each.kind in "iu" for each in dtypes) and np.result_type(*dtypes).kind == "f")


@replaces(*numpy_targets("isin"))
def _isin(element: Any, test_elements: Any, *, invert: Any = False) -> Any:
    given, candidates = asarray(element), asarray(test_elements).flatten()
    require(not _compare_as_floats(given, candidates) and type(invert) is bool)
    keys, found = given.flatten(), zeros(given.size, bool)
    if len(candidates) <= _MOST_COMPARED:
        for candidate in candidates:
            found |= keys == candidate
    else:
        ordered = sort(candidates)
        found |= ordered[minimum(searchsorted(ordered, keys), len(ordered) - 1)] == keys
    return (found != invert).reshape(given.shape)


@primitive
def _holds(path: Path, a: Value, b: Value, /) -> Value:
    """Whether sums with `b` are of a kind that the array can hold."""
    own, other = array_of(path, a).dtype, strong_dtype(as_numpys(path, b))
    return number(np.result_type(own, other).kind in ("iu" if own.kind in "iu" else own.kind))


@replaces(np.ufunc.at)
def _at(ufunc: Any, a: Any, indices: Any, b: Any, /) -> None:
    """The operands are copied, since they may lie in the array."""
    amounts = array([b]) if isinstance(b, NUMBERS) else array(b)
    require(ufunc is np.add or ufunc is np.subtract)
    require(_holds(a, amounts) and a.size > 0)
    if type(indices) is tuple:
        require(len(indices) == 2 and a.ndim == 2 and amounts.ndim == 1)
        rows, columns = _indices(indices[0]), _indices(indices[1])
        require(len(rows) == len(columns) and len(amounts) in (1, len(rows)))
        for k in range(len(rows)):
            at = rows[k], columns[k]
            a[at] = ufunc(a[at], amounts[k if len(amounts) > 1 else 0])
        return
    rows = _indices(indices)
    require(amounts.ndim == a.ndim or isinstance(b, NUMBERS))
    require(len(amounts) in (1, len(rows)) and (a.ndim == 1 or len(rows) > 0))
    for k in range(len(rows)):
        a[rows[k]] = ufunc(a[rows[k]], amounts[k if len(amounts) > 1 else 0])


def _indices(given: Any) -> Any:
    places = array(given)
    require(places.ndim == 1 and _can_index(places))
    return places


@primitive
def _can_index(path: Path, a: Value, /) -> Value:
    dtype = array_of(path, a).dtype
    return number(dtype.kind != "b" and np.can_cast(dtype, np.int64))
