"""Chooses how to group, from the data alone, and runs that fold."""

from collections.abc import Callable, Sequence
from typing import Any

from pymr._columns.containers import is_in_memory
from pymr._columns.keys import has_quick_codes
from pymr._driver.fold import fold
from pymr._io.dataset import Dataset
from pymr._io.opening import marks_missing
from pymr._jobs.failures import STRICT, FailurePolicy
from pymr._jobs.job import Seeder
from pymr._jobs.options import Options
from pymr._native.pool import Threads
from pymr._reducing import by_function, shortcuts
from pymr._reducing.by_codes import ByCodes
from pymr._reducing.by_mapper import ByMapper
from pymr._reducing.by_objects import ByObjects, Combiner
from pymr._reducing.groups import Groups, Headings
from pymr._reducing.reducers import Reducers, reducer_named


def by_key(op: Any, inputs: Sequence[Any], associative: bool, options: Options) -> Groups:
    """`inputs` are the keys, and perhaps the values."""
    keys, is_for_the_core = inputs[0], _is_for_the_core(op, inputs, options)
    is_direct = not (options.progress or options.is_cluster)
    if is_direct and (found := shortcuts.by_key(op, inputs, is_for_the_core)):
        return _groups(op, keys, *found)
    grouping: Any
    if is_for_the_core:
        records = op.records if isinstance(op, Reducers) else [by_function.as_reducer(op, options)]
        grouping = ByCodes([(each, len(inputs) - 1) for each in records], inputs, options)
    else:
        grouping = ByObjects(Combiner(op, associative), len(inputs))
    return _groups(op, keys, *grouping.columns(fold(grouping, inputs, options), options))


def by_mapper(
    mapper: Callable[[Any], Any],
    op: Any,
    xs: Any,
    associative: bool,
    options: Options,
    policy: FailurePolicy = STRICT,
    seeder: Seeder | None = None,
) -> Groups:
    threads = Threads(1) if options.is_cluster else options.threads
    grouping = ByMapper(Combiner(op, associative), mapper, threads)
    grouping.prepare(policy, seeder)
    return _groups(op, None, *grouping.columns(fold(grouping, (xs,), options), options))


def by_columns(
    keys: Any, aggregates: Sequence[tuple[str, Any]], headings: Headings, options: Options
) -> Groups:
    """Each aggregate is a reducer's name and a column beside `keys`, or None to count rows."""
    inputs = [keys, *dict.fromkeys(column for _, column in aggregates if column is not None)]
    places = [(reducer_named(name), inputs.index(column or keys)) for name, column in aggregates]
    grouping = ByCodes(places, inputs, options)
    found, columns = grouping.columns(fold(grouping, inputs, options), options)
    return Groups(found, tuple(columns), headings)


def _is_for_the_core(op: Any, inputs: Sequence[Any], options: Options) -> bool:
    keys, values = inputs[0], inputs[-1]
    if isinstance(op, Reducers):
        if isinstance(keys, Dataset) and (len(inputs) == 1 or keys.is_beside(values)):
            return True
        if len(inputs) > 1 and marks_missing(values):
            return True
    elif options.is_cluster:
        return False
    return has_quick_codes(keys) and is_in_memory(values)


def _groups(op: Any, source: Any, keys: Any, columns: list[Any]) -> Groups:
    is_named = isinstance(op, Reducers)
    name = getattr(source, "name", None)
    headings = Headings(
        (name,) if isinstance(name, str) and name else (), op.names if is_named else ()
    )
    return Groups(keys, tuple(columns) if is_named and op.is_tuple else columns[0], headings)
