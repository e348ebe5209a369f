"""The hook behind `series.map(f, engine=pymr)` and `frame.apply(f, engine=pymr)`.

pandas decides what `f` is given and how its results are packed. So it makes two cheap passes,
one to list the items and one to take the results, and `f` runs in parallel between them.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from pymr._base.runs import recorded
from pymr._columns.packing import Part, joined, uniform_parts
from pymr._jobs.functions import checked_function
from pymr._jobs.options import Options
from pymr._ops import mapping


def map(
    data: Any,
    func: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    decorator: object,
    skip_na: bool,
) -> Any:
    f = _bound(func, args, kwargs)
    visit = partial(data.map, na_action="ignore" if skip_na else None)
    is_plain = isinstance(data.dtype, np.dtype) and data.dtype.kind in "biuf"
    if is_plain and not (skip_na and data.hasnans):
        parts = _numbers_mapped(f, data)
        array = uniform_parts(parts)
        is_ready = array is not None and array.ndim == 1
        return array if is_ready else _packed(visit, joined(parts))
    items: list[Any] = []

    def note(item: Any) -> int:
        items.append(item)
        return len(items)  # a sparse column refuses a result that equals the one for its gaps

    visit(note)
    return _packed(visit, mapping.map(f, items))


@recorded(input_at=1)
def _numbers_mapped(f: Callable[..., Any], data: Any) -> list[Part]:
    return mapping.mapped(checked_function(f), (data,), Options())


def apply(
    data: Any,
    func: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    decorator: object,
    axis: int | str,
) -> Any:
    direction = int(axis in (1, "columns"))
    if isinstance(data, np.ndarray):
        visit = partial(_apply_raw, direction, data)
    else:
        visit = partial(data.apply, axis=direction)
    items: list[Any] = []
    # pandas hands out one Series again and again, with new contents.
    visit(lambda item: items.append(item.copy()))
    return _packed(visit, mapping.map(_bound(func, args, kwargs), items))


def _apply_raw(axis: int, array: Any, f: Callable[[Any], Any]) -> Any:
    def keep_whole(item: Any) -> Any:
        # As in pandas: NumPy would cut every string to the length of the first.
        result = f(item)
        return np.array(result, object) if isinstance(result, str) else result

    return np.apply_along_axis(keep_whole, axis, array)


def _bound(f: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if args:
        return lambda item: f(item, *args, **kwargs)
    return partial(f, **kwargs) if kwargs else f


def _packed(visit: Callable[..., Any], results: Iterable[Any]) -> Any:
    remaining = iter(results)
    return visit(lambda _: next(remaining))
