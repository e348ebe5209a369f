"""A table, with its group-by of several columns."""

from collections.abc import Sequence
from typing import Unpack

from pymr._base.runs import recorded
from pymr._io.tables.datasets import Column, Rows
from pymr._jobs.options import How, Options
from pymr._reducing import grouping
from pymr._reducing.groups import Groups, Headings
from pymr._reducing.reducers import Reducers


class Table(Rows):
    """What `table` returns."""

    @recorded(input_at=None)
    def group(
        self, by: Sequence[str], aggregates: Sequence[tuple[str, str | None]], **how: Unpack[How]
    ) -> Groups:
        """For each key, a tuple of (reducer, column) results. ("count", None) counts rows."""
        if not by or not aggregates:
            raise ValueError("group needs at least one key column and one aggregate")
        Reducers([name for name, _ in aggregates], by_key=True)
        if lacking := [name for name, column in aggregates if column is None and name != "count"]:
            raise TypeError(f"{lacking[0]!r} needs a column")
        keys = list(map(self._resolve, [by] if isinstance(by, str) else by))
        wanted = [(name, None if c is None else self._resolve(c)) for name, c in aggregates]
        columns = {name: self[name] for _, name in wanted if name is not None}
        names = tuple(op if name is None else f"{op}({name})" for op, name in wanted)
        return grouping.by_columns(
            Column(self._reader, keys),
            [(op, None if name is None else columns[name]) for op, name in wanted],
            Headings(tuple(keys), names),
            Options(**how),
        )
