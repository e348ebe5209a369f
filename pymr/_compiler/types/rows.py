"""A row of named columns: a table's dict, or a DataFrame's Series. Only its cells can be read."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pymr._base.modules import loaded
from pymr._columns.rows import NAME
from pymr._compiler.ir.nodes import Kind
from pymr._compiler.symbolic.paths import Path, RaisesError
from pymr._compiler.symbolic.rules import primitive, rule
from pymr._compiler.symbolic.values import (
    NONE,
    Known,
    Library,
    Number,
    UnsupportedError,
    Value,
    constant_number,
    number,
    unsupported,
)
from pymr._compiler.types import text_operators, texts
from pymr._compiler.types.functions import Method

# A label that is not known while compiling is compared with each of this many.
_MOST_LABELS_TRIED = 40


class Row(Value):
    """The boundary says how a cell is read."""

    kind: type
    labels: tuple[int | str, ...]

    @property
    def python_type(self) -> type:
        return self.kind

    def describe(self) -> str:
        return "whole row"

    def give_cell(self, path: Path, place: int) -> None:
        raise NotImplementedError

    def resolved(self, path: Path) -> Value:
        raise UnsupportedError("uses a whole row")

    def own_method(self, name: str) -> Value | None:
        return {"__getitem__": Library(_getitem), "__contains__": Library(_contains)}.get(name)

    def attribute(self, path: Path, name: str) -> Value | None:
        if name == "get":
            return Method(Library(_get if self.kind is dict else _get_by_name), self)
        if self.kind is not dict and name == "name":
            self.give_cell(path, NAME)
        elif self.kind is dict or name.startswith("_") or path.method(self.kind, name):
            raise UnsupportedError(f"reads `.{name}` of a row")
        else:
            _find(path, self, Known(name), self.give_cell, _raising(AttributeError))
        return None


def _raising(kind: type[Exception]) -> Callable[[Path], None]:
    def throw(_: Path) -> None:
        raise RaisesError(kind)

    return throw


def _find(
    path: Path,
    row: Row,
    key: Value,
    found: Callable[[Path, int], None],
    absent: Callable[[Path], None],
) -> None:
    def at(path: Path, label: object) -> None:
        if row.labels.count(label) > 1:
            raise UnsupportedError(f"reads the label {label!r}, which several columns have")
        found(path, row.labels.index(label))

    label = constant_number(key) if key.python_type is int else None
    if key.python_type is str:
        label = path.translation.recorder.fixed_string(key)
    if label in row.labels:
        at(path, label)
        return
    if label is None:
        path.translation.heap.lacks_a_constant = True
        if key.python_type is not str or len(row.labels) > _MOST_LABELS_TRIED:
            raise UnsupportedError(f"looks in a row for a {key.describe()} that varies")
        for each in dict.fromkeys(each for each in row.labels if type(each) is str):
            path.either(text_operators.are_equal(path, key, texts.literal(path, each)), at, each)
    absent(path)


@primitive
def _getitem(path: Path, row: Row, key: Value, /) -> None:
    _find(path, row, key, row.give_cell, _raising(KeyError))


@primitive
def _get(path: Path, row: Row, key: Value, default: Value = NONE, /) -> None:
    _find(path, row, key, row.give_cell, lambda path: path.give(default))


def _get_by_name(row: Any, key: Any, default: Any = None) -> Any:
    return _get(row, key, default)


@primitive
def _contains(path: Path, row: Row, key: Value, /) -> None:
    _find(path, row, key, lambda path, _: path.give(number(True)), lambda p: p.give(number(False)))


# `pd.notna` calls this.
@rule("pandas.core.dtypes.missing.isna")
def _is_missing(path: Path, obj: Value) -> Value:
    kind, pandas = obj.python_type, loaded("pandas")
    if isinstance(obj, Number):
        is_float = obj.node.kind is Kind.FLOAT
        return Number(path.emit("!=", obj.node, obj.node)) if is_float else number(False)
    if kind in (type(None), type(pandas.NA), type(pandas.NaT)):
        return number(True)
    if kind in (str, bytes, int, np.str_, pandas.Timestamp, pandas.Timedelta):
        return number(False)
    if kind.__module__ == "datetime":
        return number(False)
    raise unsupported("pd.isna", obj)
