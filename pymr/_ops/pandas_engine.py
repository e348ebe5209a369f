"""The hook behind `series.map(f, engine=pymr)` and `frame.apply(f, engine=pymr)`.

Numbers, text, times and rows are read from their columns. For anything else pandas makes two cheap
passes, one to list the items and one to take the results, and `f` runs in parallel between them.
"""

import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from pymr._base.runs import recorded
from pymr._columns.packing import Part, joined, uniform_parts
from pymr._columns.pandas_rows import FrameRows
from pymr._columns.pandas_series import texts_or_times
from pymr._columns.rows import RowColumn
from pymr._jobs.functions import checked_function
from pymr._jobs.history import composed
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
    if data.empty or not _is_read_directly(data.dtype):
        items: list[Any] = []

        def note(item: Any) -> int:
            items.append(item)
            return len(items)  # a sparse column refuses a result that equals the one for its gaps

        visit(note)
        return _packed(visit, mapping.map(f, items))
    is_skipped = np.asarray(data.isna()) if skip_na and data.hasnans else None
    parts = _mapped(f, data if is_skipped is None else data[~is_skipped])
    array = _as_array(parts)
    is_numeric = array is not None and {data.dtype.kind, array.dtype.kind} <= set("biuf")
    if array is not None and not (is_numeric and is_skipped is None):
        array = _as_map_packs(array, data, is_skipped)
    return _packed(visit, joined(parts)) if array is None else array


def _is_read_directly(dtype: Any) -> bool:
    """Whether `pymr.map` gives the items that `Series.map` does."""
    pandas = sys.modules["pandas"]
    if isinstance(dtype, np.dtype):
        return dtype.kind in "biufMO"
    return isinstance(dtype, pandas.StringDtype | pandas.DatetimeTZDtype)


def _as_map_packs(array: Any, data: Any, is_skipped: Any) -> Any:
    """The results with their gaps, if pandas gives the same dtype to one value of each type."""
    pandas, is_none = sys.modules["pandas"], np.zeros(1, bool)
    if array.dtype.kind == "c":
        return None
    if array.dtype.kind in "OM":
        is_none = pandas.isna(array)
    first = array[is_none.argmin()]
    results = [first.item() if array.dtype.kind == "M" else first, *[None] * int(is_none.any())]
    places = [0] * len(results)
    if is_skipped is not None:
        # pandas keeps apart the ways in which objects are missing, and may not round an integer.
        is_large = array.dtype.kind in "iu" and np.abs(array.astype(float)).max() >= 2**53
        if data.dtype.name == "object" or is_large:
            return None
        places = [is_skipped.argmin()] * len(results) + [is_skipped.argmax()]
        sources = np.where(is_skipped, -1, np.cumsum(~is_skipped) - 1)
        array = pandas.api.extensions.take(array, sources, allow_fill=True)
    visit = partial(data.iloc[places].map, na_action=None if is_skipped is None else "ignore")
    dtype = _packed(visit, results).dtype
    if dtype.type is array.dtype.type is str:
        return array.astype(dtype)
    return array if dtype == array.dtype and dtype.name != "object" else None


@recorded(input_at=1)
def _mapped(f: Callable[..., Any], items: Any) -> list[Part]:
    return [each.results for each in mapping.mapped(checked_function(f), (items,), Options())]


def _as_array(parts: list[Part]) -> Any:
    """What pandas would infer from the results, if that can be had without making them."""
    if all(isinstance(part, list) for part in parts):
        return None
    array = uniform_parts(parts)
    if array is None:
        return texts_or_times(parts)
    return array if array.ndim == 1 else None


def apply(
    data: Any,
    func: Any,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    decorator: object,
    axis: int | str,
) -> Any:
    direction = int(axis in (1, "columns"))
    if isinstance(data, np.ndarray):
        visit = partial(_apply_raw, direction, data)
    elif not callable(func) or isinstance(func, np.ufunc):
        return data.apply(func, axis=direction, args=args, **kwargs)
    elif direction:
        return _apply_to_rows(data, _bound(func, args, kwargs)).__finalize__(data, method="apply")
    else:
        visit = partial(data.apply, axis=direction)
    items: list[Any] = []
    visit(lambda item: items.append(item.copy()))
    return _packed(visit, mapping.map(_bound(func, args, kwargs), items))


def _apply_to_rows(frame: Any, f: Callable[..., Any]) -> Any:
    index = frame.index
    parts = _mapped(f, RowColumn(FrameRows(frame), range(len(frame))))
    if (array := _as_array(parts)) is not None:
        return frame._constructor_sliced(array, index=index, copy=False)
    results = joined(parts)
    if not isinstance(results[0], sys.modules["pandas"].Series):
        return frame._constructor_sliced(results, index=index)
    return frame._constructor(dict(enumerate(results))).T.set_axis(index).infer_objects()


def _apply_raw(axis: int, array: Any, f: Callable[[Any], Any]) -> Any:
    def keep_whole(item: Any) -> Any:
        # As in pandas: NumPy would cut every string to the length of the first.
        result = f(item)
        return np.array(result, object) if isinstance(result, str) else result

    return np.apply_along_axis(keep_whole, axis, array)


def _bound(f: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if args:
        return composed(lambda item: f(item, *args, **kwargs), f)
    return partial(f, **kwargs) if kwargs else f


def _packed(visit: Callable[..., Any], results: Iterable[Any]) -> Any:
    # Each item is passed as the default, which is never needed.
    return visit(partial(next, iter(results)))
