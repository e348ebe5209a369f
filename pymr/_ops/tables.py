"""Opens a table."""

from __future__ import annotations

import signal
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING

from pymr._io.paths import Paths
from pymr._jobs.options import whole_number

if TYPE_CHECKING:
    from pymr._ops.table_groups import Table


def table(
    paths: Paths,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | int | None = None,
    footer: bool | None = None,
    types: Mapping[str, type] | None = None,
    missing: str | Iterable[str] | None = None,
    quote: bool | None = None,
    skip: int | Iterable[int] = (),
    encoding: str | None = None,
    errors: str | None = None,
) -> Table:
    r"""The rows of CSV, TSV, JSON Lines or Parquet, as dicts. `table(...)["name"]` is a column.

    >>> import pathlib, tempfile, pymr
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "sales.csv")
    ...     _ = path.write_text("fruit;kg\nfig;1,5\nplum;NA\nfig;2\n")
    ...     sales = pymr.table(path)
    ...     pymr.reduce_by_key("sum", sales["fruit"], sales["kg"])
    Groups({'fig': 3.5, 'plum': None})

    `separator`, `decimal` and `header` (False, True or its line number) are found from the file
    unless they are given. `types` maps names to `int`, `float` or `str`. `footer=True` leaves out
    each text file's last row, and `footer=False` keeps even a row of totals. `missing` lists the
    cells that mean so, `quote=False` reads quotes as text, and `skip` numbers lines to leave out.
    """
    if find_spec("polars") is None:
        raise ModuleNotFoundError(
            "tables need Polars: install pymr's `tables` extra", name="polars"
        )
    from pymr._io.tables.formats import table_files
    from pymr._io.tables.layout import Settings
    from pymr._io.tables.reader import Reader
    from pymr._ops.table_groups import Table

    # Polars' own handler restarts system calls, so Ctrl-C would not end a wait for input.
    signal.siginterrupt(signal.SIGINT, True)
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n\0'):
        raise ValueError(f"separator must be one ASCII character, not {separator!r}")
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}')
    if not (header is None or header is False or (isinstance(header, int) and header > 0)):
        raise ValueError(f"header must be True, False or a line number, not {header!r}")
    if not (footer is None or isinstance(footer, bool)):
        raise ValueError(f"footer must be True or False, not {footer!r}")
    if not (quote is None or isinstance(quote, bool)):
        raise ValueError(f"quote must be True or False, not {quote!r}")
    cells = None if missing is None else (missing,) if isinstance(missing, str) else tuple(missing)
    if not all(isinstance(cell, str) for cell in cells or ()):
        raise TypeError(f"missing must be cells as they are written, in strings, not {missing!r}")
    lines = frozenset(
        whole_number("skip", n) for n in (skip if isinstance(skip, Iterable) else [skip])
    )
    if wrong := [kind for kind in (types or {}).values() if kind not in (int, float, str)]:
        raise ValueError(f"types must be int, float or str, not {wrong[0]!r}")
    if not (files := table_files(paths)):
        raise ValueError("a table needs at least one file")
    reader = Reader(
        files,
        Settings(separator, decimal, header, encoding, errors, footer, cells, quote, lines),
        types or {},
    )
    return Table(reader, reader.names)
