"""What a worker has done of its chunk, in memory that its death leaves to the caller.

The worker notes each item as it starts, and pickles each result as it ends. An item whose result
does not go in ends the chunk, so that no later one can lose it.
"""

import contextlib
import io
import math
import mmap
import struct
import time
from collections.abc import Callable
from typing import Any, BinaryIO, NamedTuple

from pymr._engines.transcript import Event

SIZE = 1 << 20
# An item that has been interrupted may clean up for this long, before its worker is killed.
_GRACE_SECONDS = 0.5

# Each is a double. The caller writes the first three, and the worker the rest.
_MODE, _FIRST, _FIRST_TRIES, _IN_HAND, _TRIES, _DUE, _END = range(7)
_HEADER = 7 * struct.calcsize("d")
_OFF, _ON, _CAREFUL = range(3)
_NOBODY = -1


class Entry(NamedTuple):
    position: int
    result: object
    error: Exception | None
    events: list[Event]


class Loss(NamedTuple):
    """What is known of a chunk whose worker has been lost."""

    entries: list[Entry]
    # The item that it was running, if any, and how many tries that has had.
    position: int | None = None
    tries: int = 0


class Journal:
    def __init__(self, descriptor: int = -1) -> None:
        """In a file of `SIZE` bytes, or else in memory that a fork shares."""
        self._memory = mmap.mmap(descriptor, SIZE)
        self._cells: Any = memoryview(self._memory)[:_HEADER].cast("d")

    # ---- In the caller ----

    def reset(self, first: int, is_wanted: bool, tries: int | None) -> None:
        """Before each chunk. `tries` is as for `Engine.submit`."""
        cells = self._cells
        cells[_MODE] = _CAREFUL if tries is not None else _ON if is_wanted else _OFF
        cells[_FIRST], cells[_FIRST_TRIES] = first, tries or 0
        cells[_IN_HAND], cells[_DUE], cells[_END] = _NOBODY, math.inf, _HEADER

    @property
    def is_overdue(self) -> bool:
        return bool(time.monotonic() > self._cells[_DUE] + _GRACE_SECONDS)

    def loss(self, reader: Callable[[BinaryIO], Any]) -> Loss:
        """Once the worker is dead. `reader` makes an unpickler."""
        cells, entries = self._cells, []
        load = reader(io.BytesIO(self._memory[_HEADER : int(cells[_END])])).load
        # Also at a result that cannot be unpickled, whose item then runs again and says so.
        with contextlib.suppress(Exception):
            while True:
                entries.append(Entry(*load()))
        position = int(cells[_IN_HAND])
        has_ended = position == _NOBODY or (entries and entries[-1].position == position)
        return Loss(entries) if has_ended else Loss(entries, position, int(cells[_TRIES]))

    # ---- In the worker ----

    @property
    def is_on(self) -> bool:
        return bool(self._cells[_MODE] != _OFF)

    def writer(self, make_pickler: Callable[[Any], Any]) -> "Writer":
        self._memory.seek(_HEADER)
        return Writer(self._cells, self._memory, make_pickler(self._memory))


class Writer:
    """The `Witness` of one chunk."""

    def __init__(self, cells: Any, memory: mmap.mmap, pickler: Any) -> None:
        self._cells = cells
        self._tell, self._dump = memory.tell, pickler.dump
        self.is_careful = bool(cells[_MODE] == _CAREFUL)
        self._has_room = True
        # The chunk's output, and how much of it came before the item in hand.
        self.events: list[Event] = []
        self._earlier_events = 0

    def while_it_has_room(self, may_continue: Callable[[], bool] | None) -> Callable[[], bool]:
        return lambda: self._has_room and (may_continue is None or may_continue())

    def tries_used(self, position: int) -> int:
        self._earlier_events = len(self.events)
        return int(self._cells[_FIRST_TRIES]) if position == self._cells[_FIRST] else 0

    def starting(self, position: int, tries: int) -> None:
        cells = self._cells
        cells[_TRIES], cells[_IN_HAND] = tries, position

    def due(self, deadline: float) -> None:
        self._cells[_DUE] = deadline

    def ended(self, position: int, result: object, error: Exception | None) -> None:
        try:
            self._dump((position, result, error, self.events[self._earlier_events :]))
        except Exception:
            self._has_room = False
        else:
            self._cells[_END] = self._tell()
