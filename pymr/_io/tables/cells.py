"""Gives a column of text its type."""

from collections.abc import Callable

import polars as pl

from pymr._base.errors import InputError
from pymr._io.tables.layout import AMBIGUOUS, Layout, decimal_mark, usual_mark

MISSING = ["", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan"]
# Each can hold whatever those before it can.
WIDENING: list[pl.DataType] = [pl.Null(), pl.Int64(), pl.Int128(), pl.Float64(), pl.String()]

# Tells the file and line of a row.
Place = Callable[[int], str]

_WHOLE = r"^[+-]?[0-9]+$"
# As numbers, postcodes and telephone numbers would lose their zeros, and long codes their digits.
_CODE = r"^(0[0-9]|\+[0-9]{7,}$|[0-9]{39,}$)"


def without_missing(cells: pl.Series) -> pl.Series:
    """Also without the spaces round each cell."""
    is_missing = cells.str.strip_chars().is_in(MISSING).fill_null(False)
    return cells.str.strip_chars(" \t\xa0").set(is_missing, None)


def inferred(cells: pl.Series, layout: Layout, place: Place) -> pl.Series:
    """As the narrowest type that loses nothing."""
    cells = without_missing(cells)
    if cells.null_count() == len(cells):
        return cells.cast(pl.Null)
    text = cells.str.strip_chars()
    if text.str.contains(_CODE).any():
        return cells
    values = _parsed(text, layout, place)
    return _without_nan(values) if values.null_count() == cells.null_count() else cells


def numbers(cells: pl.Series, layout: Layout, place: Place, whole: bool = False) -> pl.Series:
    """As integers if they all are, or else as floats. Text is an error."""
    plain = cells.cast(pl.Int64, strict=False)
    if plain.null_count() == cells.null_count():
        return plain
    text = without_missing(cells).str.strip_chars()
    values = _parsed(text, layout, place)
    is_bad = values.is_null() & text.is_not_null()
    if whole and values.dtype.is_float():
        is_bad |= (values % 1 != 0).fill_null(False) | (values.abs() > 2**53).fill_null(False)
    if is_bad.any():
        row = is_bad.arg_true()[0]
        kind = "a whole number" if whole else "a number"
        has_mark = text[row].replace(",", "").replace(".", "").lstrip("+-").isdecimal()
        advice = " Pass decimal= or types= to read it another way." if has_mark else ""
        raise InputError(
            f"{place(row)}: {cells[row]!r:.80} in column {cells.name!r} is not {kind}.{advice}"
        )
    return values.cast(pl.Int64) if whole and values.dtype.is_float() else _without_nan(values)


def _without_nan(values: pl.Series) -> pl.Series:
    """Polars reads more spellings of it than `MISSING` has, such as -nan."""
    return values.fill_nan(None) if values.dtype.is_float() else values


def _parsed(text: pl.Series, layout: Layout, place: Place) -> pl.Series:
    """Null where a cell is not a number."""
    values = text.cast(pl.Int64, strict=False)
    if values.null_count() == text.null_count():
        return values
    text = text.str.replace("\N{MINUS SIGN}", "-", literal=True)
    mark = layout.decimal or _mark(text, layout.separator, place)
    group = f"[{',' if mark == '.' else '.'} '\N{RIGHT SINGLE QUOTATION MARK}\xa0\u202f]"
    if text.str.contains(group).any():
        is_grouped = text.str.contains(rf"^[+-]?[1-9]\d{{0,2}}({group}\d{{3}})+([{mark}]\d*)?$")
        plain = text.str.replace_all(group, "").zip_with(is_grouped.fill_null(False), text)
        text = plain.str.replace_all(group, "?")
    text = text.str.replace(",", ".", literal=True)
    for dtype in (pl.Int64, pl.Int128) if text.str.contains(_WHOLE).all() else ():
        if (values := text.cast(dtype, strict=False)).null_count() == text.null_count():
            return values
    return text.cast(pl.Float64, strict=False)


def _mark(text: pl.Series, separator: str, place: Place) -> str:
    usual = usual_mark(separator)
    is_ambiguous = text.str.contains(AMBIGUOUS)
    clear = text.filter(text.str.contains("[0-9][.,]") & ~is_ambiguous)
    if mark := decimal_mark(clear.head(100), separator):
        return mark
    is_doubtful = is_ambiguous & ~text.str.contains(usual, literal=True)
    if is_doubtful.any() and text.str.contains(r"^[+-]?[0-9.,]+$").all():
        row = is_doubtful.arg_true()[0]
        raise InputError(
            f"{place(row)}: {text[row]!r} in column {text.name!r} could have decimals or "
            'thousands. Pass decimal="." or decimal="," to name the decimal mark.'
        )
    return usual
