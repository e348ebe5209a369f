"""Gives a column of text its type, where that changes nothing that the reader would miss."""

from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

import polars as pl

from pymr._base.errors import InputError
from pymr._io.tables import numerals

MISSING_NUMBERS = ("NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan")
# Each can hold whatever those before it can.
WIDENING: list[pl.DataType] = [pl.Null(), pl.Int64(), pl.Int128(), pl.Float64(), pl.String()]

# Tells the file and line of a row.
Place = Callable[[int], str]

_WHOLE = r"^[+-]?[0-9]+$"
# As numbers, postcodes and telephone numbers would lose their zeros, and long codes their digits.
_CODE = r"^(0[0-9]|\+[0-9]{7,}$|[0-9]{39,}$)"
# Nor is (1), 15- or a network address a number, unless it is reduced.
_LABEL = rf"{_CODE}|^(\([0-9]+\)|[0-9]+-|[0-9]+(\.[0-9]+){{3}})$"
_SURE_DIGITS = 15
_SPACES = " \t\xa0"


class Findings(NamedTuple):
    """What some cells of a column have shown."""

    dtype: pl.DataType = WIDENING[0]
    # "whole" and ".0" for the two spellings of a whole number, and "other" for any that is not
    # the shortest spelling of its value.
    styles: frozenset[str] = frozenset()
    # How many decimals each has, or -1 for one that has more than digits and a minus.
    decimals: frozenset[int] = frozenset()
    currencies: frozenset[str] = frozenset()
    is_beyond_floats: bool = False

    def merged(self, later: "Findings") -> "Findings":
        dtype = max(self.dtype, later.dtype, key=WIDENING.index)
        currencies = self.currencies | later.currencies
        is_beyond = self.is_beyond_floats or later.is_beyond_floats
        is_text = len(currencies) > 1 or (is_beyond and dtype == pl.Float64)
        styles, decimals = self.styles | later.styles, self.decimals | later.decimals
        return Findings(pl.String() if is_text else dtype, styles, decimals, currencies, is_beyond)

    @property
    def keeps_spelling(self) -> bool:
        return "other" not in self.styles and not {".0", "whole"} <= self.styles

    @property
    def may_merge(self) -> bool:
        """Whether two spellings might have one value."""
        return not self.keeps_spelling and (len(self.decimals) > 1 or -1 in self.decimals)


class Format:
    """How one column of one file writes its numbers. `mark` is None until some cell shows it.

    `others` is the mark that the file's other columns show, and `missing` the user's list.
    """

    def __init__(
        self,
        separator: str,
        mark: str | None,
        others: set[str],
        missing: tuple[str, ...] | None,
        has_decimals: bool = False,
    ) -> None:
        self.mark = mark
        # Whether its first cells have.
        self.has_decimals = has_decimals
        self.missing = missing
        self._separator = separator
        self._others = others
        # The mark that a later block has shown, with which the rest must agree.
        self._shown: dict[str, str] = {}

    def text(self, cells: pl.Series, keeps_spaces: bool = False) -> pl.Series:
        cells = cells if keeps_spaces else cells.str.strip_chars(_SPACES)
        return cells.set(cells.is_in(["", *(self.missing or ())]).fill_null(False), None)

    def numbers(
        self, cells: pl.Series, place: Place, seen: dict[str, str], whole: bool = False
    ) -> pl.Series:
        """As integers if they all are, or else as floats. `seen` has each column's currency."""
        quick = cells.cast(pl.Int64, strict=False)
        if quick.null_count() == cells.null_count() and not self.missing:
            return quick
        text, plain, currencies = self._read(cells, place)
        values = _values(plain)
        is_bad = plain.is_null() & text.is_not_null()
        if whole and values.dtype.is_float():
            is_bad |= ((values % 1 != 0) | (values.abs() > 2**53)).fill_null(False)
        if is_bad.any():
            row = is_bad.arg_true()[0]
            has_mark = text[row].replace(",", "").replace(".", "").lstrip("+-").isdecimal()
            advice = "decimal= or types= to read it another way" if has_mark else _WAYS_OUT
            raise InputError(
                f"{place(row)}: {cells[row]!r:.80} in column {cells.name!r} is not "
                f"{'a whole number' if whole else 'a number'}. Pass {advice}."
            )
        for currency in currencies.drop_nulls().unique(maintain_order=True):
            if (first := seen.setdefault(cells.name, currency)) != currency:
                raise InputError(
                    f"{place((currencies == currency).arg_true()[0])}: column {cells.name!r} "
                    f"mixes the currencies {first} and {currency}"
                )
        return values.cast(pl.Int64) if whole and values.dtype.is_float() else values

    def findings(self, cells: pl.Series, place: Place, of_spelling: bool) -> Findings:
        integers = cells.cast(pl.Int64, strict=False)
        if not self.missing and integers.cast(pl.String).equals(cells) and integers.count():
            is_beyond = bool(((integers > 2**53) | (integers < -(2**53))).any())
            return Findings(
                pl.Int64(), frozenset({"whole"}), frozenset({0}), frozenset(), is_beyond
            )
        written = self.present(cells)
        first = numerals.bare(written.drop_nulls().head(1))[0]
        is_text = numerals.plain(first, ".").is_null() & numerals.plain(first, ",").is_null()
        if is_text.any() or written.str.contains(_LABEL if of_spelling else _CODE).any():
            return Findings(pl.String())
        try:
            text, plain, currencies = self._read(cells, place)
        except InputError:
            # The doubt about the decimal mark matters only if the column is read as numbers.
            text = numerals.bare(written)[0]
            if (
                numerals.plain(text, ".").fill_null(numerals.plain(text, ",")).count()
                < text.count()
            ):
                return Findings(pl.String())
            return Findings(pl.Float64(), frozenset({"other"}), frozenset({-1}))
        if plain.count() < text.count() or not plain.count():
            return Findings(pl.String() if text.count() else pl.Null())
        cells, plain = (
            cells.filter(plain.is_not_null()).str.strip_chars(_SPACES),
            plain.drop_nulls(),
        )
        values = _values(plain)
        found = Findings(
            values.dtype,
            _styles(cells, values) if of_spelling else frozenset(),
            _decimals(cells) if of_spelling else frozenset(),
            frozenset(currencies.drop_nulls().unique()),
            _loses_digits(plain),
        )
        return found.merged(Findings())

    def spellings(self, cells: pl.Series, place: Place) -> pl.DataFrame:
        """Each distinct cell of a column of numbers, beside its value."""
        values, cells = self.numbers(cells, place, {}), self.present(cells)
        # As text, since -0.00 beside 0.00 is only rounding.
        shortest = values.cast(pl.String).str.strip_suffix(".0")
        return pl.DataFrame({"cell": cells, "value": shortest}).drop_nulls().unique("cell")

    def for_keys(self) -> "Format":
        """Only a key that is spelled as Python would spell it becomes a number."""
        return Format(",", ".", set(), self.missing)

    def present(self, cells: pl.Series) -> pl.Series:
        text = cells.str.strip_chars()
        missing = MISSING_NUMBERS if self.missing is None else self.missing
        is_missing = text.is_in(["", *missing])
        if self.missing is None:
            # Polars reads each of these as a float.
            is_missing |= text.str.contains(r"^(?i)[+-]?nan$")
        return text.set(is_missing.fill_null(False), None)

    def _read(self, cells: pl.Series, place: Place) -> tuple[pl.Series, pl.Series, pl.Series]:
        if self.mark == "." and not self.missing:
            quick = cells.cast(pl.Float64, strict=False).fill_nan(None)
            if quick.null_count() == cells.null_count():
                return cells, cells, cells.clear(len(cells))
        text, currencies = numerals.bare(self.present(cells))
        return (
            text,
            numerals.plain(text, self.mark or self._mark_of(text, place, bool(currencies.count()))),
            currencies,
        )

    def _mark_of(self, text: pl.Series, place: Place, is_money: bool) -> str:
        usual, ambiguous = numerals.usual_mark(self._separator), numerals.are_ambiguous(text)
        mark = numerals.clear_mark(text, self._separator)
        if not (mark or ambiguous.any()):
            return self._shown.get("mark", usual)
        if mark is None and "mark" not in self._shown:
            # The separator suggests a mark. Other columns can confirm that or cast doubt on it.
            # Money seldom has three decimals.
            is_usual = text.filter(ambiguous).str.contains(usual, literal=True).all()
            is_likely = not self._others and is_usual != is_money
            mark = usual if self._others == {usual} or is_likely else None
        known = self._shown.setdefault("mark", mark) if mark else self._shown.get("mark")
        if known and mark in (None, known):
            return known
        row = (ambiguous if mark is None else text.str.contains("[.,]")).arg_true()[0]
        raise InputError(
            f"{place(row)}: {text[row]!r} in column {text.name!r} could have decimals or "
            'thousands. Pass decimal="." or decimal="," to name the decimal mark.'
        )


_WAYS_OUT = "missing= if it stands for a missing number, or skip= to leave out its line"


def _values(plain: pl.Series) -> pl.Series:
    for dtype in (pl.Int64, pl.Int128) if plain.str.contains(_WHOLE).all() else ():
        if (values := plain.cast(dtype, strict=False)).null_count() == plain.null_count():
            return values
    return plain.cast(pl.Float64)


def _styles(cells: pl.Series, values: pl.Series) -> frozenset[str]:
    shortest = values.cast(pl.String)
    if values.dtype.is_integer():
        return frozenset({"whole" if shortest.equals(cells) else "other"})
    is_whole, is_shortest = shortest == cells + ".0", shortest == cells
    shown = {
        "whole": is_whole,
        ".0": is_shortest & cells.str.ends_with(".0"),
        # A dict takes -0.0 for 0.0.
        "other": ~(is_whole | is_shortest) | (shortest == "-0.0"),
    }
    return frozenset(style for style, where in shown.items() if where.any())


def _decimals(cells: pl.Series) -> frozenset[int]:
    fractions = cells.str.extract(r"^-?(?:0|[1-9][0-9]*)((?:[.,][0-9]+)?)$")
    return frozenset(fractions.str.len_bytes().cast(pl.Int64).fill_null(-1).unique())


def _loses_digits(plain: pl.Series) -> bool:
    """Whether the nearest float, written with as many digits, would be another number."""
    doubtful = plain.filter((plain.str.len_bytes() > _SURE_DIGITS) | plain.str.contains("[eE]"))
    for text in doubtful.filter(doubtful.cast(pl.Float64).cast(pl.String) != doubtful):
        digits = len(text.lower().partition("e")[0].replace(".", "").strip("+-0")) or 1
        if len(text.lower().partition("e")[2]) > 5:
            return True
        if Decimal(f"{float(text):.{digits - 1}e}") != Decimal(text):
            return True
    return False
