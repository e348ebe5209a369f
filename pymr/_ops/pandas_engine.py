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
from pymr._columns.pandas_series import arrow_texts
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
    is_numeric = isinstance(data.dtype, np.dtype) and data.dtype.kind in "biuf"
    is_time = data.dtype.kind == "M" and not hasattr(data.dtype, "pyarrow_dtype")
    if not (is_numeric or is_time or data.dtype == "str") or data.empty:
        items: list[Any] = []

        def note(item: Any) -> int:
            items.append(item)
            return len(items)  # a sparse column refuses a result that equals the one for its gaps

        visit(note)
        return _packed(visit, mapping.map(f, items))
    gaps = np.flatnonzero(data.isna()) if skip_na else ()
    parts = _mapped(f, data.dropna() if len(gaps) else data)
    array = None if len(gaps) else _as_array(parts)
    # Otherwise pandas infers a dtype that depends on the results' types, but not on their values.
    if array is not None and (is_numeric or _keeps_dtype(data, array)):
        return array
    return _packed(visit, joined(parts))


def _keeps_dtype(data: Any, array: Any) -> bool:
    first = array[0] if isinstance(array, np.ndarray) else ""
    return bool(data.iloc[:1].map(lambda _: first).dtype == array.dtype)


@recorded(input_at=1)
def _mapped(f: Callable[..., Any], items: Any) -> list[Part]:
    return mapping.mapped(checked_function(f), (items,), Options())


def _as_array(parts: list[Part]) -> Any:
    """What pandas would infer from the results, if that can be had without making them."""
    if all(isinstance(part, list) for part in parts):
        return None
    array = uniform_parts(parts)
    return arrow_texts(parts) if array is None else array if array.ndim == 1 else None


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
