"""`pymr group`: totals of a table's columns, by key."""

from argparse import Namespace

from pymr._commands.output import Result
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
    groups = table.group(by, list(aggregates.values()))
    pairs = groups.most_common(args.top) if args.top else groups.items()
    rows = ((key if len(by) > 1 else (key,)) + totals for key, totals in pairs)
    return Result([*by, *aggregates], rows)
