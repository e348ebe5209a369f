"""A table's group-by on a Dask cluster: the caller reads, and `reduce_by_key` shares the cells."""

import itertools
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from pymr._base.runs import as_a_step
from pymr._io.tables.reader import Reader, Use
from pymr._jobs.options import Options
from pymr._native.cores import default_workers
from pymr._ops.keyed import reduce_by_key
from pymr._reducing.tables import NEED_NUMBERS, Aggregate, key_list


def group_on_cluster(
    reader: Reader, by: list[str], aggregates: list[Aggregate], options: Options
) -> tuple[list[Any], tuple[list[Any], ...]]:
    """As `group_table`, with a pass for each column that is reduced."""
    order: dict[Any, None] = {}

    def pairs(column: str | None, use: Use) -> Iterator[tuple[Any, Any]]:
        request = [(key, Use.VALUE) for key in by] + ([] if column is None else [(column, use)])
        for columns in reader.map(lambda batch: batch.columns, request, default_workers()):
            keys = key_list(columns[: len(by)])
            order.update(dict.fromkeys(keys))
            cells = [0] * len(keys) if column is None else columns[-1].to_list()
            yield from (pair for pair in zip(keys, cells, strict=True) if pair[1] is not None)

    results = {}
    for column in dict.fromkeys(column for _, column in aggregates):
        names = tuple(dict.fromkeys(name for name, source in aggregates if source == column))
        use = Use.VALUE if NEED_NUMBERS.isdisjoint(names) else Use.NUMBER
        keys, cells = itertools.tee(pairs(column, use))
        groups = as_a_step(reduce_by_key)(
            names,
            map(itemgetter(0), keys),
            map(itemgetter(1), cells),
            engine=options.engine,
            workers=options.given_workers,
            chunksize=options.chunksize,
            progress=options.progress,
        )
        for i, name in enumerate(names):
            results[name, column] = [
                groups[key][i] if key in groups else {"count": 0, "list": []}.get(name)
                for key in order
            ]
    return list(order), tuple(results[aggregate] for aggregate in aggregates)
