"""Results that are all dates, or all naive datetimes, as an array that has NaT for None."""

import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._columns.packing import Part
from pymr._native._lists import types_of

UNITS: dict[type, str] = {datetime.date: "M8[D]", datetime.datetime: "M8[us]"}


def time_results(parts: list[Part], kind: type) -> NDArray[Any] | None:
    """None also where most are objects already, which the library reads more quickly itself."""
    if 2 * sum(len(part) for part in parts if hasattr(part, "times")) <= sum(map(len, parts)):
        return None
    arrays = []
    for part in parts:
        array = part.times(kind) if hasattr(part, "times") else times_of(part, kind)
        if array is None:
            return None
        arrays.append(array)
    whole = np.concatenate(arrays)
    return None if np.isnat(whole).all() else whole


def times_of(part: Any, kind: type) -> NDArray[Any] | None:
    if not (isinstance(part, list) and types_of(part) <= {kind, type(None)}):
        return None
    is_plain = kind is datetime.date or not any(t and (t.tzinfo or t.fold) for t in part)
    return np.array(part, UNITS[kind]) if is_plain else None
