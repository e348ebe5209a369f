"""Splitting data into parts, to search it many times."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, Unpack, cast

from pymr._base.runs import as_a_step, recorded
from pymr._jobs.arguments import check_callbacks, check_one_copy, checked_scheme, pointer_rank
from pymr._jobs.options import How, Options, whole_number
from pymr._native.pointers import is_pointer_array
from pymr._ops import mapping
from pymr._partitioning import strategies
from pymr._partitioning.queries import Partitions


@recorded(input_at=0)
def partition(
    data: Any,
    n: int | None = None,
    *,
    by: str | Callable[[Any], int] = "hash",
    key: Any = None,
    bounds: Iterable[Any] | None = None,
    seed: int | None = None,
    copies: int = 1,
    compare: Any = None,
    hash: Any = None,
    **how: Unpack[How],
) -> Partitions:
    """Split a copy of the records into `n` parts: one for each worker, unless `bounds` say.

    >>> import pymr
    >>> staff = [{"name": "Ann", "pay": 9}, {"name": "Bo", "pay": 15}, {"name": "Cy", "pay": 31}]
    >>> parts = pymr.partition(staff, by="range", key="pay", bounds=[10, 20])
    >>> parts.between(12, 18).records, parts.plan(12, 18)
    ([{'name': 'Bo', 'pay': 15}], [1])

    `by` is "round_robin", "block", "hash", "range", "random", or a function from a key to a part
    number. `key` is a column's name or a function of a record. A key goes to the first range whose
    bound exceeds it. `compare` and `hash` are C functions, for a `void *[]`. See `Partitions`.
    With a Dask client as `engine`, the workers keep the parts, each on `copies` of them.
    """
    options = Options(**how)
    check_callbacks(data, by, compare, hash)
    if is_pointer_array(data):
        from pymr._partitioning.pointers import partition_pointers

        if options.is_cluster:
            raise TypeError("a void *[] cannot go to a cluster: it points into this process")
        check_one_copy(copies)
        scheme = checked_scheme(by, n, bounds, seed, options.workers, pointer_rank(compare))
        threads = None if options.engine == "serial" else options.threads
        # It has the same queries.
        return cast(Partitions, partition_pointers(data, scheme, key, compare, hash, threads))
    mapper = functools.partial(as_a_step(mapping.map), **how)
    if not options.is_cluster:
        check_one_copy(copies)
        strategy = strategies.choose(checked_scheme(by, n, bounds, seed, options.workers))
        return Partitions(data, strategy, key, mapper, options.threads)

    from pymr._partitioning.cluster import ClusterPartitions
    from pymr._partitioning.copies import Copies

    held = Copies(options.engine, whole_number("copies", copies))
    strategy = strategies.choose(
        checked_scheme(by, n, bounds, seed, options.given_workers or held.workers)
    )
    parts = ClusterPartitions(data, strategy, key, mapper, options.threads, held)
    return cast(Partitions, parts)
