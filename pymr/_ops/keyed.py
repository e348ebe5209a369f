"""Reduces the values of each key."""

from collections.abc import Callable, Iterable
from typing import Any, Unpack

from pymr._base.runs import recorded
from pymr._jobs.failures import RaiseOrSkip, checked_policy
from pymr._jobs.functions import checked_function
from pymr._jobs.options import How, Options
from pymr._ops.jobs import as_read_by, seeder_for
from pymr._reducing import grouping
from pymr._reducing.groups import Groups
from pymr._reducing.reducers import keyed_op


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
    inputs = (keys,) if values is None else (keys, values)
    return grouping.by_key(op, inputs, associative, options)


@recorded(input_at=2)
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
    """Reduce, by key, the (key, value) pairs that `mapper` yields for each item.

    >>> import pymr
    >>> def letters(word):
    ...     for letter in word:
    ...         yield letter, 1
    >>> dict(pymr.map_reduce(letters, "sum", ["to", "too"]))
    {'t': 2, 'o': 3}

    See also `reduce_by_key`.
    """
    options, op = Options(**how), keyed_op(op, has_values=True)
    xs, f = as_read_by(xs, mapper), checked_function(mapper, "mapper")
    policy = checked_policy(on_error, timeout, retries, options, can_return=False)
    return grouping.by_mapper(f, op, xs, associative, options, policy, seeder_for(f, seed, options))
