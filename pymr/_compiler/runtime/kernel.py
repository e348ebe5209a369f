"""A program for one form of input, and the same with one function's captured objects."""

import math
import struct
from collections.abc import Iterator
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._base.forks import cached_property
from pymr._compiler.ir.context import Origin, Signature
from pymr._compiler.runtime import aliases, copying, lending
from pymr._compiler.runtime.batch import Batch
from pymr._compiler.runtime.copying import Bindings
from pymr._compiler.runtime.destinations import Destinations
from pymr._compiler.runtime.inputs import items_from
from pymr._compiler.runtime.tuning import Tuner
from pymr._compiler.symbolic.captures import retrace
from pymr._compiler.symbolic.fetching import Elements, fetch_layout
from pymr._compiler.symbolic.program import Program
from pymr._compiler.symbolic.schemas import Schema, covers, schema_of, united
from pymr._io.chunks import Chunk
from pymr._jobs.job import Seeder
from pymr._native import _lists, pool

# A kernel is dropped once checks that it is current take this long, and this share of the run.
_CHECKING_SECONDS, _CHECKING_SHARE = 0.005, 0.25
# It then sits out this many calls.
_CALLS_OFF = 20
_ITEMS_TRIED = 3
_LOOKS_AT_LEAVERS, _LEAVERS_IN_A_LOOK = 8, 30
# Copying a container or an instance takes as long as so many of its values.
_VALUES_AN_OBJECT = 5


class Kernel:
    """LLVM is loaded only when the code is first needed."""

    def __init__(self, program: Program, signature: Signature) -> None:
        self.program = program
        self.signature = signature
        # Where rows are copied after all, this says that they were to be read as numbers.
        self.asked_for = signature
        self.calls_off = 0
        # Whether it bails out where it could log an effect, and whether too many items then have.
        self.could_log = self.is_retired = False
        # What it assumes of the JSON in its items.
        self.schema: Schema = {}
        # What items that left it have shown since, and how many more times that is looked for.
        self.missed: Schema = {}
        self.looks_left = _LOOKS_AT_LEAVERS
        # Whether its own examples fitted the layouts of its inputs, so that others may be tested.
        self.is_choosy = True

    @cached_property
    def tuner(self) -> Tuner:
        return Tuner(self.program, self.signature)

    def retires_for(self, leavers: Chunk) -> bool:
        """Whether they have types of JSON that it was not made for, and the next should be."""
        if self.schema and self.looks_left:
            self.looks_left -= 1
            if not covers(self.schema, items := items_from(leavers, _LEAVERS_IN_A_LOOK)):
                self.missed, self.is_retired = united(self.schema, schema_of(items)), True
        return self.is_retired

    def compile(self) -> Tuner:
        return self.tuner

    @property
    def is_compiled(self) -> bool:
        return "tuner" in vars(self)

    @cached_property
    def takes_rows(self) -> bool:
        return any(source.header for source in self.signature.inputs)

    @cached_property
    def is_quick(self) -> bool:
        """Whether an item takes only nanoseconds."""
        return not self.program.has_loops and self.program.operations.isdisjoint(
            {"call_c", "libm", "numpy_loop", "runtime", "query", "make", "borrow"}
        )


class BoundKernel:
    def __init__(self, kernel: Kernel, function: object, captured: list[Any]) -> None:
        self.kernel = kernel
        self.program = kernel.program
        # Whether to keep it however many items bail out.
        self.is_forced = False
        self.seeder: Seeder | None = None
        self._function = function
        self._captured = captured
        self._copies = copying.copy_captures(kernel.program, captured)
        self.destinations: Destinations | None = None
        if kernel.program.stores and self._copies:
            arena = self._copies[0]
            self.destinations = Destinations(kernel.program, captured, arena, kernel.is_quick)
        self._state: list[object] | None = None
        self._seconds_checking = self._started = 0.0

    @property
    def fits_its_captures(self) -> bool:
        return self._copies is not None

    @property
    def shared_generators(self) -> list[Any]:
        """Those that it has captured, or that are inside what it has."""
        return list(lending.shared_in(self._bindings()).values())

    @property
    def keeps_seeded_states(self) -> bool:
        return self.program.seeds_generators and self.seeder is None

    @property
    def reads_what_it_changes(self) -> bool:
        copies = self._copies
        return copies is not None and aliases.in_captures(self.program, self._captured, copies[0])

    def refused(self, reason: str) -> "BoundKernel":
        """One that takes no item."""
        kernel = Kernel(self.program.refused(reason), self.kernel.signature)
        return BoundKernel(kernel, self._function, self._captured)

    def takes(self, examples: dict[Origin, list[Any]]) -> bool:
        """Whether most of these items fit the layouts that its inputs are copied into."""
        first = {column: items[:_ITEMS_TRIED] for column, items in examples.items()}
        return all(2 * tags.count(0) >= len(tags) for tags in self._tags_of(first))

    def takes_all(self, examples: dict[Origin, list[Any]]) -> bool:
        return not any(map(any, self._tags_of(examples)))

    def _tags_of(self, examples: dict[Origin, list[Any]]) -> Iterator[bytearray]:
        """For each input that is copied: 0 for an item that fits."""
        bindings, inputs = self._bindings(), self.kernel.signature.inputs
        arena = _lists.Arena(bindings.constants, bindings.arena)
        for index, layout in self.program.copied_inputs.items():
            items = examples[inputs[index].origin]
            copying.copy_items(arena, layout, items, 0, tags := bytearray(len(items)))
            yield tags

    @property
    def list_items(self) -> int:
        """How many values binding has had to read out of captured containers."""
        tables = (each for each in self._captured if isinstance(each, Elements))
        arena = self._copies and self._copies[0]
        copied = arena.values_copied + _VALUES_AN_OBJECT * arena.objects_copied if arena else 0
        return copied + sum(
            table.numbers.size for table in tables if table.kinds[0] in (list, tuple)
        )

    def remember(self) -> None:
        """Note what it reads, before anything is interpreted that could change that."""
        self._state = self._state_of(self._captured, self._copies)
        self._seconds_checking, self._started = 0.0, perf_counter()

    def release(self) -> None:
        """A buffer cannot be resized while a view of it is alive."""
        self._captured.clear()
        self._copies = self.destinations = None

    def batch(self, chunk: Chunk) -> Batch:
        return Batch(self.kernel, chunk, self._bindings())

    def _bindings(self) -> Bindings:
        assert self._copies
        (arena, addresses), captured = self._copies, self._captured
        words = [
            addresses.get(place) or _as_word(captured[place]) for place in self.program.variables
        ]
        appended = [captured[place] for place in self.program.appended]
        constants = copying.constants_of(self.program, captured)
        generators = [captured[place] for place in self.program.generators]
        viewed = copying.viewed_arrays(self.program, captured)
        return Bindings(
            words, constants, arena, viewed, appended, generators, self.seeder, self.destinations
        )

    def is_current(self) -> bool:
        """Whether all that it reads is as it was at `remember`."""
        started = perf_counter()
        allowed = max(_CHECKING_SECONDS, _CHECKING_SHARE * (started - self._started))
        allowed = math.inf if self.is_forced else allowed
        now = None if self._state is None else retrace(self.program.captures, self._function)
        if self._seconds_checking > allowed:
            self.kernel.calls_off = _CALLS_OFF
        copies = copying.copy_captures(self.program, now) if now else None
        state = now and self._state_of(now, copies)
        is_aliased = now and copies and aliases.in_captures(self.program, now, copies[0])
        if state != self._state or is_aliased or self._seconds_checking > allowed:
            self._state = None
        self._seconds_checking += perf_counter() - started
        return self._state is not None

    def _state_of(self, captured: list[Any], copies: tuple[Any, object] | None) -> list[object]:
        """What `retrace` lets vary."""
        program = self.program
        places = (place for place in program.variables if place not in program.copied_captures)
        numbers = (place for place in places if program.captures[place].fetch is not fetch_layout)
        tables = [each.numbers for each in captured if isinstance(each, Elements)]
        tables += copies[0].arrays if copies else ()
        return [
            *(_as_word(captured[place]) for place in numbers),
            *map(self._state_of_table, tables),
            *map(id, copying.constants_of(program, captured)),
            copies and copies[0].checksum,
        ]

    def _state_of_table(self, table: NDArray[Any]) -> object:
        if self.destinations and self.destinations.may_change(table):
            return pool.address(table), table.shape, table.strides, table.flags.num
        return table.shape, pool.checksum(np.ascontiguousarray(table))


def _as_word(number: Any) -> int:
    if isinstance(number, float | np.floating):
        return int(struct.unpack("q", struct.pack("d", number))[0])
    return (int(number) + 2**63) % 2**64 - 2**63
