"""Catches what a worker, its C code and its subprocesses write to descriptors 1 and 2."""

import contextlib
import fcntl
import os

from pymr._engines.transcript import Event, write_all
from pymr._native._lists import memory_file


class Spool:
    """The caller makes it, and so can show a worker's last words. A terminal is left alone."""

    def __init__(self) -> None:
        self._bytes_emptied = 0
        # For each descriptor, the one that its output is replayed to.
        self._targets: dict[int, int] = {}
        for descriptor in (1, 2):
            with contextlib.suppress(OSError):
                if os.fstat(descriptor) and not os.isatty(descriptor):
                    is_merged = self._targets and os.path.sameopenfile(1, descriptor)
                    self._targets[descriptor] = 1 if is_merged else descriptor
        self.files = {target: memory_file() for target in set(self._targets.values())}
        self._taken = dict.fromkeys(self.files, 0)

    def redirect(self) -> None:
        for descriptor, target in self._targets.items():
            fcntl.fcntl(self.files[target], fcntl.F_SETFL, os.O_APPEND)
            os.dup2(self.files[target], descriptor)

    @property
    def bytes_written(self) -> int:
        return self._bytes_emptied + sum(os.lseek(f, 0, os.SEEK_END) for f in self.files.values())

    def take(self) -> list[Event]:
        """What has been written since the last time."""
        events = []
        for target, file in self.files.items():
            while size := os.lseek(file, 0, os.SEEK_END) - self._taken[target]:
                data = os.pread(file, size, self._taken[target])
                events.append(("raw", target, data))
                self._taken[target] += len(data)
        return events

    def empty(self) -> None:
        for target, file in self.files.items():
            if self._taken[target]:
                os.ftruncate(file, 0)
                self._bytes_emptied += self._taken[target]
                self._taken[target] = 0

    def close(self, shows_the_rest: bool) -> None:
        for _, target, data in self.take() if shows_the_rest else ():
            write_all(target, data)
        while self.files:
            os.close(self.files.popitem()[1])
