"""The result of a reduction by key."""

import heapq
import operator
from collections.abc import ItemsView, Iterator, Mapping, ValuesView
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pymr._columns.keys import one_nan
from pymr._columns.packing import pack

Column: TypeAlias = "list[Any] | NDArray[Any]"

_SHOWN_GROUPS = 6
_BOXED_AT_ONCE = 2048


class Headings(NamedTuple):
    """The names of the keys' columns and of the results', where they have any."""

    keys: tuple[str, ...] = ()
    values: tuple[str, ...] = ()


class Groups(Mapping[Any, Any]):
    """A read-only mapping from each key to its result, in order of first appearance.

    >>> import pymr
    >>> sold = pymr.reduce_by_key("sum", ["fig", "plum", "fig"], [2, 9, 5])
    >>> sold
    Groups({'fig': 7, 'plum': 9})
    >>> sold["fig"], sold == {"plum": 9, "fig": 7}
    (7, True)
    """

    __slots__ = ("_headings", "_keys", "_positions", "_values")
    __module__ = "pymr"

    def __init__(
        self, keys: Column, values: "Column | tuple[Column, ...]", headings: Any = ()
    ) -> None:
        self._headings = Headings(*headings)
        self._keys = keys
        self._values = values
        self._positions: dict[Any, int] | None = None

    @classmethod
    def from_columns(cls, keys: Column, values: "Column | tuple[Column, ...]") -> "Groups":
        """From distinct keys and their values. A tuple of columns makes each value a tuple.

        >>> Groups.from_columns(["a", "b"], ([1, 2], [3, 4]))
        Groups({'a': (1, 3), 'b': (2, 4)})
        """
        return cls(keys, values)

    @classmethod
    def from_dict(cls, groups: dict[Any, Any], width: int | None = None) -> "Groups":
        """From a dict. With `width`, each value is a tuple of that many results.

        >>> Groups.from_dict({"a": 1})
        Groups({'a': 1})
        """
        values = list(groups.values())
        if width is None:
            return cls(list(groups), values)
        return cls(list(groups), tuple([row[i] for row in values] for i in range(width)))

    def to_numpy(self) -> tuple[NDArray[Any], Any]:
        """The keys and the values as read-only arrays; a tuple of them for a tuple of reducers.

        >>> Groups.from_dict({7: 0.5, 3: 1.5}).to_numpy()
        (array([7, 3]), array([0.5, 1.5]))
        """
        if isinstance(self._values, tuple):
            return _as_array(self._keys), tuple(map(_as_array, self._values))
        return _as_array(self._keys), _as_array(self._values)

    def to_pandas(self) -> Any:
        """A pandas DataFrame with a column for each reducer, and the keys as its index.

        >>> import pymr
        >>> pymr.reduce_by_key(("min", "max"), [7, 3, 7], [1, 2, 5]).to_pandas().loc[7].to_dict()
        {'min': 1, 'max': 5}
        """
        from pymr._columns.frames import pandas_frame

        return pandas_frame(*self._headed())

    def to_polars(self) -> Any:
        """A Polars DataFrame with the keys, and then a column for each reducer.

        >>> import pymr
        >>> pymr.reduce_by_key("sum", ["a", "b", "a"], [1, 2, 5]).to_polars().to_dicts()
        [{'key': 'a', 'sum': 6}, {'key': 'b', 'sum': 2}]
        """
        from pymr._columns.frames import polars_frame

        return polars_frame(*self._headed())

    def most_common(self, n: int | None = None) -> list[tuple[Any, Any]]:
        """The `n` pairs with the largest values, or all; ties stay in order of first appearance.

        >>> Groups.from_dict({"a": 1, "b": 5, "c": 1}).most_common(2)
        [('b', 5), ('a', 1)]
        """
        n = len(self) if n is None else min(operator.index(n), len(self))
        if n <= 0:
            return []
        first = self._values[0] if isinstance(self._values, tuple) else self._values
        is_numeric = isinstance(first, np.ndarray) and first.dtype.kind in "biuf"
        if is_numeric and first is self._values:
            return list(self._take(_largest(first, n)[:n]).items())
        candidates = self._take(np.sort(_largest(first, n))) if is_numeric else self
        return heapq.nlargest(n, candidates.items(), key=lambda item: _rank(item[1]))

    def __getitem__(self, key: Any) -> Any:
        if self._positions is None:
            self._positions = {one_nan(each): i for i, each in enumerate(self)}
        position = self._positions.get(one_nan(key))
        if position is None:
            raise KeyError(key)
        if isinstance(self._values, tuple):
            return tuple(_item(column, position) for column in self._values)
        return _item(self._values, position)

    def __iter__(self) -> Iterator[Any]:
        return _iterate(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def values(self) -> ValuesView[Any]:
        return _Values(self)

    def items(self) -> ItemsView[Any, Any]:
        return _Items(self)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping):
            return NotImplemented
        return len(self) == len(other) and _as_dict(self) == _as_dict(other)

    def __repr__(self) -> str:
        shown = self._take(np.arange(min(len(self), _SHOWN_GROUPS)))
        pairs = [f"{key!r}: {_brief(value)}" for key, value in shown.items()]
        if len(self) > len(shown):
            pairs.append(f"... {len(self) - len(shown):,} more")
        return f"Groups({{{', '.join(pairs)}}})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Groups, (self._keys, self._values, (*self._headings,))

    def _headed(self) -> tuple[dict[str, Column], dict[str, Column]]:
        """The keys' columns and the results'. Tuples of one length have a column for each part."""
        keys, (key_names, value_names) = [self._keys], self._headings
        if isinstance(self._keys, list):
            widths = {len(key) if isinstance(key, tuple) else 0 for key in self._keys}
            if len(widths) == 1 and 0 not in widths:
                keys = list(map(list, zip(*self._keys, strict=True)))
            elif not widths:
                keys = [[] for _ in key_names] or keys
        values = self._values if isinstance(self._values, tuple) else (self._values,)
        taken: set[str] = set()
        return _named(keys, key_names, "key", taken), _named(values, value_names, "value", taken)

    def _iterate_values(self) -> Iterator[Any]:
        if isinstance(self._values, tuple):
            return zip(*map(_iterate, self._values), strict=True)
        return _iterate(self._values)

    def _take(self, positions: NDArray[np.intp]) -> "Groups":
        def take(column: Column) -> Column:
            if isinstance(column, np.ndarray):
                return column[positions]
            return [column[position] for position in positions.tolist()]

        values = self._values
        taken = tuple(map(take, values)) if isinstance(values, tuple) else take(values)
        return Groups(take(self._keys), taken)


class _Values(ValuesView[Any]):
    _mapping: Groups

    def __iter__(self) -> Iterator[Any]:
        return self._mapping._iterate_values()


class _Items(ItemsView[Any, Any]):
    _mapping: Groups

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        return zip(self._mapping, self._mapping._iterate_values(), strict=True)


def _named(columns: Any, names: Any, stem: str, taken: set[str]) -> dict[str, Column]:
    if len(names) != len(columns):
        names = [stem] if len(columns) == 1 else [f"{stem}_{i}" for i in range(len(columns))]
    named = {}
    for name, column in zip(names, columns, strict=True):
        while name in taken:
            name += "_"
        taken.add(name)
        named[name] = column
    return named


def _as_dict(mapping: Mapping[Any, Any]) -> dict[Any, Any]:
    return {one_nan(key): value for key, value in mapping.items()}


def _brief(value: Any) -> str:
    if type(value) is list and len(value) > _SHOWN_GROUPS:
        return f"{repr(value[:_SHOWN_GROUPS])[:-1]}, ...]"
    return repr(value)


def _holds_dates(column: Column) -> bool:
    return isinstance(column, np.ndarray) and column.dtype.kind in "mM"


def _item(column: Column, position: int) -> Any:
    return column.item(position) if isinstance(column, np.ndarray) else column[position]


def _iterate(column: Column) -> Iterator[Any]:
    if isinstance(column, list) or _holds_dates(column):
        yield from column
    else:
        for start in range(0, len(column), _BOXED_AT_ONCE):
            yield from column[start : start + _BOXED_AT_ONCE].tolist()


def _as_array(column: Column) -> NDArray[Any]:
    if isinstance(column, np.ndarray):
        array = column.view()
    elif any(isinstance(item, list | tuple | np.ndarray) for item in column):
        array = np.fromiter(column, object, len(column))
    else:
        array = pack(column)
    array.flags.writeable = False
    return array


def _largest(values: Any, n: int) -> NDArray[np.intp]:
    """The positions of the `n` largest values and their ties, descending and stable."""
    descending = -values if values.dtype.kind == "f" else ~values
    bound = np.partition(descending, n - 1)[n - 1]
    candidates = np.flatnonzero(~(descending > bound))
    return candidates[np.argsort(descending[candidates], kind="stable")]


def _rank(value: Any) -> tuple[Any, ...]:
    """None and NaN rank lowest."""
    if type(value) is tuple:
        return True, *map(_rank, value)
    return (False,) if value is None or value != value else (True, value)
