"""Opens the table that the command line names."""

import os
import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from pymr._ops.tables import table

if TYPE_CHECKING:
    from pymr._ops.table_groups import Table


def open_table(args: Namespace) -> "Table":
    if args.workers and "polars" not in sys.modules:
        # Polars sizes its own pool once, as it loads.
        os.environ["POLARS_MAX_THREADS"] = str(args.workers)
    return table(
        args.files,
        separator=args.separator,
        decimal=args.decimal,
        header=args.header,
        footer=None if args.footer is None else args.footer == "yes",
        types=dict(args.type),
        missing=args.missing,
        quote=None if args.quote is None else args.quote == "yes",
        skip=args.skip or (),
        encoding=args.encoding,
        errors=args.errors,
    )
