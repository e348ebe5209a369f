"""Every operation through every kind of input, at three sizes, against plain Python."""

import gc
import json
import statistics
import tempfile
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from itertools import starmap
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import pymr
from benchmarks.breadth import rewrite, table
from benchmarks.registry import RESULTS
from benchmarks.wide_operations import OPERATIONS, Functions, Given, Operation, values

NAME = "wide"
SMALL, MEDIUM, LARGE = 100, 100_000, 2_000_000
MOST_NAMED = 3
# Until so much has been spent on a function, compiling it would not have paid.
WARM_UP_SECONDS = 0.1
GOAL, ALLOWANCE = 0.9, 20e-6
# For a call that is shorter, the excess says more than the ratio.
SHORT = 250e-6
DISTINCT = 50_000

NUMBERS = Functions(
    "sum",
    lambda x: x * x + 1,
    lambda x: x % 3 == 0,
    lambda a, b: a if a > b else b,
    lambda x: [(x % 10, 1)],
)
STRINGS = Functions(
    "max", lambda s: s.upper(), lambda s: "7" in s, NUMBERS.combine, lambda s: [(s[-1], 1)]
)


def dates(start: Any) -> Functions:
    return Functions(
        "max", lambda d: d - start, lambda d: d > start, NUMBERS.combine, lambda d: [(d > start, 1)]
    )


def shuffled(n: int) -> NDArray[Any]:
    """The last item is like no other, so a search for it reads them all."""
    numbers = np.random.default_rng(0).integers(DISTINCT, size=n)
    numbers[-1] = DISTINCT
    return numbers


def skewed(n: int) -> Any:
    return 250 // (DISTINCT + 1 - shuffled(n)) ** 0.5


def strings(n: int) -> Any:
    return np.char.add("w", np.arange(DISTINCT + 1).astype("U5"))[shuffled(n)]


def times(n: int) -> Any:
    return (shuffled(n) * 40_000).astype("M8[s]")


class Input(NamedTuple):
    name: str
    make: Callable[[int], Any]
    functions: Functions = NUMBERS
    is_large_too: bool = True
    # For items that can be read only once: "iterator", "lines" or "words".
    stream: str = ""


START = datetime(2000, 1, 1)
INPUTS = [
    Input("list", lambda n: shuffled(n).tolist()),
    Input("list, sorted floats", lambda n: (np.arange(n) / 2).tolist(), is_large_too=False),
    Input("list, all equal", lambda n: [7] * n, is_large_too=False),
    Input("list, strings", lambda n: strings(n).tolist(), STRINGS),
    Input("list, dates", lambda n: times(n).tolist(), dates(START), False),
    Input("range", range),
    Input("iterator", lambda n: shuffled(n).tolist(), is_large_too=False, stream="iterator"),
    Input("int64", shuffled),
    Input("int32, reversed", lambda n: np.arange(n, 0, -1, dtype=np.int32), is_large_too=False),
    Input("uint8, skewed", lambda n: skewed(n).astype(np.uint8)),
    Input("float32, all equal", lambda n: np.full(n, 2.5, np.float32), is_large_too=False),
    Input("float64, strided", lambda n: shuffled(n).astype(float).repeat(2)[::2]),
    Input("array, strings", strings, STRINGS, False),
    Input("array, dates", times, dates(np.datetime64(START, "s")), False),
    Input("Series", lambda n: pd.Series(shuffled(n))),
    Input("Series, strings", lambda n: pd.Series(strings(n)), STRINGS, False),
    Input(
        "Series, dates",
        lambda n: pd.Series(times(n)),
        dates(pd.Timestamp(START).as_unit("s")),
        False,
    ),
    Input("lines", lambda n: strings(n).tolist(), STRINGS, False, "lines"),
    Input("words", lambda n: strings(n).tolist(), STRINGS, False, "words"),
]


class Cell(NamedTuple):
    seconds: float
    plain: float

    @property
    def is_miss(self) -> bool:
        return self.seconds > max(self.plain / GOAL, self.plain + ALLOWANCE)

    @property
    def ratio(self) -> float:
        return self.plain / self.seconds

    @property
    def badness(self) -> float:
        return self.seconds - self.plain if self.seconds < SHORT else 1 / self.ratio

    def __str__(self) -> str:
        excess = self.seconds - self.plain
        return f"+{excess * 1e6:.0f} µs" if self.seconds < SHORT else f"{brief(self.ratio)}x"


def brief(value: float) -> str:
    return f"{value:.0f}" if value >= 10 else f"{value:.2g}"


def read(path: Path, stream: str) -> Iterator[str]:
    with path.open(encoding="utf-8") as file:
        for line in file:
            if stream == "lines":
                yield line.removesuffix("\n")
            else:
                yield from line.split()


class Data:
    """One input at one size."""

    def __init__(self, kind: Input, n: int, folder: Path) -> None:
        self.kind, self.xs, self.path = kind, kind.make(n), folder / f"{n}.txt"
        self.ordered = None if kind.stream else pymr.sort(self.xs)
        xs = self.xs
        rows: Any = None
        cells = xs.iloc if isinstance(xs, pd.Series) else xs
        if kind.stream in ("lines", "words"):
            width = 1 if kind.stream == "lines" else 10
            lines = (" ".join(xs[i : i + width]) + "\n" for i in range(0, n, width))
            self.path.write_text("".join(lines), encoding="utf-8")
        elif isinstance(xs, list) and not kind.stream:
            rows = list(zip(xs, reversed(xs), strict=True))
        elif isinstance(xs, np.ndarray) and kind.functions is NUMBERS and n <= MEDIUM:
            rows = np.column_stack([xs, xs[::-1]])
        self.given = Given(kind.functions, values(cells[-1:])[0], cells[::10], rows)

    def suits(self, operation: Operation) -> bool:
        lacks = {
            "rows": self.given.rows is None,
            "numbers": self.kind.functions is not NUMBERS,
            "order": self.ordered is None,
        }
        return not lacks.get(operation.needs)

    def call(self, operation: Operation, is_plain: bool) -> tuple[float, Any]:
        xs, stream = self.ordered if operation.needs == "order" else self.xs, self.kind.stream
        run = operation.plain if is_plain else operation.pymr
        started = perf_counter()
        if stream == "iterator":
            xs = iter(self.xs)
        elif stream:
            xs = read(self.path, stream) if is_plain else getattr(pymr, stream)(self.path)
        result = run(xs, self.given)
        return perf_counter() - started, result


def comparable(result: Any) -> Any:
    if isinstance(result, Mapping):
        return list(result.items())
    if isinstance(result, pd.Series):
        return result.index.tolist(), result.tolist()
    return (result.tolist(),) if isinstance(result, np.ndarray) else result


def measure(operation: Operation, data: Data) -> Cell:
    """The best times of calls that take turns. Quick calls get more turns."""
    (seconds, result), (plain, expected) = data.call(operation, False), data.call(operation, True)
    if comparable(result) != comparable(expected):
        raise AssertionError(f"{operation.name} of {data.kind.name} differs from plain Python")
    deadline = perf_counter() + WARM_UP_SECONDS - seconds
    while perf_counter() < deadline:
        data.call(operation, False)
    for _ in range(max(2 if len(data.xs) <= MEDIUM else 1, min(30, int(0.05 / plain)))):
        seconds = min(seconds, data.call(operation, False)[0])
        plain = min(plain, data.call(operation, True)[0])
    return Cell(seconds, plain)


Row = dict[str, Cell]


def rows_of(kind: Input, folder: Path) -> Iterator[tuple[int, Row]]:
    for n in (SMALL, MEDIUM, LARGE)[: 2 + kind.is_large_too]:
        data = Data(kind, n, folder)
        gc.collect()
        yield n, {each.name: measure(each, data) for each in filter(data.suits, OPERATIONS)}


def summary(tables: dict[int, dict[str, Row]]) -> str:
    def line(n: int, rows: dict[str, Row]) -> list[str]:
        cells = [cell for row in rows.values() for cell in row.values()]
        mean = statistics.geometric_mean(cell.ratio for cell in cells)
        misses = sum(cell.is_miss for cell in cells)
        return [f"{n:,}", str(len(cells)), f"{brief(mean)}x", str(misses)]

    return table(["Items", "Cells", "Geometric mean", "Losses"], starmap(line, tables.items()))


def losses(tables: dict[int, dict[str, Row]]) -> str:
    def listed(rows: dict[str, Row], name: str) -> str:
        cells = {kind: row[name] for kind, row in rows.items() if name in row and row[name].is_miss}
        lost = sorted(cells, key=lambda kind: cells[kind].badness, reverse=True)
        named = [f"{kind} {cells[kind]}" for kind in lost[:MOST_NAMED]]
        return "; ".join(named + [f"{len(lost) - MOST_NAMED} more"] * (len(lost) > MOST_NAMED))

    names = [operation.name for operation in OPERATIONS]
    lines = ([name, *(listed(rows, name) for rows in tables.values())] for name in names)
    header = ["Losses, worst first", *(f"{n:,} items" for n in tables)]
    return table(header, (line for line in lines if any(line[1:])))


def publish(page: Path) -> str:
    """Update the page, and return the tables."""
    tables: dict[int, dict[str, Row]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for kind in INPUTS:
            for n, row in rows_of(kind, Path(folder)):
                tables.setdefault(n, {})[kind.name] = row
    RESULTS.mkdir(parents=True, exist_ok=True)
    (RESULTS / f"{NAME}.json").write_text(json.dumps(tables), encoding="utf-8")
    rewrite(page, NAME, block := f"{summary(tables)}\n\n{losses(tables)}")
    return block
