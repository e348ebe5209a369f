"""Reduces the values of each key."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Unpack

import numpy as np

from pymr._base import runs
from pymr._base.runs import recorded
from pymr._columns.access import pick
from pymr._columns.containers import few_items, ready_column
from pymr._io.opening import opener
from pymr._jobs.functions import checked_function
from pymr._jobs.options import How, Options
from pymr._ops import grouping
from pymr._reducing.folds import fold_segments
from pymr._reducing.groups import Groups
from pymr._reducing.names import Named, keyed_op
from pymr._reducing.tallies import MapperJob, PairsJob, Tally
from pymr._reducing.totals import tallied


@recorded(input_at=1)
def reduce_by_key(
    op: Any,
    keys: Iterable[Any],
    values: Iterable[Any] | None = None,
    *,
    associative: bool = False,
    **how: Unpack[How],
) -> Groups:
    """Reduce the values that share a key. Only "count" needs no values.

    >>> import pymr
    >>> dict(pymr.reduce_by_key("sum", ["a", "b", "a"], [1, 2, 3]))
    {'a': 4, 'b': 2}
    >>> pymr.reduce_by_key("count", "mississippi").most_common(2)
    [('i', 4), ('s', 4)]

    `op` is as for `reduce`, or "list". See also `map_reduce`.
    """
    options, op = Options(**how), keyed_op(op, has_values=values is not None)
    if isinstance(op, Named) and hasattr(type(keys), "_reduce_by_key"):
        offered: Groups | None = keys._reduce_by_key(op, values, options)  # type: ignore[attr-defined]
        if offered is not None:
            return offered
    tally = Tally(op, associative)
    is_direct = options.is_local and not options.progress
    is_direct_count = is_direct and tally.only_counts and values is None
    if is_direct_count and (groups := _few_counts(keys, tally)):
        return groups
    iterables = (keys,) if values is None else (keys, values)
    # The core's variance rounds differently, and the engine must not change a bit.
    has_variance = isinstance(op, Named) and not {"var", "std"}.isdisjoint(op.names)
    if (has_variance or is_direct) and _are_equal_columns(iterables):
        groups = _in_the_core(op, keys, values, options)
        if groups is not None:
            return groups
    if is_direct_count and (type(keys) in (list, tuple) or isinstance(keys, Iterator)):
        counts = tally.counted(keys)
        runs.current().count(sum(counts.values()))
        return Groups.from_dict(counts)
    return _tallied(PairsJob(tally), tally, iterables, options)


@recorded(input_at=2)
def map_reduce(
    mapper: Callable[[Any], Iterable[tuple[Any, Any]]],
    op: Any,
    xs: Iterable[Any],
    *,
    associative: bool = False,
    **how: Unpack[How],
) -> Groups:
    """Reduce, by key, the (key, value) pairs that `mapper` yields for each item.

    >>> import pymr
    >>> def letters(word):
    ...     for letter in word:
    ...         yield letter, 1
    >>> dict(pymr.map_reduce(letters, "sum", ["to", "too"]))
    {'t': 2, 'o': 3}

    See also `reduce_by_key`.
    """
    options, tally = Options(**how), Tally(keyed_op(op, has_values=True), associative)
    return _tallied(MapperJob(checked_function(mapper, "mapper"), tally), tally, (xs,), options)


def _few_counts(keys: Any, tally: Tally) -> Groups | None:
    dtype = getattr(keys, "dtype", None)
    is_typed = isinstance(dtype, np.dtype) and dtype.kind in "iuf" and dtype.isnative
    holds_objects = dtype is None or getattr(dtype, "kind", None) == "O"
    if not (is_typed or holds_objects) or not (items := few_items(keys)):
        return None
    counts = tally.counted(items)
    if holds_objects:
        return Groups.from_dict(counts)
    return Groups.from_columns(np.fromiter(counts, dtype, len(counts)), list(counts.values()))


def _are_equal_columns(iterables: tuple[Any, ...]) -> bool:
    is_column = (isinstance(xs, list | tuple | range) or hasattr(xs, "dtype") for xs in iterables)
    return all(is_column) and len(set(map(len, iterables))) == 1


def _in_the_core(op: Any, keys: Any, values: Any, options: Options) -> Groups | None:
    if isinstance(op, Named):
        return grouping.reduce_groups(op.names, op.is_tuple, keys, values, options.threads)
    column = ready_column(values)
    rows = None if column is None else grouping.group_rows(keys, options.threads)
    if column is None or rows is None:
        return None
    unique, offsets, order = rows
    items: Any = pick(column, order)
    if (
        isinstance(items, np.ndarray)
        and items.dtype.kind not in "biu"
        and items.dtype.char not in "efd"
    ):
        items = items.tolist()
    return Groups.from_columns(unique, fold_segments(op, items, offsets, options))


def _tallied(job: MapperJob, tally: Tally, iterables: tuple[Any, ...], options: Options) -> Groups:
    if options.is_cluster:
        from pymr._driver import tree
        from pymr._ops.distributed_folds import Tallying

        how = Tallying(job, tally, counts_items=isinstance(job, PairsJob) and len(iterables) == 1)
        table = how.joined(tree.fold(how, iterables, options))
    else:
        table = tallied(job, tally, opener(iterables, is_lazy=True)(), options, True)
    if tally.named:
        width = len(tally.named.names) if tally.named.is_tuple else None
        return Groups.from_dict(tally.answers(table), width)
    bounds = np.cumsum([0, *map(len, table.values())])
    values = list(itertools.chain.from_iterable(table.values()))
    is_folded = len(values) == len(table)
    totals = values if is_folded else fold_segments(tally.op, values, bounds, options)
    return Groups.from_dict(dict(zip(table, totals, strict=True)))
