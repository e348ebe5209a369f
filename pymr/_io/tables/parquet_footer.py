"""Finds what Polars would misread in a Parquet footer, and mends it.

The footer is in Thrift's compact protocol, and the numbers of its fields are those of
parquet.thrift. It may hold an Arrow schema, whose slots are those of Arrow's Schema.fbs.
"""

import base64
import functools
import io
import os
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from pymr._base.errors import InputError

MAGIC = b"PAR1"

# Python takes about half a second for each MiB, so a larger footer's own count is trusted.
_MOST_BYTES_RECOUNTED = 1 << 19
_INT96, _TIMESTAMP = 3, 10
_ARROW_SCHEMA = b"\x0cARROW:schema\x18"


class Footer(NamedTuple):
    start: int
    rows: int
    # The columns that hold INT96 times, at any depth.
    int96: set[str]
    # By column, a time zone that Polars would panic at. It is UTC in `mended`.
    zones: dict[str, str]
    # The footer as it should be, if anything is wrong.
    mended: bytes | None


def read_footer(path: str) -> Footer:
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        file.seek(max(0, size - 8))
        end = file.read()
        start = size - 8 - int.from_bytes(end[:4], "little")
        if end[4:] != MAGIC or start < len(MAGIC):
            why = "it is encrypted" if end[4:] == b"PARE" else "it is truncated, or is not Parquet"
            raise InputError(f"{path}: cannot be read as Parquet: {why}")
        file.seek(start)
        written = file.read(size - 8 - start)
    data = bytearray(written)
    try:
        zones = _mend_zones(data)
        elements, rows = _mend_count(data)
        int96 = _int96_columns(elements)
    except (LookupError, ValueError, TypeError, AttributeError, RecursionError, struct.error):
        raise InputError(f"{path}: cannot be read as Parquet: its footer is damaged") from None
    mended = None if data == written else bytes(data)
    return Footer(start, rows, int96, zones, mended)


def with_schema(path: str, start: int, schema: dict[str, pl.DataType]) -> bytes:
    """The file's footer, with an Arrow schema that asks for these types."""
    with open(path, "rb") as file:
        file.seek(start)
        fields = file.read()[:-9]
    pl.DataFrame(schema=schema).write_parquet(empty := io.BytesIO())
    text = pl.read_parquet_metadata(io.BytesIO(empty.getvalue()))["ARROW:schema"].encode()
    # Field 5, a list of one key and value, takes the place of any earlier field 5.
    key = b"\x09\x0a\x1c\x18" + _ARROW_SCHEMA
    return fields + key + _varint(len(text)) + text + b"\0\0"


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


class _Thrift:
    def __init__(self, data: bytearray, at: int = 0) -> None:
        self._data, self.at = data, at

    def fields(self) -> Iterator[tuple[int, int]]:
        """The number and type of each. The caller reads the value."""
        number = 0
        while head := self._byte():
            number = number + (head >> 4) if head >> 4 else self.value(4)
            yield number, head & 15

    def value(self, kind: int) -> Any:
        if kind in (4, 5, 6):
            zigzag = self.varint()
            return (zigzag >> 1) ^ -(zigzag & 1)
        if kind == 12:
            return {number: self.value(each) for number, each in self.fields()}
        if kind in (9, 10):
            count, item = divmod(self._byte(), 16)
            count = self.varint() if count == 15 else count
            return [self.value(item) if item > 3 else self._byte() for _ in range(count)]
        if kind in (1, 2):
            return kind == 1
        size = self.varint() if kind == 8 else {3: 1, 7: 8, 13: 16}[kind]
        self.at += size
        if self.at > len(self._data):
            raise IndexError
        return self._data[self.at - size : self.at]

    def varint(self) -> int:
        number = shift = 0
        while (byte := self._byte()) > 127:
            number, shift = number | (byte & 127) << shift, shift + 7
        return number | byte << shift

    def _byte(self) -> int:
        self.at += 1
        return self._data[self.at - 1]


def _mend_count(data: bytearray) -> tuple[list[dict[int, Any]], int]:
    """The elements of the schema, and the number of rows that the row groups have."""
    thrift, found, spans = _Thrift(data), {}, {}
    for number, kind in thrift.fields():
        start = thrift.at
        found[number], spans[number] = thrift.value(kind), slice(start, thrift.at)
        is_trusted = found.get(3) and len(data) > _MOST_BYTES_RECOUNTED
        if {2, 3} <= found.keys() and (is_trusted or 4 in found):
            break
    rows = sum(group[3] for group in found[4]) if 4 in found else found[3]
    if rows < 0:
        raise ValueError
    if rows != found[3]:
        data[spans[3]] = _varint(2 * rows)
    return found[2], rows


def _int96_columns(elements: list[dict[int, Any]]) -> set[str]:
    """The elements are a tree, listed depth first."""
    columns, unseen = set(), 0
    for element in elements[1:]:
        if not unseen:
            column, unseen = element[4].decode(), 1
        unseen += element.get(5, 0) - 1
        if element.get(1) == _INT96:
            columns.add(column)
    return columns


def _mend_zones(data: bytearray) -> dict[str, str]:
    if (key := data.find(_ARROW_SCHEMA)) < 0:
        return {}
    thrift = _Thrift(data, key + len(_ARROW_SCHEMA))
    text = thrift.value(8)
    flat = _Flatbuffer(base64.b64decode(text))
    message = flat.follow(8 if flat.startswith(b"\xff" * 4) else 4)
    zones = {}
    for column in flat.tables(flat.follow(flat.slot(message, 2)), 1):
        for at in list(_zones_in(flat, column)):
            if (zone := flat.text(at)) and not _is_known(zone):
                name = flat.slot(column, 0)
                zones[flat.text(flat.follow(name)) if name else ""] = zone
                # There is room, since a string is padded to four bytes.
                flat[at : at + 8] = b"\3\0\0\0UTC\0"
    if zones:
        data[thrift.at - len(text) : thrift.at] = base64.b64encode(flat)
    return zones


class _Flatbuffer(bytearray):
    def follow(self, at: int) -> int:
        return at + self._number("<I", at)

    def slot(self, table: int, index: int) -> int:
        """Where the table's field is, or 0."""
        slots, entry = table - self._number("<i", table), 4 + 2 * index
        offset = self._number("<H", slots + entry) if entry < self._number("<H", slots) else 0
        return offset and table + offset

    def tables(self, table: int, index: int) -> list[int]:
        if not (slot := self.slot(table, index)):
            return []
        vector = self.follow(slot)
        return [self.follow(vector + 4 + 4 * i) for i in range(self._number("<I", vector))]

    def text(self, at: int) -> str:
        return self[at + 4 : at + 4 + self._number("<I", at)].decode()

    def _number(self, form: str, at: int) -> int:
        return int(struct.unpack_from(form, self, at)[0])


def _zones_in(flat: _Flatbuffer, field: int) -> Iterator[int]:
    is_time = (kind := flat.slot(field, 2)) and flat[kind] == _TIMESTAMP
    if is_time and (zone := flat.slot(flat.follow(flat.slot(field, 3)), 1)):
        yield flat.follow(zone)
    for child in flat.tables(field, 5):
        yield from _zones_in(flat, child)


@functools.cache
def _is_known(zone: str) -> bool:
    try:
        pl.Series([0], dtype=pl.Datetime("us", "UTC")).dt.convert_time_zone(zone)
    except pl.exceptions.PolarsError:
        return False
    return True
