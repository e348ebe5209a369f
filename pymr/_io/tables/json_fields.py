"""Learns the fields of JSON records, and tells which lines Polars would read as `json` does.

Polars keeps the first of two equal keys, turns numbers among strings into text, fills nested
objects with nulls, and makes a NUL of a lone surrogate. So it is given only the lines that match a
pattern, which is built from what `json` found in the lines before.
"""

import json
import re
from typing import Any

import polars as pl

_MOST_FIELDS_IN_A_PATTERN = 256
_DEEPEST_IN_A_PATTERN = 6

_SURROGATE = re.compile("[\ud800-\udfff]")
_SPACE = r"[ \t]*"
_EXPONENT = "[eE][+-]?[0-9]{1,2}"
_ESCAPE = r'["\\/bfnrt]|u(?i:[0-9a-ce-f][0-9a-f]{3}|d[0-7][0-9a-f]{2}|d[89ab]..\\ud[c-f]..)'
_STRING = rf'"(?:[^"\\\x00-\x1f]|\\(?:{_ESCAPE}))*"'


def _nested(depth: int) -> str:
    """It only finds the end. Whichever parser reads the line checks the rest."""
    inner = f"|{_nested(depth - 1)}" if depth > 1 else ""
    return rf'[\[{{](?:[^"\[\]{{}}]|"(?:[^"\\]|\\.)*"{inner})*[\]}}]'


_PATTERNS = {
    "null": "null",
    "bool": "true|false",
    "string": _STRING,
    "short": "-?(?:0|[1-9][0-9]{0,14})",
    "long": "-?(?:[1-9][0-9]{15,17}|[1-8][0-9]{18})",
    "float": rf"-?(?:0|[1-9][0-9]{{0,16}})(?:\.[0-9]{{1,20}}(?:{_EXPONENT})?|{_EXPONENT})",
    "nested": _nested(_DEEPEST_IN_A_PATTERN),
}
# The first that holds all of a field's kinds is its type. A float holds a short integer exactly.
_DTYPES: list[tuple[set[str], pl.DataType]] = [
    (set(), pl.Null()),
    ({"bool"}, pl.Boolean()),
    ({"string"}, pl.String()),
    ({"short", "long"}, pl.Int64()),
    ({"short", "long", "huge"}, pl.Int128()),
    ({"short", "float"}, pl.Float64()),
]
_KINDS = {type(None): "null", bool: "bool", float: "float", list: "nested", dict: "nested"}


class Fields:
    def __init__(self) -> None:
        self._kinds: dict[str, set[str]] = {}
        # As they stand in a line, where a late field may come before an early one.
        self._order: list[str] = []

    def learn(self, record: dict[str, Any]) -> None:
        before = None
        for name, value in record.items():
            if name not in self._kinds:
                self._kinds[name] = {"null"}
                if len(self._order) <= _MOST_FIELDS_IN_A_PATTERN:
                    self._order.insert(0 if before is None else self._order.index(before) + 1, name)
            self._kinds[name].add(_KINDS.get(type(value)) or _kind(value))
            before = name

    def schema(self) -> dict[str, pl.DataType]:
        """In order of first appearance."""
        return {
            name: next((dtype for held, dtype in _DTYPES if kinds - held == {"null"}), pl.Object())
            for name, kinds in self._kinds.items()
        }

    def unmatched(self, lines: pl.Series) -> pl.Series:
        """For each line, whether it may hold something new, or something that Polars misreads."""
        members = "".join(map(self._member, self._order))
        pattern = rf"^{_SPACE}(?:\{{{_SPACE}{members}\}}{_SPACE})?$"
        try:
            return ~lines.str.contains(pattern)
        except pl.exceptions.ComputeError:  # The pattern is too large.
            return lines.is_not_null()

    def _member(self, name: str) -> str:
        spellings = sorted({json.dumps(name), json.dumps(name, ensure_ascii=False)})
        key = "|".join(map(pl.escape_regex, spellings))
        values = "|".join(each for kind, each in _PATTERNS.items() if kind in self._kinds[name])
        return f"(?:(?:{key}){_SPACE}:{_SPACE}(?:{values}){_SPACE},?{_SPACE})?"


def has_surrogate(text: str) -> bool:
    return not text.isascii() and _SURROGATE.search(text) is not None


def _kind(value: int | str) -> str:
    if isinstance(value, str):
        return "other" if has_surrogate(value) else "string"
    size = abs(value)
    if size < 2**63:
        return "short" if size < 10**15 else "long"
    return "huge" if size < 2**127 else "other"
