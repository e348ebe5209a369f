"""Named reductions by key over the columns of a table, in one pass. Missing cells are skipped."""

import functools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pymr._base import runs
from pymr._io.tables.reader import Batch, Reader, Request, Use
from pymr._jobs.options import Options
from pymr._native import group
from pymr._native.pool import Threads
from pymr._reducing.names import Named
from pymr._reducing.tallies import Table, Tally

# A reducer's name and its column. "count" with no column counts rows.
Aggregate = tuple[str, str | None]

_ALONE = Threads(1)
_ROWS_BETWEEN_MERGES = 1 << 18
_UFUNCS: dict[str, np.ufunc] = {"sum": np.add, "mean": np.add, "min": np.minimum, "max": np.maximum}
NEED_NUMBERS = frozenset({"sum", "mean", "prod", "var", "std", "quantile"})


class _Folded(NamedTuple):
    """For each group: how many values it had and, where it had any, what they came to."""

    counts: NDArray[np.int64]
    totals: NDArray[Any] | None


class _Part(NamedTuple):
    keys: list[pl.Series]
    folds: list[_Folded]


def group_table(
    reader: Reader, by: list[str], aggregates: list[Aggregate], options: Options
) -> tuple[list[Any], tuple[list[Any], ...]]:
    """The keys in order of first appearance, and a column of results for each aggregate."""
    uses: dict[str, Use] = {}
    for name, column in aggregates:
        if column is not None and uses.get(column) is not Use.NUMBER:
            use = uses.get(column, Use.PRESENCE) if name == "count" else Use.VALUE
            uses[column] = Use.NUMBER if name in NEED_NUMBERS else use
    is_folded = all(name == "count" or name in _UFUNCS for name, _ in aggregates)
    request: Request = [(key, Use.KEY if is_folded else Use.VALUE) for key in by]
    request += uses.items()
    if not is_folded:
        return _tallied(_mapped(reader, lambda batch: batch, request, options), len(by), aggregates)
    names = [name for name, _ in aggregates]
    parts: list[_Part] = []
    fold = functools.partial(_fold_batch, len(by), aggregates)
    for part in _mapped(reader, fold, request, options):
        parts.append(part)
        sizes = [len(each.keys[0]) for each in parts]
        if sum(sizes[1:]) > max(sizes[0], _ROWS_BETWEEN_MERGES) or len(parts) > 100:
            parts = [_merged(parts, names)]
    if not parts:
        return [], tuple([] for _ in names)
    whole = _merged(parts, names)
    # Keys that were written differently, such as 1.5 and 1.50, meet only now.
    whole = _merged([_Part(list(map(reader.typed_keys, whole.keys)), whole.folds)], names)
    return key_list(whole.keys), tuple(map(_answers, names, whole.folds))


def _mapped(
    reader: Reader, f: Callable[[Batch], Any], request: Request, options: Options
) -> Iterator[Any]:
    def counted(batch: Batch) -> tuple[int, Any]:
        return len(batch.codes.get(0, batch.columns[0])), f(batch)

    for rows, result in _shown(reader.map(counted, request, options.workers), options):
        runs.current().count_natively(rows, options.workers)
        yield result


def _shown(batches: Iterator[Any], options: Options) -> Iterable[Any]:
    if not options.progress:
        return batches
    from tqdm.auto import tqdm

    return tqdm(batches, unit=" blocks", delay=0.5, leave=False)


def key_list(keys: list[pl.Series]) -> list[Any]:
    lists = [key.to_list() for key in keys]
    return lists[0] if len(lists) == 1 else list(zip(*lists, strict=True))


def _codes(key: pl.Series) -> NDArray[Any]:
    """Under 2**32, and equal where the keys are."""
    if key.dtype == pl.Null:
        return np.zeros(len(key), np.uint32)
    if key.dtype == pl.String:
        key = key.cast(pl.Categorical)
    codes = key.to_physical() if key.dtype == pl.Categorical else key.rank("dense")
    return (codes + 1).fill_null(0).to_numpy() if codes.has_nulls() else codes.to_numpy()


def _number_groups(keys: list[pl.Series]) -> tuple[NDArray[Any], list[pl.Series], NDArray[Any]]:
    """The group of each row, and the keys and size of each group."""
    places, rows = None, np.arange(len(keys[0]), dtype=np.uint32)
    for key in keys:
        codes = _codes(key) if places is None else places.astype(np.int64) << 32 | _codes(key)
        distinct, found = group.fold({"count", "min"}, codes, rows, _ALONE)
        places = group.numbers(codes, distinct, _ALONE)
    assert places is not None
    return places, [key.gather(found["min"]) for key in keys], found["count"]


def as_array(column: pl.Series) -> NDArray[Any]:
    """For one with no missing cells. What NumPy has no number for stays a Python object."""
    if column.dtype.is_float():
        return column.cast(pl.Float64).to_numpy()
    if column.dtype.is_integer() and column.dtype not in (pl.UInt64, pl.Int128, pl.UInt128):
        return column.cast(pl.Int64).to_numpy()
    return np.fromiter(column.to_list(), object, len(column))


def _fold(name: str, places: NDArray[Any], values: NDArray[Any], size: int) -> NDArray[Any]:
    ufunc = _UFUNCS[name]
    if ufunc is np.add and values.dtype.kind == "i" and len(values):
        may_wrap = max(int(values.max()), -int(values.min())) * len(values) >= 2**63
        values = values.astype(object) if may_wrap else values
    totals = np.zeros(size, values.dtype)
    if ufunc is not np.add:
        totals[places] = values
    with np.errstate(all="ignore"):
        ufunc.at(totals, places, values)
    return totals


def _number_batch(width: int, batch: Batch) -> tuple[NDArray[Any], list[pl.Series], NDArray[Any]]:
    keys, codes = batch.columns[:width], batch.codes
    if width > 1 or not codes:
        return _number_groups([k.gather(codes[i]) if i in codes else k for i, k in enumerate(keys)])
    places, keys, _ = _number_groups(keys)
    places = places.astype(np.intp).take(codes[0])
    return places, keys, np.bincount(places)


def _fold_batch(width: int, aggregates: list[Aggregate], batch: Batch) -> _Part:
    places, keys, sizes = _number_batch(width, batch)
    columns = {column.name: column for column in batch.columns[width:]}
    folds = []
    for name, source in aggregates:
        counts, present, totals = sizes, places, None
        if source is not None and columns[source].has_nulls():
            present = places[columns[source].is_not_null().to_numpy()]
            counts = np.bincount(present, minlength=len(sizes))
        if source is not None and name != "count":
            totals = _fold(name, present, as_array(columns[source].drop_nulls()), len(sizes))
        folds.append(_Folded(counts, totals))
    return _Part(keys, folds)


def _merged(parts: list[_Part], names: list[str]) -> _Part:
    frames = [pl.DataFrame({str(i): key for i, key in enumerate(part.keys)}) for part in parts]
    joined = pl.concat(frames, how="vertical_relaxed").get_columns()
    places, keys, _ = _number_groups(joined)
    size, folds = len(keys[0]), []
    for name, *each in zip(names, *(part.folds for part in parts), strict=True):
        counts, totals = np.concatenate([folded.counts for folded in each]), None
        if name != "count":
            values = np.concatenate([folded.totals for folded in each])
            totals = _fold(name, places[counts > 0], values[counts > 0], size)
        folds.append(_Folded(_fold("sum", places, counts, size), totals))
    return _Part(keys, folds)


def _answers(name: str, folded: _Folded) -> list[Any]:
    counts: list[int] = folded.counts.tolist()
    if folded.totals is None:
        return counts
    pairs = zip(folded.totals.tolist(), counts, strict=True)
    return [None if not n else total / n if name == "mean" else total for total, n in pairs]


def _tallied(
    batches: Iterable[Batch], width: int, aggregates: list[Aggregate]
) -> tuple[list[Any], tuple[list[Any], ...]]:
    """For the reducers that no ufunc can merge."""
    tallies = [Tally(Named(name, by_key=True), associative=False) for name, _ in aggregates]
    tables: list[Table] = [{} for _ in aggregates]
    order: dict[Any, None] = {}
    for batch in batches:
        keys = [key if key == key else math.nan for key in key_list(batch.columns[:width])]
        order |= dict.fromkeys(keys)
        columns = {column.name: column.to_list() for column in batch.columns[width:]}
        for tally, table, (_, source) in zip(tallies, tables, aggregates, strict=True):
            pairs = zip(keys, [0] * len(keys) if source is None else columns[source], strict=True)
            tally.filer(table)([pair for pair in pairs if pair[1] is not None])
            tally.shorten(table, is_from_the_start=True)
    results = []
    for tally, table, (name, _) in zip(tallies, tables, aggregates, strict=True):
        answers, nothing = tally.answers(table), 0 if name == "count" else None
        results.append([answers.get(key, [] if name == "list" else nothing) for key in order])
    return list(order), tuple(results)
