"""The progress bar."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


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
