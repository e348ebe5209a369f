"""Reads JSON Lines as `json.loads` would: one pass finds the fields, and later ones read them."""

import itertools
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import polars as pl

from pymr._base.errors import InputError
from pymr._io import text_blocks
from pymr._io.paths import STANDARD_INPUT
from pymr._io.tables.json_fields import Fields, has_surrogate
from pymr._io.tables.scratch import scratch_file
from pymr._io.text_blocks import Decoding, decoded, name_of

# These usually teach enough for the pattern to match the rest of their block.
_LINES_LEARNT_FIRST = 64

_JSON_START = re.compile(
    r'\ufeff?[\s\[]*\{\s*("([^"\\\n]|\\.)*"\s*:|\}\s*[\n{\]])'  # an object
    r'|\ufeff?\s*\[\s*(\[|"[^"\n]*"\s*[,\]]|-?[\d.]+\s*,|\]\s*$)'  # an array of something else
)
# Files that were joined may each bring a BOM.
_BLANK = " \t\ufeff"
_ONE_A_LINE = "A table needs one JSON object on each line"


def looks_like_json(start: str) -> bool:
    return _JSON_START.match(start) is not None


def refuse_json(name: str, start: str) -> None:
    """For a pipe, whose start is known only once it is being read as CSV."""
    if looks_like_json(start):
        raise InputError(
            f"{name}:1: this is JSON. Save it to a file, or send it uncompressed to standard "
            "input. Pass separator= if it is CSV."
        )


class Records(NamedTuple):
    """Whole lines, which end in LF."""

    file: str
    first_line: int
    data: bytes
    schema: dict[str, pl.DataType]
    is_plain: bool

    def read(self, positions: list[int]) -> list[pl.Series]:
        names = list(self.schema)
        wanted = {names[position]: self.schema[names[position]] for position in positions}
        if self.is_plain and pl.Object not in wanted.values():
            # A line that Polars refuses is either read below, or named in the error.
            with suppress(pl.exceptions.PolarsError):
                return pl.read_ndjson(self.data, schema=wanted).get_columns()
        columns: dict[str, list[Any]] = {name: [] for name in wanted}
        for number, line in self.lines():
            record = _record(line, self.file, number)
            for name, column in columns.items():
                column.append(record.get(name))
        return [pl.Series(name, columns[name], dtype) for name, dtype in wanted.items()]

    def place(self, row: int) -> str:
        return f"{self.file}:{next(itertools.islice(self.lines(), row, None))[0]}"

    def lines(self) -> Iterator[tuple[int, str]]:
        """Those that are not blank, with their numbers."""
        numbered = enumerate(decoded(self.data).split("\n"), self.first_line)
        return (each for each in numbered if each[1].strip(_BLANK))


class JsonLines:
    """One file or several, whose columns are all the fields that any record has."""

    can_reread = True

    def __init__(self, paths: list[str], decoding: Decoding) -> None:
        self.name = name_of(paths[0])
        self._files = [(name_of(path), *self._rereadable(path, decoding)) for path in paths]
        self._fields = Fields()
        self._is_plain = {hash(each.data): self._survey(each) for each in self._blocks()}
        self._schema = self._fields.schema()
        self.names = list(self._schema)
        if not self.names:
            raise InputError(f"{self.name}: the file is empty, or its records have no fields")

    def blocks(self) -> Iterator[Records]:
        for block in self._blocks():
            if (is_plain := self._is_plain.get(hash(block.data))) is None:
                is_plain = self._survey(block)
                if self._fields.schema() != self._schema:
                    raise InputError(f"{block.file}: its fields changed after the table was opened")
            yield block._replace(schema=self._schema, is_plain=is_plain)

    def _blocks(self) -> Iterator[Records]:
        for name, path, decoding in self._files:
            for block in text_blocks.blocks(path, decoding, "line"):
                data = block.data
                if b"\r" in data:
                    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
                yield Records(name, block.first_line, data, {}, False)

    def _survey(self, block: Records) -> bool:
        """Learns its fields, and tells whether Polars may read it."""
        try:
            lines = pl.Series([block.data]).cast(pl.String).str.split("\n")[0]
        except pl.exceptions.PolarsError:  # `errors=` has put a surrogate in.
            for number, line in block.lines():
                self._learn(line, block.file, number)
            return False
        odd = pl.DataFrame({"line": lines}).with_row_index(offset=block.first_line)
        for most in (_LINES_LEARNT_FIRST, len(odd), 0):
            odd = odd.filter(self._fields.unmatched(odd["line"]))
            if odd.is_empty():
                return True
            for number, line in odd.head(most).iter_rows():
                if line.strip(_BLANK):
                    self._learn(line, block.file, number)
        return False

    def _learn(self, line: str, file: str, number: int) -> None:
        record = _record(line, file, number)
        if has_surrogate("".join(record)):
            raise InputError(f"{file}:{number}: a field's name cannot hold a lone surrogate")
        self._fields.learn(record)

    def _rereadable(self, path: str, decoding: Decoding) -> tuple[str, Decoding]:
        """A pipe is copied to a temporary file, since its last line may bring a new field."""
        if path != STANDARD_INPUT and os.path.isfile(path):
            return path, decoding
        copy = scratch_file(self)
        with open(copy, "wb") as file:
            file.writelines(block.data for block in text_blocks.blocks(path, decoding, "line"))
        return copy, Decoding.of("utf-8", None if decoding.errors == "strict" else "surrogatepass")


def _record(line: str, file: str, number: int) -> dict[str, Any]:
    try:
        record = json.loads(line.lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        reason = str(error)
        if isinstance(error, json.JSONDecodeError):
            reason = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise InputError(
            f"{file}:{number}: not valid JSON ({reason}). {_ONE_A_LINE}{_advice(line)}"
        ) from None
    if not isinstance(record, dict):
        what = "an array" if isinstance(record, list) else f"{line.strip():.40}"
        raise InputError(f"{file}:{number}: the line holds {what}. {_ONE_A_LINE}{_advice(line)}")
    return record


def _advice(line: str) -> str:
    if "\0" in line:
        return ". Pass encoding= if the file is UTF-16."
    if line.lstrip().startswith("["):
        return ": `jq -c '.[]'` makes that of an array of objects."
    return ": `jq -c .` makes that of indented JSON." if line.strip() == "{" else "."
