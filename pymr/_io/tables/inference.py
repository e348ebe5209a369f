"""The type of each column in one reading of a table, which depends on what it is read for."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any

import polars as pl

from pymr._base.errors import InputError
from pymr._io.dataset import Use
from pymr._io.tables.cells import WIDENING, Findings, Format, Place
from pymr._io.tables.errors import as_text

# `survey(names, f)` yields, for each block, `f(index, cells, format, place)` of each named column.
Survey = Callable[[list[str], Callable[..., Any]], Any]

_INFERRED = (Use.PRESENCE, Use.LABEL, Use.VALUE, Use.ITEM, Use.KEY)
_SPELLED = (Use.LABEL, Use.KEY)


class Typing:
    """Keys become numbers only if that keeps their spelling, and items only if it merges none."""

    def __init__(
        self, request: Sequence[tuple[str, Use | None]], given: Mapping[str, type], plain: Format
    ) -> None:
        self._request = request
        self._given = given
        self._plain = plain
        self._findings = {
            index: Findings()
            for index, (name, use) in enumerate(request)
            if use in _INFERRED and name not in given
        }
        self._currencies: dict[str, str] = {}
        self.is_inferring = bool(self._findings)

    def settle(self, survey: Survey) -> None:
        """From a pass over the files, and another if some column spells its numbers unevenly."""
        indices, found = list(self._findings), self._findings

        def look(at: int, cells: pl.Series, format: Format, place: Place) -> Findings:
            is_text = found[indices[at]].dtype == pl.String
            return Findings() if is_text else self._look(indices[at], cells, format, place)

        with closing(survey([self._request[index][0] for index in indices], look)) as blocks:
            for block in blocks if indices else ():
                for index, later in zip(indices, block, strict=True):
                    found[index] = self._merged(index, later)
                if all(each.dtype == pl.String for each in found.values()):
                    break
        for index in indices:
            name = self._request[index][0]
            if self._may_merge(index) and _merges(
                survey([name], lambda _, c, f, p: f.spellings(c, p))
            ):
                found[index] = Findings(pl.String())

    def typed(
        self,
        columns: list[pl.Series],
        formats: list[Format] | None,
        place: Place,
        is_surveyed: bool,
    ) -> list[pl.Series]:
        """There are no `formats` for a file that has types of its own."""
        if formats is None:
            return [self._converted(index, cells, place) for index, cells in enumerate(columns)]
        return [
            self._parsed(index, cells, formats[index], place, is_surveyed)
            for index, cells in enumerate(columns)
        ]

    def _converted(self, index: int, cells: pl.Series, place: Place) -> pl.Series:
        name, use = self._request[index]
        is_number = cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null, pl.Duration)
        if (use and name in self._given) or (use is Use.NUMBER and not is_number):
            return self._parsed(index, as_text(cells), self._plain, place, True)
        cells = cells.cast(pl.String) if cells.dtype == pl.Categorical else cells
        cells = cells if use else with_nanoseconds(cells)
        is_marked = use and cells.dtype == pl.String and self._plain.missing
        return self._plain.text(cells, keeps_spaces=True) if is_marked else cells

    def _parsed(
        self, index: int, cells: pl.Series, format: Format, place: Place, is_surveyed: bool
    ) -> pl.Series:
        name, use = self._request[index]
        kind = self._given.get(name)
        if cells.dtype != pl.String or use is None:
            return cells.replace("", None) if cells.dtype == pl.String else cells
        if kind in (int, float) or use is Use.NUMBER:
            numbers = format.numbers(cells, place, self._currencies, whole=kind is int)
            return numbers.cast(pl.Float64) if kind is float else numbers
        if kind is str:
            return format.text(cells, keeps_spaces=True)
        if use is Use.CODED_KEY:
            return cells.cast(pl.Categorical)
        if not is_surveyed:
            self._go_on(index, cells, format, place)
        if (dtype := self._findings[index].dtype) in (pl.String, pl.Null):
            cells = format.text(cells)
            return cells.cast(pl.Null) if dtype == pl.Null and not cells.count() else cells
        if use is Use.PRESENCE:
            return format.present(cells).str.len_bytes()
        format = format.for_keys() if use in _SPELLED else format
        return format.numbers(cells, place, self._currencies).cast(dtype)

    def _go_on(self, index: int, cells: pl.Series, format: Format, place: Place) -> None:
        """For a file that can be read only once."""
        (name, use), before = self._request[index], self._findings[index].dtype
        if before == pl.String:
            return
        self._findings[index] = self._merged(index, self._look(index, cells, format, place))
        if self._may_merge(index) and _merges(iter([[format.spellings(cells, place)]])):
            self._findings[index] = Findings(pl.String())
        dtype = self._findings[index].dtype
        is_harmless = use is Use.PRESENCE and dtype != pl.String
        if before != pl.Null and WIDENING.index(dtype) > WIDENING.index(before) and not is_harmless:
            unlike = cells.cast(before, strict=False).is_null() & cells.is_not_null()
            wider = "str" if dtype == pl.String else "float"
            raise InputError(
                f"{place(unlike.arg_max() or 0)}: column {name!r} changes type, and the rows above "
                f"cannot be read again. Pass types={{{name!r}: {wider}}}."
            )

    def _look(self, index: int, cells: pl.Series, format: Format, place: Place) -> Findings:
        use = self._request[index][1]
        format = format.for_keys() if use in _SPELLED else format
        return format.findings(cells, place, of_spelling=use in (*_SPELLED, Use.ITEM))

    def _merged(self, index: int, later: Findings) -> Findings:
        found = self._findings[index].merged(later)
        is_respelled = self._request[index][1] in _SPELLED and not found.keeps_spelling
        return Findings(pl.String()) if is_respelled else found

    def _may_merge(self, index: int) -> bool:
        found = self._findings[index]
        return self._request[index][1] is Use.ITEM and found.dtype != pl.String and found.may_merge


def _merges(blocks: Any) -> bool:
    """Whether two cells that differ have one value."""
    parts: list[pl.DataFrame] = []
    for (part,) in blocks:
        parts.append(part)
        if sum(map(len, parts[1:])) > len(parts[0]):
            parts = [pl.concat(parts).unique("cell")]
    return bool(parts) and pl.concat(parts).unique("cell")["value"].is_duplicated().any()


def with_nanoseconds(cells: pl.Series) -> pl.Series:
    """For printing: as text, if they are times that Python's would cut short."""
    if cells.dtype != pl.Datetime or getattr(cells.dtype, "time_unit", None) != "ns":
        return cells
    zone = "%:z" if getattr(cells.dtype, "time_zone", None) else ""
    is_finer = (cells.to_physical() % 1000 != 0).any()
    return cells.dt.to_string(f"%Y-%m-%dT%H:%M:%S%.f{zone}") if is_finer else cells
