"""A program for one form of input, and the same with one function's captured objects."""

import math
import struct
from time import perf_counter
from typing import Any

import numpy as np

from pymr._compiler.ir.context import Signature
from pymr._compiler.runtime.batch import Batch
from pymr._compiler.runtime.tuning import Tuner
from pymr._compiler.symbolic.captures import retrace
from pymr._compiler.symbolic.fetching import Elements, fetch_layout
from pymr._compiler.symbolic.program import Program
from pymr._forks import cached_property
from pymr._native import pool
from pymr._sources.chunks import Chunk

# A kernel is dropped once checks that it is current take this long, and this share of the run.
_CHECKING_SECONDS, _CHECKING_SHARE = 0.005, 0.25
# It then sits out this many calls.
_CALLS_OFF = 20


class Kernel:
    """LLVM is loaded only when the code is first needed."""

    def __init__(self, program: Program, signature: Signature) -> None:
        self.program = program
        self.signature = signature
        self.calls_off = 0

    @cached_property
    def tuner(self) -> Tuner:
        return Tuner(self.program, self.signature)

    def compile(self) -> Tuner:
        return self.tuner

    @property
    def is_compiled(self) -> bool:
        return "tuner" in vars(self)

    @cached_property
    def is_quick(self) -> bool:
        """Whether an item takes only nanoseconds."""
        return not self.program.has_loops and self.program.operations.isdisjoint({"call_c", "libm"})


class BoundKernel:
    def __init__(self, kernel: Kernel, function: object, captured: list[Any]) -> None:
        self.kernel = kernel
        self.program = kernel.program
        # Whether to keep it however many items bail out.
        self.is_forced = False
        self._function = function
        self._captured = captured
        self._state: list[object] | None = None
        self._seconds_checking = self._started = 0.0

    @property
    def list_items(self) -> int:
        """How many numbers binding has had to read out of captured lists."""
        tables = (each for each in self._captured if isinstance(each, Elements))
        return sum(table.numbers.size for table in tables if table.kinds[0] in (list, tuple))

    def remember(self) -> None:
        """Note what it reads, before anything is interpreted that could change that."""
        self._state = self._state_of(self._captured)
        self._seconds_checking, self._started = 0.0, perf_counter()

    def release(self) -> None:
        """A buffer cannot be resized while a view of it is alive."""
        self._captured.clear()

    def batch(self, chunk: Chunk) -> Batch:
        words = [_as_word(self._captured[place]) for place in self.program.variables]
        return Batch(self.kernel, chunk, words, self._constants(self._captured))

    def is_current(self) -> bool:
        """Whether all that it reads is as it was at `remember`."""
        started = perf_counter()
        allowed = max(_CHECKING_SECONDS, _CHECKING_SHARE * (started - self._started))
        allowed = math.inf if self.is_forced else allowed
        now = None if self._state is None else retrace(self.program.captures, self._function)
        if self._seconds_checking > allowed:
            self.kernel.calls_off = _CALLS_OFF
        if now is None or self._state_of(now) != self._state or self._seconds_checking > allowed:
            self._state = None
        self._seconds_checking += perf_counter() - started
        return self._state is not None

    def _constants(self, captured: list[Any]) -> tuple[object, ...]:
        constants = self.program.constants
        return tuple(c.literal if c.place is None else captured[c.place] for c in constants)

    def _state_of(self, captured: list[Any]) -> list[object]:
        """What `retrace` lets vary."""
        program = self.program
        numbers = (p for p in program.variables if program.captures[p].fetch is not fetch_layout)
        tables = (each.numbers for each in captured if isinstance(each, Elements))
        return [
            *(_as_word(captured[place]) for place in numbers),
            *((table.shape, pool.checksum(np.ascontiguousarray(table))) for table in tables),
            *map(id, self._constants(captured)),
        ]


def _as_word(number: Any) -> int:
    if isinstance(number, float | np.floating):
        return int(struct.unpack("q", struct.pack("d", number))[0])
    return (int(number) + 2**63) % 2**64 - 2**63
