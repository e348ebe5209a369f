"""A line on standard error that shows a long job moving, where a person is watching."""

import os
import sys
import threading
import time
from typing import Self

_QUIET_SECONDS = 1.0
_REFRESH_SECONDS = 0.2


class Progress:
    """Drawn by its own thread, since a job can spend seconds inside one native call."""

    def __init__(self) -> None:
        self._done = 0
        self._total = 0
        self._unit = ""
        self._is_over = threading.Event()
        self._thread = threading.Thread(target=self._draw, daemon=True)

    def __enter__(self) -> Self:
        if sys.stderr and sys.stderr.isatty():
            self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._erase()

    def expect(self, total: int, unit: str) -> None:
        """The total is 0 where it is not known."""
        self._total, self._unit = total, unit

    def hand_over(self) -> bool:
        """The `progress=` for an operation that has a better bar of its own, made as quiet."""
        is_watched = self._thread.is_alive()
        self._erase()
        if is_watched:
            os.environ.update(TQDM_DELAY=str(_QUIET_SECONDS), TQDM_LEAVE="")
        return is_watched

    def advance(self, amount: int) -> None:
        self._done += amount

    def make_way(self) -> None:
        """Call before printing results, which may reach the same terminal, even through a pipe."""
        if not sys.stdout.seekable():
            self._erase()

    def _erase(self) -> None:
        self._is_over.set()
        if self._thread.is_alive():
            self._thread.join()

    def _draw(self) -> None:
        start = time.monotonic()
        if self._is_over.wait(_QUIET_SECONDS):
            return
        from tqdm import tqdm

        with tqdm(bar_format="{desc}", leave=False, dynamic_ncols=True) as line:
            while not self._is_over.is_set():
                line.set_description_str(
                    tqdm.format_meter(
                        self._done,
                        self._total,
                        time.monotonic() - start,
                        ncols=line.format_dict["ncols"],
                        unit=self._unit,
                        unit_scale=self._done >= 1000,
                        bar_format=None if self._done else "working [{elapsed}]",
                    )
                )
                self._is_over.wait(_REFRESH_SECONDS)
