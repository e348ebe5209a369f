"""The hook behind `series.map(f, engine=pymr)` and `frame.apply(f, engine=pymr)`.

pandas decides what `f` is given and how its results are packed. So it makes two cheap passes,
one to list the items and one to take the results, and `f` runs in parallel between them.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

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
        results = mapping.map(f, data)
        return _packed(visit, results) if results.dtype == object else results
    items: list[Any] = []
    visit(items.append)
    return _packed(visit, mapping.map(f, items))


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
        visit = partial(np.apply_along_axis, axis=direction, arr=data)
    else:
        visit = partial(data.apply, axis=direction)
    items: list[Any] = []
    # pandas hands out one Series again and again, with new contents.
    visit(lambda item: items.append(item.copy()))
    return _packed(visit, mapping.map(_bound(func, args, kwargs), items))


def _bound(f: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if args:
        return lambda item: f(item, *args, **kwargs)
    return partial(f, **kwargs) if kwargs else f


def _packed(visit: Callable[..., Any], results: Iterable[Any]) -> Any:
    remaining = iter(results)
    return visit(lambda _: next(remaining))
