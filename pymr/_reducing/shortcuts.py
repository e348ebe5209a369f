"""A fold's answer without a fold's cost, for short inputs and where a built-in is quickest."""

import contextlib
import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from typing import Any

import numpy as np

from pymr._base import runs
from pymr._base.errors import note_position
from pymr._columns.containers import container_of, few_items
from pymr._columns.keys import may_be_nan, one_nan
from pymr._native._lists import Paced, pair_filer, types_of
from pymr._reducing.reducers import REDUCERS, Reducer, Reducers

_PICKS = {"min": min, "max": max}
_STRINGS_AT_ONCE = 4096
_FEW_ROWS = 128
_COUNTED_AT_ONCE = 1 << 16


def of_list(reducer: Reducer, values: Any) -> Any:
    """For values that are not empty. None if it takes a summary."""
    shortcut = reducer.shortcuts.get(type(values[0]))
    if shortcut and (len(values) == 1 or len(types_of(values)) == 1):
        try:
            return shortcut(values)
        except (OverflowError, ValueError):
            pass
    return None


def of_container(op: Any, xs: Any) -> Any:
    """The same for any input."""
    if not isinstance(op, str):
        return None
    is_array = type(xs) is np.ndarray and xs.ndim == 1
    if op in _PICKS and (container := container_of(xs)) and not container.marks_missing and len(xs):
        if (view := container.view()) is not None and view.dtype.kind in "mM":
            # NumPy's argmin and argmax give the first NaT.
            return container.item(int(getattr(view, f"arg{op}")()))
        if is_array and xs.dtype.kind == "U":
            pick, size = _PICKS[op], _STRINGS_AT_ONCE
            return np.str_(pick(pick(xs[i : i + size].tolist()) for i in range(0, len(xs), size)))
    if op not in REDUCERS:
        return None
    if items := few_items(xs):
        return of_list(REDUCERS[op], items)
    return _of_long_list(op, xs) if type(xs) in (list, tuple) and xs else None


def _of_long_list(name: str, xs: Any) -> Any:
    kind = type(xs[0])
    if (name, kind) not in (("sum", int), ("min", str), ("max", str)):
        return of_list(REDUCERS[name], xs) if kind in (datetime, date) else None
    # An item that needs more care changes the answer's type, or raises.
    if type(xs[-1]) is kind:
        with contextlib.suppress(TypeError, OverflowError), np.errstate(all="ignore"):
            answer = REDUCERS[name].shortcuts[kind](xs)
            return answer if type(answer) is kind else None
    return None


def by_key(op: Any, inputs: Sequence[Any], is_for_the_core: bool) -> tuple[Any, list[Any]] | None:
    """The distinct keys and a column of answers, from one dict that is never merged."""
    if not isinstance(op, Reducers) or op.is_tuple:
        return None
    keys, reducer = _few_plain(inputs[0]), op.records[0]
    if len(inputs) == 1:
        is_a_run = type(inputs[0]) in (list, tuple) or isinstance(inputs[0], Iterator)
        keys = keys or (inputs[0] if is_a_run and not is_for_the_core else None)
        found = None if keys is None else _counted(keys)
        if answers := list(found.values()) if found else []:
            runs.current().count(sum(answers))
    else:
        values = keys and reducer.shortcuts and _few_plain(inputs[1])
        is_quick = keys and values and len(keys) == len(values) <= _FEW_ROWS
        found = _filed(keys, values) if is_quick else None
        answers = [of_list(reducer, each) for each in found.values()] if found else []
    if found is None or None in answers:
        return None
    dtype = getattr(inputs[0], "dtype", None)
    is_typed = isinstance(dtype, np.dtype) and dtype.kind != "O"
    return np.fromiter(found, dtype, len(found)) if is_typed else list(found), [answers]


def _few_plain(xs: Any) -> list[Any] | None:
    dtype = getattr(xs, "dtype", None)
    is_plain = isinstance(dtype, np.dtype) and dtype.kind in "iufO" and dtype.isnative
    return few_items(xs) if is_plain or dtype is None else None


def _filed(keys: Any, values: Any) -> dict[Any, Any]:
    found: dict[Any, Any] = {}
    try:
        pair_filer(found, one_nan, "a")(zip(keys, values, strict=False))
    except Exception as error:
        note_position(error, sum(map(len, found.values())))
        raise
    return found


def _counted(keys: Iterable[Any]) -> dict[Any, int]:
    """In batches, so that NaNs, which are each a key of their own, do not pile up."""
    found: Counter[Any] = Counter()
    unread, position, has_ended = iter(keys), 0, False
    while not has_ended:
        batch, known = Paced(unread, _COUNTED_AT_ONCE, math.inf, 0.0), len(found)
        try:
            found.update(batch)
        except Exception as error:
            note_position(error, position + batch.taken - 1)
            raise
        if (failure := batch.take_error()) is not None:
            raise failure
        position, has_ended = position + batch.taken, batch.has_ended
        if may_be_nan(itertools.islice(reversed(found), len(found) - known)):
            for key, count in reversed([found.popitem() for _ in range(len(found) - known)]):
                found[one_nan(key)] += count
    return found
