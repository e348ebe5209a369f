"""Finds the files that items share, so that each sees them as it would in the loop."""

import hashlib
import io
import itertools
import os
import struct
from collections.abc import Iterable

from pymr._guard.effects import Act, Effect
from pymr._native._lists import memory_file

# Two items may do these to one path in either order.
_COMMUTE = {
    *itertools.product([Act.LOOK, Act.READ], repeat=2),
    *itertools.product([Act.LOOK, Act.ADD], repeat=2),
}
_ENTRY = struct.Struct("qqi?")
# The position of the items that ran in the caller.
_EARLIER = -1


def shared_path(earlier: set[Effect], later: set[Effect]) -> str | None:
    """One that the order of two runs of items matters to."""
    acts: dict[str, set[Act]] = {}
    for act, path in earlier:
        acts.setdefault(path, set()).add(act)
    clashes = (p for act, p in later for other in acts.get(p, ()) if (act, other) not in _COMMUTE)
    return min(clashes, default=None)


class Ledger:
    """What each item has done to each path, in one order that all the workers agree on.

    It is a file in memory. A worker appends an entry, and then reads all that came before it.
    """

    def __init__(self, earlier: Iterable[Effect]) -> None:
        self.descriptor = memory_file()
        self._file = io.FileIO(self.descriptor, "w")
        self._file.write(b"".join(_entry(effect, _EARLIER, True) for effect in earlier))
        # What items have done to a path that another had used.
        self.shared_acts: set[int] = set()
        self.appended: set[int] = set()
        self.bytes_written = 0
        self._offset = 0
        # For each path, the lowest and highest position at which each act was done to it.
        self._uses: dict[int, dict[int, tuple[int, int]]] = {}

    def reopen(self) -> None:
        """In a worker, for an offset of its own."""
        own = os.open(f"/proc/self/fd/{self.descriptor}", os.O_RDWR | os.O_APPEND)
        os.dup2(own, self.descriptor, inheritable=False)
        os.close(own)

    def enter(self, effect: Effect, position: int, is_in_turn: bool) -> list[int]:
        """Gives the positions of other items that came to the path first, where that matters.

        If there are any, an entry made out of turn does not count, and must be made again.
        """
        self.bytes_written += os.write(self.descriptor, _entry(effect, position, is_in_turn))
        self._read_to(os.lseek(self.descriptor, 0, os.SEEK_CUR))
        return self._clashes(_key(effect.path), effect.act, position)

    def _clashes(self, key: int, act: int, position: int) -> list[int]:
        uses = self._uses.get(key, {}).items()
        spans = [span for other, span in uses if (act, other) not in _COMMUTE]
        return [each for span in spans for each in span if each != position]

    def _read_to(self, end: int) -> None:
        data = os.pread(self.descriptor, end - self._offset, self._offset)
        self._offset = end
        for key, position, act, is_in_turn in _ENTRY.iter_unpack(data):
            if self._clashes(key, act, position):
                self.shared_acts.add(act)
                if not is_in_turn:
                    continue
            if act == Act.APPEND:
                self.appended.add(key)
            uses = self._uses.setdefault(key, {})
            low, high = uses.get(act, (position, position))
            uses[act] = min(low, position), max(high, position)

    def close(self) -> None:
        self._file.close()


def _key(path: str) -> int:
    return int.from_bytes(hashlib.blake2b(os.fsencode(path), digest_size=8).digest(), signed=True)


def _entry(effect: Effect, position: int, is_in_turn: bool) -> bytes:
    return _ENTRY.pack(_key(effect.path), position, effect.act, is_in_turn)
