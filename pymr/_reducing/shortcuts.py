"""What a summary would answer for items of one type, without its cost."""

import contextlib
import functools
import math
import operator
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import numpy as np

from pymr._columns.containers import few_items, is_series
from pymr._reducing.summary import extreme

_SHORTCUTS: dict[tuple[str, type], Callable[[Any], Any]] = {
    ("sum", int): sum,
    ("sum", float): math.fsum,
    ("mean", int): lambda values: sum(values) / len(values),
    ("mean", float): lambda values: math.fsum(values) / len(values),
    ("sum", Decimal): functools.partial(functools.reduce, operator.add),
    **{("min", kind): min for kind in (int, str, tuple, datetime, date)},
    **{("max", kind): max for kind in (int, str, tuple, datetime, date)},
    ("min", float): functools.partial(extreme, min),
    ("max", float): functools.partial(extreme, max),
}
_PICKS = {"min": min, "max": max}
_STRINGS_AT_ONCE = 4096


def of_list(name: str, values: Any) -> Any:
    """For values that are not empty. None if it takes a summary."""
    shortcut = _SHORTCUTS.get((name, type(values[0])))
    if shortcut and (len(values) == 1 or len(set(map(type, values))) == 1):
        try:
            return shortcut(values)
        except (OverflowError, ValueError):
            pass
    return None


def of_container(name: str, xs: Any) -> Any:
    """The same for any input, where a built-in or the container's own method is quickest."""
    is_array = type(xs) is np.ndarray and xs.ndim == 1
    if name in _PICKS and (is_array or is_series(xs)) and len(xs):
        if xs.dtype.kind in "mM" and isinstance(xs.dtype, np.dtype):
            return getattr(xs, name)() if is_array else getattr(xs.array, name)(skipna=False)
        if is_array and xs.dtype.kind == "U":
            pick, size = _PICKS[name], _STRINGS_AT_ONCE
            return np.str_(pick(pick(xs[i : i + size].tolist()) for i in range(0, len(xs), size)))
    if items := few_items(xs):
        return of_list(name, items)
    return _of_long_list(name, xs) if type(xs) in (list, tuple) and xs else None


def _of_long_list(name: str, xs: Any) -> Any:
    kind = type(xs[0])
    if (name, kind) not in (("sum", int), ("min", str), ("max", str)):
        return of_list(name, xs) if kind in (datetime, date) else None
    # An item that needs more care changes the answer's type, or raises.
    if type(xs[-1]) is kind:
        with contextlib.suppress(TypeError, OverflowError), np.errstate(all="ignore"):
            answer = _SHORTCUTS[name, kind](xs)
            return answer if type(answer) is kind else None
    return None
