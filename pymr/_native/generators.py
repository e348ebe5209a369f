"""The states of random generators, and a batch's loans of them: see csrc/random/loans.h."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymr._native import objects, pool
from pymr._native._core import ffi, lib

_STATE = ffi.typeof("pymr_generator *")
_HEAD, _KEY, _TEMPERED = (objects.offset("pymr_generator", n) for n in ("head", "key", "tempered"))
_TWISTER_BYTES = objects.size("pymr_generator")


class RngKind(NamedTuple):
    """A class of generator whose state compiled code can hold."""

    python_type: type
    has_twister: bool
    # Whether the rest is right for this object.
    is_plain: Callable[[Any], bool]
    # Each takes the object and a `pymr_generator *`.
    read: Callable[[Any, Any], None]
    write: Callable[[Any, Any], None]
    # The C function that seeds it under `seed=`.
    reseed: str


class Loan(NamedTuple):
    generator: Any
    kind: RngKind
    # Whether it is within reach of every item.
    is_shared: bool
    # Its number under `seed=`, if it has one.
    stream: int | None


def _contents(loan: Loan) -> bytes:
    """Of its state, as Python has it now."""
    state = ffi.new(_STATE)
    loan.kind.read(loan.generator, state)
    return bytes(ffi.buffer(state)[_HEAD:_TEMPERED])


class LoanTable:
    def __init__(self, loans: list[Loan], count: int, room_to_seed: int, watched: set[int]) -> None:
        """For `count` items, which may seed so many states of their own. `watched` has ids."""
        self._loans = loans = sorted(loans, key=lambda loan: id(loan.generator))
        self._lent = [number for number, loan in enumerate(loans) if loan.stream is None]
        self._rows = ffi.new("pymr_loan[]", len(loans))
        self._seedings = ffi.new("pymr_seeding[]", room_to_seed)
        self._seeded = np.empty((room_to_seed, _TWISTER_BYTES), np.uint8)
        self._memory: list[Any] = []
        for row, loan in zip(self._rows, loans, strict=True):
            self._fill(row, loan)
        self._table = table = ffi.new("pymr_loans *", (self._rows, len(loans)))
        table.end, table.ends_at_a_bail_out = count, bool(self._lent)
        table.seedings, table.seeded_room = self._seedings, room_to_seed
        table.seeded = ffi.cast(_STATE, pool.address(self._seeded))
        self.address = objects.address(table)
        # The items before this one have had their draws given back.
        self.settled = 0
        self._watched = [loans[n] for n in self._lent if id(loans[n].generator) in watched]
        self._expected = list(map(_contents, self._watched))
        # Whether something else has been seen to draw meanwhile, as another thread may.
        self.is_outdated = False

    def _fill(self, row: Any, loan: Loan) -> None:
        generator, kind, row.is_shared, stream = loan
        row.origin, row.has_twister = id(generator), kind.has_twister
        if stream is not None:
            row.reseed, row.stream = ffi.addressof(lib, kind.reseed), stream
            return
        size = _TWISTER_BYTES + _TEMPERED - _KEY if kind.has_twister else _KEY
        self._memory.append(memory := ffi.new("char[]", size))
        row.state = state = ffi.cast(_STATE, memory)
        kind.read(generator, state)
        if kind.has_twister:
            row.saved_key = ffi.cast("uint32_t *", memory + _TWISTER_BYTES)
            lib.pymr_twister_load(state)

    def seed_streams(self, seed: int, positions: NDArray[np.int64]) -> None:
        self._memory += (digits := ffi.new("char[]", b"%d" % seed)), positions
        self._table.seed = digits
        self._table.positions = ffi.cast("int64_t *", pool.address(positions))

    @property
    def has_states(self) -> bool:
        """Whether any generator is to be given back."""
        return bool(self._lent)

    @property
    def generators(self) -> list[Any]:
        """Those that are."""
        return [self._loans[number].generator for number in self._lent]

    @property
    def has_conflict(self) -> bool:
        return bool(self._table.has_conflict)

    @property
    def end(self) -> int:
        """No item from this one on is needed."""
        return int(self._table.end)

    def will_launch(self, is_in_order: bool) -> None:
        self._table.launch += 1
        self._table.is_in_order = is_in_order

    def checkpoint(self) -> Callable[[], None]:
        """Gives a way to forget all that is drawn from now on, apart from any conflict."""
        table = self._table
        counts = table.end, table.seeded_count
        arrays = (
            self._rows,
            self._seedings,
            *(each for each in self._memory if type(each) is not np.ndarray),
        )
        saved = [(buffer, buffer[:]) for buffer in map(ffi.buffer, arrays)]

        def restore() -> None:
            table.end, table.seeded_count = counts
            for buffer, contents in saved:
                buffer[:] = contents

        return restore

    def check_is_outdated(self) -> bool:
        self.is_outdated |= list(map(_contents, self._watched)) != self._expected
        return self.is_outdated

    def has_settled(self, stop: int) -> None:
        self.settled, self._expected = stop, list(map(_contents, self._watched))

    def can_settle(self, stop: int) -> bool:
        return bool(lib.pymr_loans_can_settle(self._table, stop))

    def settle(self, start: int, stop: int) -> None:
        """Advance Python's generators by what the items from `start` to `stop` have drawn."""
        room = ffi.new(_STATE)
        for number in self._lent:
            if state := lib.pymr_loan_settle(self._table, number, start, stop, room):
                loan = self._loans[number]
                loan.kind.write(loan.generator, state)
