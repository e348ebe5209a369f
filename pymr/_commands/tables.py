"""Opens the table that the command line names."""

import importlib.util
import os
import signal
import sys
from argparse import Namespace

from pymr._ops.tables import Table, table


def open_table(args: Namespace) -> Table:
    if args.workers and "polars" not in sys.modules:
        # Polars sizes its own pool once, as it loads.
        os.environ["POLARS_MAX_THREADS"] = str(args.workers)
    if importlib.util.find_spec("polars"):
        # Polars' own handler restarts system calls, so Ctrl-C would not end a wait for input.
        importlib.import_module("polars")
        signal.siginterrupt(signal.SIGINT, True)
    return table(
        args.files,
        separator=args.separator,
        decimal=args.decimal,
        header=args.header,
        types=dict(args.type),
        encoding=args.encoding,
        errors=args.errors,
    )
