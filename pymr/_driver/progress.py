"""The progress bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pymr._io.source import Source

# Told how many more items are done.
Report = Callable[[int], object]


class Bar:
    """`total` may be set at any time. Without a `meter` to draw on, it shows nothing."""

    def __init__(self, total: int | None = None, meter: Any = None) -> None:
        self.total = total
        self._meter = meter

    def advance(self, items: int) -> None:
        """A negative number takes back work that must be done again."""
        if (meter := self._meter) is not None:
            # A total that is only an estimate may be overtaken.
            meter.total = self.total and max(self.total, meter.n + items)
            meter.update(items)


@contextmanager
def bar(is_shown: bool, total: int | None) -> Iterator[Bar]:
    if not is_shown:
        yield Bar(total)
        return
    from tqdm.auto import tqdm

    with tqdm(total=total) as meter:
        shown = Bar(total, meter)
        yield shown
        shown.advance(0)


@contextmanager
def bar_for(source: Source) -> Iterator[Report]:
    """Its total follows what the source learns of its own length."""
    first = source.rest.position(0) if len(source.rest) else 0

    def total() -> int | None:
        rest = source.rest
        if not rest.stop or (source.whole is None and not source.knows_size):
            return None
        read = rest.position(len(rest) - 1) + 1 - first
        return read + source.expected_items - len(rest)

    def report(items: int) -> None:
        shown.total = total()
        shown.advance(items)

    with bar(True, total()) as shown:
        yield report
