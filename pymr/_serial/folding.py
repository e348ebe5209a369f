"""`reduce` and its keyed relatives, on the standard library alone."""

import functools
import math
import operator
import statistics
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, Unpack

import numpy as np

from pymr._base.errors import note_position
from pymr._columns.containers import present
from pymr._jobs.functions import NO_INITIAL, checked_function, pointer_op
from pymr._jobs.options import How, Options
from pymr._native.pointers import reduce_pointers
from pymr._reducing.groups import Groups, one_nan
from pymr._reducing.names import Named, is_named, keyed_op
from pymr._serial.mapping import rows_of


def _plain(values: list[Any]) -> list[Any]:
    return [v.item() if isinstance(v, np.generic) and v.dtype.kind in "biuf" else v for v in values]


def _sum(values: list[Any]) -> Any:
    values = _plain(values)
    kinds = set(map(type, values))
    if kinds <= {int, bool}:
        return sum(values)
    if not kinds <= {int, bool, float}:
        return functools.reduce(operator.add, values)
    try:
        return math.fsum(values) if kinds == {float} else float(sum(map(Fraction, values)))
    except (OverflowError, ValueError):
        return sum(values)


def _extreme(pick: Callable[[list[Any]], Any]) -> Callable[[list[Any]], Any]:
    return lambda values: next((v for v in values if v != v), pick(values))


def _spread(values: list[Any], ddof: int, is_root: bool) -> Any:
    values = _plain(values)
    if len(values) <= ddof:
        raise ValueError(f"a variance with ddof={ddof} needs more than {len(values)} items")
    if any(isinstance(value, float) and not math.isfinite(value) for value in values):
        return math.nan
    forms = [statistics.pvariance, statistics.variance, statistics.pstdev, statistics.stdev]
    spread = forms[2 * is_root + (ddof == 1)](values)
    if ddof not in (0, 1):
        spread = float(spread) * (len(values) / (len(values) - ddof)) ** (0.5 if is_root else 1)
    return float(spread) if isinstance(spread, int) else spread


_REDUCERS: dict[str, Callable[[list[Any]], Any]] = {
    "sum": _sum,
    "prod": lambda values: math.prod(_plain(values)),
    "min": _extreme(min),
    "max": _extreme(max),
    "any": any,
    "all": all,
    "count": len,
    "mean": lambda values: _sum(values) / len(values),
    "list": list,
}


def _by_name(named: Named, items: Iterable[Any], ddof: int = 0) -> Any:
    if named.can_stop_early and not named.is_tuple:
        return any(items) if named.names == ("any",) else all(items)
    values = list(items)
    answers = []
    for name in named.names:
        if not values and name in ("min", "max", "mean", "var", "std"):
            raise ValueError(f"there is no {name} of no items")
        is_spread = name in ("var", "std")
        answers.append(
            _spread(values, ddof, name == "std") if is_spread else _REDUCERS[name](values)
        )
    return tuple(answers) if named.is_tuple else answers[0]


def reduce(
    op: Any,
    xs: Iterable[Any],
    initial: Any = NO_INITIAL,
    *,
    map: Callable[[Any], Any] | None = None,
    where: Callable[[Any], object] | None = None,
    associative: bool = False,
    ddof: int = 0,
    **how: Unpack[How],
) -> Any:
    """`pymr.reduce` as a plain loop.

    >>> import pymr
    >>> pymr.serial.reduce("sum", range(5))
    10
    """
    Options(**how)
    before = [] if initial is NO_INITIAL else [initial]
    if (function := pointer_op(op, xs, before)) and map is None and where is None:
        return reduce_pointers(function, xs, before, None)
    if is_named(op) and map is None and where is None:
        xs = present(xs, Named(op).names)
    items = (x for (x,) in rows_of(xs))
    if where is not None:
        test = checked_function(where, "where")
        items = (x for x in items if test(x))
    if map is not None:
        f = checked_function(map, "map")
        items = (f(x) for x in items)
    if not is_named(op):
        return functools.reduce(op, items, *before)
    named = Named(op)
    if before:
        named.check_takes_initial()
    return _by_name(named, (x for part in (before, items) for x in part), ddof)


def _grouped(op: Any, pairs_of_each: Iterable[Callable[[], Any]]) -> Groups:
    lists: dict[Any, list[Any]] = {}
    for position, pairs in enumerate(pairs_of_each):
        try:
            for key, value in _checked_pairs(pairs()):
                lists.setdefault(one_nan(key), []).append(value)
        except Exception as error:
            note_position(error, position)
            raise
    if not isinstance(op, Named):
        return Groups.from_dict({key: functools.reduce(op, each) for key, each in lists.items()})
    answers = {key: _by_name(op, each) for key, each in lists.items()}
    return Groups.from_dict(answers, len(op.names) if op.is_tuple else None)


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
    op = keyed_op(op, has_values=values is not None)
    rows = rows_of(keys) if values is None else rows_of(keys, values)
    pairs: Iterable[Callable[[], Any]]
    pairs = (functools.partial(list, [(row[0], row[-1])]) for row in rows)
    if not isinstance(op, Named) or not hasattr(type(values), "_present"):
        return _grouped(op, pairs)
    lists = _grouped(Named("list", by_key=True), pairs)
    answers = {key: _of_present_cells(op, cells) for key, cells in lists.items()}
    return Groups.from_dict(answers, len(op.names) if op.is_tuple else None)


def _of_present_cells(named: Named, cells: list[Any]) -> Any:
    if values := [cell for cell in cells if cell is not None]:
        return _by_name(named, values)
    answers = tuple({"count": 0, "list": []}.get(name) for name in named.names)
    return answers if named.is_tuple else answers[0]


def map_reduce(
    mapper: Callable[[Any], Iterable[tuple[Any, Any]]],
    op: Any,
    xs: Iterable[Any],
    *,
    associative: bool = False,
    **how: Unpack[How],
) -> Groups:
    """`pymr.map_reduce` as a loop over a dict.

    >>> import pymr
    >>> dict(pymr.serial.map_reduce(lambda n: [(n % 2, n)], "sum", range(5)))
    {0: 6, 1: 4}
    """
    Options(**how)
    f, op = checked_function(mapper, "mapper"), keyed_op(op, has_values=True)
    return _grouped(op, (functools.partial(f, x) for (x,) in rows_of(xs)))
