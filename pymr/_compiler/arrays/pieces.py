"""An array with axes of one element added or dropped, cut into pieces, or with one put in."""

from itertools import pairwise
from operator import index
from typing import Any

from numpy import array, asarray, concatenate, ndarray

from pymr._compiler.arrays import views
from pymr._compiler.arrays.converting import from_any
from pymr._compiler.arrays.inspecting import NUMBERS
from pymr._compiler.arrays.naming import axis_of, numpy_rule, numpy_targets
from pymr._compiler.arrays.values import ArrayValue, is_one
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import primitive, replaces
from pymr._compiler.symbolic.values import NONE, UnsupportedError, Value, number
from pymr._compiler.types.protocols import require

_FIRST = number(0)


@primitive
def is_position(path: Path, value: Value, /) -> Value:
    return number(views.is_position(value))


@numpy_rule("squeeze", "ndarray.squeeze")
def _squeeze(path: Path, a: Value, /, axis: Value = NONE) -> Value:
    whole = from_any(path, a)
    if axis == NONE:
        return _squeezed(path, whole, [])
    at = axis_of(path, axis, whole.ndim)
    path.guard(path.emit("==", whole.sizes[at], 1))
    return _squeezed(path, whole, [_FIRST if k == at else views.WHOLE for k in range(whole.ndim)])


def _squeezed(path: Path, whole: ArrayValue, parts: list[Value]) -> Value:
    """`parts` index the first axes. Each other one that may have one element splits the path."""
    if len(parts) < whole.ndim:
        extent = whole.extents[len(parts)]
        if not isinstance(extent, int) and not extent.is_constant:
            path.either(
                path.emit("==", extent, 1),
                lambda case: case.give(_squeezed(case, whole, [*parts, _FIRST])),
            )
        return _squeezed(path, whole, [*parts, _FIRST if is_one(extent) else views.WHOLE])
    if all(part is _FIRST for part in parts):
        raise UnsupportedError("makes an array with no axes")
    return views.sliced(path, whole, parts) if any(part is _FIRST for part in parts) else whole


@replaces(*numpy_targets("atleast_1d"))
def _atleast_1d(a: Any, /) -> Any:
    return array([a]).reshape(1) if isinstance(a, NUMBERS) else asarray(a)


@replaces(*numpy_targets("atleast_2d"))
def _atleast_2d(a: Any, /) -> Any:
    if isinstance(a, NUMBERS):
        return array([a]).reshape(1, 1)
    given = asarray(a)
    return given[None] if given.ndim == 1 else given


@replaces(*numpy_targets("insert"))
def _insert(arr: Any, obj: Any, values: Any) -> Any:
    old = asarray(arr).ravel()
    new = asarray([values] if isinstance(values, NUMBERS) else values, old.dtype)
    require(is_position(obj))
    require(-len(old) <= obj <= len(old))
    return concatenate((old[:obj], new, old[obj:]))


@replaces(*numpy_targets("array_split"))
def _array_split(ary: Any, indices_or_sections: Any, axis: Any = 0) -> Any:
    require(type(ary) is ndarray and type(axis) is int)
    if axis in (0, -ary.ndim):
        return [ary[start:stop] for start, stop in _spans(len(ary), indices_or_sections)]
    require(ary.ndim > 1 and axis in (1, 1 - ary.ndim))
    return [ary[:, start:stop] for start, stop in _spans(ary.shape[1], indices_or_sections)]


def _spans(length: int, indices_or_sections: Any) -> Any:
    if is_position(indices_or_sections):
        count = int(indices_or_sections)
        require(count > 0)
        each, spare = divmod(length, count)
        return pairwise(k * each + min(k, spare) for k in range(count + 1))
    require(type(indices_or_sections) in (list, tuple, range, ndarray))
    return pairwise([0, *[index(cut) for cut in indices_or_sections], length])


@replaces(*numpy_targets("split"))
def _split(ary: Any, indices_or_sections: Any, axis: Any = 0) -> Any:
    if is_position(indices_or_sections):
        require(indices_or_sections > 0 and type(ary) is ndarray)
        require(ary.shape[axis] % int(indices_or_sections) == 0)
    return _array_split(ary, indices_or_sections, axis)
