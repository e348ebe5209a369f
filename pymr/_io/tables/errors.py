"""Keeps Polars' own exceptions from the user."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from pymr._base.errors import InputError


@contextmanager
def polars_errors(name: str, problem: str = "cannot be read") -> Iterator[None]:
    """An error or a panic of Polars becomes an `InputError` that names the file."""
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        # The later lines hold a query plan, or advice on options that only Polars has.
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"{name}: {problem}: {reason}") from None


def as_text(cells: pl.Series) -> pl.Series:
    """Like a cast to `String`, which Polars refuses for nested values, bytes and objects."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
        texts = (None if each is None else str(each) for each in cells.to_list())
        escaped = [each and each.encode(errors="backslashreplace").decode() for each in texts]
        return pl.Series(cells.name, escaped, pl.String)
    return cells.cast(pl.String)
