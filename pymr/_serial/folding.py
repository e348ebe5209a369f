"""`reduce` and its keyed relatives, on the standard library alone."""

import functools
import math
import operator
import re
import statistics
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, Unpack

import numpy as np

from pymr._base.errors import note_position
from pymr._columns.keys import one_nan
from pymr._columns.missing import split_missing
from pymr._io.dataset import Dataset, Use
from pymr._io.opening import marks_missing
from pymr._jobs.failures import STRICT, RaiseOrSkip, checked_policy
from pymr._jobs.functions import NO_INITIAL, checked_function, pointer_op
from pymr._jobs.options import How, Options
from pymr._native.pointers import reduce_pointers
from pymr._reducing.groups import Groups
from pymr._serial.calling import Caller
from pymr._serial.mapping import rows_of


def _plain(values: list[Any]) -> list[Any]:
    return [v.item() if isinstance(v, np.generic) and v.dtype.kind in "biuf" else v for v in values]


def _rounded(number: Fraction) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def _sum(values: list[Any]) -> Any:
    kinds = set(map(type, values))
    if kinds <= {int, bool}:
        return sum(values)
    if not kinds <= {int, bool, float}:
        return functools.reduce(operator.add, values)
    if special := [v for v in values if type(v) is float and not math.isfinite(v)]:
        return sum(special)
    if kinds == {float} and max(map(abs, values)) < 1e290:
        return math.fsum(values)
    return _rounded(sum(map(Fraction, values), Fraction()))


def _mean(values: list[Any]) -> Any:
    total = _sum(values)
    if type(total) is float and math.isinf(total) and math.inf not in map(abs, values):
        return _rounded(sum(map(Fraction, values), Fraction()) / len(values))
    return total / len(values)


def _extreme(pick: Callable[[list[Any]], Any]) -> Callable[[list[Any]], Any]:
    return lambda values: next((v for v in values if v != v), pick(values))


def _spread(values: list[Any], ddof: int = 0, is_root: bool = False) -> Any:
    if len(values) <= ddof:
        raise ValueError(f"a variance with ddof={ddof} needs more than {len(values)} items")
    if any(isinstance(value, float) and not math.isfinite(value) for value in values):
        return math.nan
    forms = [statistics.pvariance, statistics.variance, statistics.pstdev, statistics.stdev]
    try:
        spread = forms[2 * is_root + (ddof == 1)](values)
    except OverflowError:
        return math.inf
    if ddof not in (0, 1):
        spread = float(spread) * (len(values) / (len(values) - ddof)) ** (0.5 if is_root else 1)
    return float(spread) if isinstance(spread, int) else spread


def _percentile(values: list[Any], percentage: float, is_median: bool = False) -> float:
    if any(value != value for value in values):
        return math.nan
    lower, weight = divmod((len(values) - 1) * (percentage / 100), 1)
    pair = [*sorted(values), max(values)][int(lower) : int(lower) + 2]
    below, above = pair[0], pair[not is_median or weight > 0]
    if not all(type(v) is float or (abs(v) < 2**53 and float(v) == v) for v in (below, above)):
        return float(Fraction(below) + (Fraction(above) - Fraction(below)) * Fraction(weight))
    if is_median:
        return _mean([float(below), float(above)])  # type: ignore[no-any-return]
    below, above = float(below), float(above)
    with np.errstate(all="ignore"):
        found = np.quantile([below, above], weight) if weight else below + (above - below) * 0.0
    return float(found) + 0.0


_REDUCERS: dict[str, Callable[[list[Any]], Any]] = {
    "sum": _sum,
    "prod": math.prod,
    "min": _extreme(min),
    "max": _extreme(max),
    "any": any,
    "all": all,
    "count": len,
    "nunique": lambda values: len(set(map(one_nan, values))),
    "mean": _mean,
    "var": _spread,
    "std": functools.partial(_spread, is_root=True),
    "median": functools.partial(_percentile, percentage=50, is_median=True),
    "list": list,
}
# A table's other columns are read as numbers.
_TABLE_USES = {"count": Use.PRESENCE, "nunique": Use.LABEL}
_TABLE_USES |= dict.fromkeys(("min", "max", "any", "all", "list"), Use.VALUE)
_GAP = object()
_TAKE_INITIAL = ("sum", "prod", "min", "max", "any", "all")
_TAKE_NO_ITEMS = ("sum", "prod", "any", "all", "count", "nunique")


def _with_gaps(xs: Any, names: list[str]) -> Iterable[Any]:
    """The items, with `_GAP` for those that named reducers skip."""
    if isinstance(xs, Dataset) and xs.marks_missing:
        use = max(_TABLE_USES.get(name, Use.NUMBER) for name in names)
        cells = list(xs.items(use))
        widen: Any = float if xs.widens and float in map(type, cells) else lambda cell: cell
        return (_GAP if cell is None else widen(cell) for cell in cells)
    items, (_, present) = (x for (x,) in rows_of(xs)), split_missing(xs)
    return (
        items
        if present is None
        else (x if p else _GAP for x, p in zip(items, present, strict=True))
    )


def _names(op: Any, by_key: bool = True) -> list[str]:
    """There are none for a function."""
    if not isinstance(op, str | tuple | list):
        return []
    for name in (names := [op] if isinstance(op, str) else list(op) or [op]):
        found = isinstance(name, str) and re.fullmatch(r"p([0-9]{1,3}(\.[0-9]+)?)", name)
        is_known = isinstance(name, str) and name in _REDUCERS and (by_key or name != "list")
        if not (is_known or (found and float(found[1]) <= 100)):
            raise ValueError(f"unknown reducer {name!r}: the names are {', '.join(_REDUCERS)}")
    return names


def _answer(name: str, values: list[Any], ddof: int = 0) -> Any:
    if not values and name not in _TAKE_NO_ITEMS:
        raise ValueError(f"there is no {name} of no items")
    values = values if name == "list" else _plain(values)
    if name not in _REDUCERS:
        return _percentile(values, float(name[1:]))
    return (
        _spread(values, ddof, name == "std") if name in ("var", "std") else _REDUCERS[name](values)
    )


def _values(items: Any, f: Any, test: Any) -> Any:
    if test is not None:
        items = (x for x in items if test(x))
    return items if f is None else (f(x) for x in items)


def reduce(
    op: Any,
    xs: Iterable[Any],
    initial: Any = NO_INITIAL,
    *,
    map: Callable[[Any], Any] | None = None,
    where: Callable[[Any], object] | None = None,
    associative: bool = False,
    ddof: int = 0,
    on_error: RaiseOrSkip = "raise",
    timeout: float | None = None,
    retries: int = 0,
    seed: int | None = None,
    **how: Unpack[How],
) -> Any:
    """`pymr.reduce` as a plain loop.

    >>> import pymr
    >>> pymr.serial.reduce("sum", range(5))
    10
    """
    policy = checked_policy(on_error, timeout, retries, Options(**how), can_return=False)
    before = [] if initial is NO_INITIAL else [initial]
    if (function := pointer_op(op, xs, before)) and map is None and where is None:
        return reduce_pointers(function, xs, before, None)
    names = _names(op, by_key=False)
    items = (x for (x,) in rows_of(xs))
    if names and map is None and where is None:
        items = (x for x in _with_gaps(xs, names) if x is not _GAP)
    test = None if where is None else checked_function(where, "where")
    f = None if map is None else checked_function(map, "map")
    if seed is not None or policy != STRICT:
        drawing = f if test is None else (f, test)
        call = Caller(lambda x: list(_values([x], f, test)), policy, seed, drawing)
        items = (value for values in call.each((x,) for x in items) for value in values)
    else:
        items = _values(items, f, test)
    if not names:
        return functools.reduce(op, items, *before)
    if before and (refusing := [name for name in names if name not in _TAKE_INITIAL]):
        raise TypeError(f"{refusing[0]!r} takes no initial value")
    if op in ("any", "all"):
        return (any if op == "any" else all)(x for part in (before, items) for x in part)
    values = list(before)
    # Both are settled by one true item and one false.
    truths = {bool(x) for x in before} if {"any", "all"}.issuperset(names) else None
    for item in items:
        values.append(item)
        if truths is not None and len(truths := truths | {bool(item)}) == 2:
            break
    answers = tuple(_answer(name, values, ddof) for name in names)
    return answers[0] if isinstance(op, str) else answers


def _grouped(op: Any, pairs_of_each: Iterable[Callable[[], Any]]) -> Groups:
    names = _names(op)
    lists: dict[Any, list[Any]] = {}
    for position, pairs in enumerate(pairs_of_each):
        try:
            for key, value in _checked_pairs(pairs()):
                values = lists.setdefault(one_nan(key), [])
                values += [] if value is _GAP else [value]
        except Exception as error:
            note_position(error, position)
            raise
    if not names:
        return Groups.from_dict({key: functools.reduce(op, each) for key, each in lists.items()})
    columns = tuple(
        [
            _answer(name, values) if values else {"count": 0, "nunique": 0, "list": []}.get(name)
            for values in lists.values()
        ]
        for name in names
    )
    return Groups(list(lists), columns[0] if isinstance(op, str) else columns, ((), tuple(names)))


def _checked_pairs(pairs: Any) -> Iterable[Any]:
    if pairs is None:
        raise TypeError("the mapper must yield (key, value) pairs, but returned None")
    for pair in pairs.items() if isinstance(pairs, dict) else pairs:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise TypeError(f"the mapper must yield (key, value) pairs, not {pair!r:.80}")
        yield pair


def reduce_by_key(
    op: Any,
    keys: Iterable[Any],
    values: Iterable[Any] | None = None,
    *,
    associative: bool = False,
    **how: Unpack[How],
) -> Groups:
    """`pymr.reduce_by_key` as a loop over a dict.

    >>> import pymr
    >>> dict(pymr.serial.reduce_by_key("max", "aba", [1, 2, 3]))
    {'a': 3, 'b': 2}
    """
    Options(**how)
    if values is None and set(_names(op)) != {"count"}:
        raise TypeError(f'only "count" works on keys alone: {op!r} needs values')
    keys = keys.items(Use.KEY) if isinstance(keys, Dataset) else keys
    if (names := _names(op)) and marks_missing(values):
        values = list(_with_gaps(values, names))
    rows = rows_of(keys) if values is None else rows_of(keys, values)
    pairs: Any = (functools.partial(list, [(row[0], row[-1])]) for row in rows)
    return _grouped(op, pairs)


def map_reduce(
    mapper: Callable[[Any], Iterable[tuple[Any, Any]]],
    op: Any,
    xs: Iterable[Any],
    *,
    associative: bool = False,
    on_error: RaiseOrSkip = "raise",
    timeout: float | None = None,
    retries: int = 0,
    seed: int | None = None,
    **how: Unpack[How],
) -> Groups:
    """`pymr.map_reduce` as a loop over a dict.

    >>> import pymr
    >>> dict(pymr.serial.map_reduce(lambda n: [(n % 2, n)], "sum", range(5)))
    {0: 6, 1: 4}
    """
    policy = checked_policy(on_error, timeout, retries, Options(**how), can_return=False)
    f = checked_function(mapper, "mapper")
    if seed is None and policy == STRICT:
        return _grouped(op, (functools.partial(f, x) for (x,) in rows_of(xs)))

    def pairs_of(item: Any) -> list[Any]:
        pairs = list(_checked_pairs(f(item)))
        # A key that cannot be hashed is its item's fault.
        dict(pairs)
        return pairs

    return _grouped(
        op, (pairs.copy for pairs in Caller(pairs_of, policy, seed, f).each(rows_of(xs)))
    )
