"""`pymr search`: the rows whose cells equal values, or lie between them."""

import functools
import operator
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from pymr._commands.output import Numeral, Result, Row
from pymr._commands.progress import Progress
from pymr._commands.tables import open_table


def run(args: Namespace, progress: Progress) -> Result:
    tests, table = _paired(args.tests), open_table(args)
    # Only now, since opening the table names the extra if Polars is missing.
    from pymr._commands.conditions import Condition

    types = {table[name].name: kind for name, kind in args.type}
    conditions = []
    for column, values in ((table[name], values) for name, values in tests):
        is_text = types.get(column.name) is str
        conditions.append(
            (column.name, Condition(values, column.decimal, args.date_format, is_text))
        )
    progress.expect(0, " rows")

    def matches() -> Iterator[Row]:
        for typed, written in table._as_written([name for name, _ in conditions]):
            each = (condition.matches(typed[name]) for name, condition in conditions)
            found = written.filter(functools.reduce(operator.and_, each))
            yield from zip(*(_printed(cells, typed[cells.name]) for cells in found), strict=True)
            progress.advance(len(typed))

    return Result(table.columns, matches())


def _paired(flags: list[tuple[str, Any]]) -> list[tuple[str, tuple[str, ...]]]:
    """A test belongs to the column before it or, if there are as many of each, to its like."""
    columns = [value for flag, value in flags if flag == "--column"]
    tests = [
        (value,) if flag == "--equals" else tuple(value)
        for flag, value in flags
        if flag != "--column"
    ]
    if len(columns) == len(tests):
        return list(zip(columns, tests, strict=True))
    owners, column = [], columns[0]
    for flag, value in flags:
        if flag == "--column":
            column = value
        else:
            owners.append(column)
    if untested := [column for column in columns if column not in owners]:
        raise ValueError(f"--column {untested[0]!r} needs --equals or --between")
    return list(zip(owners, tests, strict=True))


def _printed(written: Any, typed: Any) -> list[Any]:
    cells: list[Any] = written.to_list()
    if written.dtype == typed.dtype or not typed.dtype.is_numeric() or written.dtype.is_numeric():
        return cells
    return [Numeral(cell) if cell else None for cell in cells]
