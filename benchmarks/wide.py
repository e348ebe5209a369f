"""Every operation through every kind of input, at three sizes, against plain Python."""

import gc
import math
import platform
import tempfile
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import pymr
from benchmarks.peers import CORES
from benchmarks.report import with_block
from benchmarks.wide_operations import OPERATIONS, Functions, Given, Operation, values

NAME = "wide"
SMALL, MEDIUM, LARGE, LARGE_OBJECTS = 100, 100_000, 20_000_000, 2_000_000
GOAL, ALLOWANCE = 0.85, 20e-6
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
    largest: int | None = LARGE
    # For items that can be read only once: "iterator", "lines" or "words".
    stream: str = ""


START = datetime(2000, 1, 1)
INPUTS = [
    Input("list", lambda n: shuffled(n).tolist(), largest=LARGE_OBJECTS),
    Input("list, sorted floats", lambda n: (np.arange(n) / 2).tolist(), largest=None),
    Input("list, all equal", lambda n: [7] * n, largest=None),
    Input("list, strings", lambda n: strings(n).tolist(), STRINGS, LARGE_OBJECTS),
    Input("list, dates", lambda n: times(n).tolist(), dates(START), None),
    Input("range", range, largest=LARGE_OBJECTS),
    Input("iterator", lambda n: shuffled(n).tolist(), largest=None, stream="iterator"),
    Input("int64", shuffled),
    Input("int32, reversed", lambda n: np.arange(n, 0, -1, dtype=np.int32), largest=None),
    Input("uint8, skewed", lambda n: skewed(n).astype(np.uint8)),
    Input("float32, all equal", lambda n: np.full(n, 2.5, np.float32), largest=None),
    Input("float64, strided", lambda n: shuffled(n).astype(float).repeat(2)[::2]),
    Input("array, strings", strings, STRINGS, None),
    Input("array, dates", times, dates(np.datetime64(START, "s")), None),
    Input("Series", lambda n: pd.Series(shuffled(n))),
    Input("Series, strings", lambda n: pd.Series(strings(n)), STRINGS, None),
    Input(
        "Series, dates",
        lambda n: pd.Series(times(n)),
        dates(pd.Timestamp(START).as_unit("s")),
        None,
    ),
    Input("lines", lambda n: strings(n).tolist(), STRINGS, None, "lines"),
    Input("words", lambda n: strings(n).tolist(), STRINGS, None, "words"),
]


class Cell(NamedTuple):
    seconds: float
    plain: float

    @property
    def is_miss(self) -> bool:
        return self.plain < GOAL * (self.seconds - ALLOWANCE)

    def __str__(self) -> str:
        scale, unit = (1e3, "ms") if self.seconds >= 1e-3 else (1e6, "µs")
        text = f"{brief(self.seconds * scale)} {unit} {brief(self.plain / self.seconds)}x"
        return f"**{text}**" if self.is_miss else text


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
    for _ in range(max(len(data.xs) <= MEDIUM, min(30, int(0.05 / plain)))):
        seconds = min(seconds, data.call(operation, False)[0])
        plain = min(plain, data.call(operation, True)[0])
    return Cell(seconds, plain)


def measure_large(operation: Operation, data: Data, sample: Cell) -> Cell:
    if operation.name == "binary_search":
        return measure(operation, data)
    seconds = data.call(operation, False)[0]
    plain = sample.plain * len(data.xs) / MEDIUM
    if plain < 2 * seconds:
        # Scaling flatters plain Python, whose data would fit in the cache.
        return measure(operation, data)
    return Cell(seconds, plain)


Row = dict[str, Cell]


def rows_of(kind: Input, folder: Path) -> Iterator[tuple[int, str, Row]]:
    row: Row = {}
    for n in filter(None, (SMALL, MEDIUM, kind.largest)):
        data = Data(kind, n, folder)
        gc.collect()
        operations = list(filter(data.suits, OPERATIONS))
        if n <= MEDIUM:
            row = {each.name: measure(each, data) for each in operations}
        else:
            fewer = data if n == LARGE_OBJECTS else Data(kind, LARGE_OBJECTS, folder)
            row = {
                each.name: measure_large(
                    each, fewer if each.name == "map_reduce" else data, row[each.name]
                )
                for each in operations
            }
        yield LARGE if n > MEDIUM else n, kind.name + ", 2M" * (n == LARGE_OBJECTS), row


def table(n: int, rows: dict[str, Row]) -> str:
    names = [operation.name for operation in OPERATIONS]
    cells = [cell for row in rows.values() for cell in row.values()]
    mean = math.exp(sum(math.log(cell.plain / cell.seconds) for cell in cells) / len(cells))
    lines = [["Input", *names], ["---", *["--:"] * len(names)]]
    lines += [[label, *(str(row.get(name, "")) for name in names)] for label, row in rows.items()]
    return (
        f"{n:,} items: {sum(cell.is_miss for cell in cells)} of {len(cells)} cells miss, "
        f"and the geometric mean is {brief(mean)}x.\n\n"
    ) + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def publish(page: Path) -> str:
    """Update the page, and return the tables."""
    tables: dict[int, dict[str, Row]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for kind in INPUTS:
            for n, label, row in rows_of(kind, Path(folder)):
                tables.setdefault(n, {})[label] = row
    block = "\n\n".join(table(n, rows) for n, rows in tables.items())
    versions = ", ".join(f"{name} {version(name)}" for name in ("pymr", "numpy", "pandas"))
    setting = (
        f"<sub>{platform.machine()}, {CORES} cores, {platform.system()}; "
        f"Python {platform.python_version()}, {versions}.</sub>"
    )
    text = with_block(page.read_text(encoding="utf-8"), NAME, f"{block}\n\n{setting}")
    page.write_text(text, encoding="utf-8")
    return block
