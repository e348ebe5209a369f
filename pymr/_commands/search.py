"""`pymr search`: the rows whose cell equals a value, or lies between two."""

from argparse import Namespace
from collections.abc import Iterator

from pymr._commands.output import Result, Row
from pymr._commands.progress import Progress
from pymr._commands.tables import open_table


def run(args: Namespace, progress: Progress) -> Result:
    table = open_table(args)
    # Only now, since opening the table names the extra if Polars is missing.
    from pymr._commands.conditions import Condition

    column = table[args.column].name
    types = {table[name].name: kind for name, kind in args.type}
    values = tuple(args.between or [args.equals])
    condition = Condition(values, table.decimal, args.date_format, types.get(column) is str)
    progress.expect(0, " rows")

    def matches() -> Iterator[Row]:
        for batch in table.batches():
            yield from batch.filter(condition.matches(batch[column])).iter_rows()
            progress.advance(len(batch))

    return Result(table.columns, matches())
