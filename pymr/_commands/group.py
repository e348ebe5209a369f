"""`pymr group`: totals of a table's columns, by key."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from pymr._commands.output import Numeral, Result, is_numeral
from pymr._commands.progress import Progress
from pymr._commands.tables import open_table


def run(args: Namespace, progress: Progress) -> Result:
    table = open_table(args)
    by = table.select(args.by).columns
    aggregates = {}
    for reducer, typed in args.aggregates or [("count", None)]:
        column = None if typed is None else table[typed].name
        heading = reducer if column is None else f"{reducer}({column})"
        # A JSON object cannot hold one name twice.
        while heading in by:
            heading += "_"
        aggregates[heading] = reducer, column
    groups = table._keeping_keys().group(by, list(aggregates.values()))
    pairs = groups.most_common(args.top) if args.top else groups.items()
    keys = [key if len(by) > 1 else (key,) for key, _ in pairs]
    typed = {table[name].name for name, _ in args.type}
    columns = [
        column if name in typed else _with_numerals(column)
        for name, column in zip(by, zip(*keys, strict=True), strict=False)
    ]
    rows = (
        key + totals for key, (_, totals) in zip(zip(*columns, strict=True), pairs, strict=True)
    )
    return Result([*by, *aggregates], rows)


def _with_numerals(cells: tuple[Any, ...]) -> Sequence[Any]:
    are_numbers = all(cell is None or (type(cell) is str and is_numeral(cell)) for cell in cells)
    return [cell and Numeral(cell) for cell in cells] if are_numbers else cells
