"""Copies Python's objects into native memory, as a program's descriptions lay them out."""

from typing import Any, NamedTuple

import numpy as np

from pymr._columns.access import Column
from pymr._compiler.runtime.destinations import Destinations
from pymr._compiler.symbolic.fetching import Elements
from pymr._compiler.symbolic.layouts import KEPT
from pymr._compiler.symbolic.program import Program
from pymr._jobs.job import Seeder
from pymr._native import _lists, pool

# Of a captured object's copy. The first is its address.
_MOST_WORDS = 2


class Bindings(NamedTuple):
    """What a kernel is given of its function's captured objects."""

    words: list[int]
    constants: tuple[object, ...]
    # It has the copies, and every object that a result may refer to.
    arena: Any
    # The arrays that a result may view, which an item could free before that is built.
    viewed: list[Any]
    # The lists that it appends to.
    appended: list[Any]
    generators: list[Any]
    seeder: Seeder | None
    destinations: Destinations | None


def constants_of(program: Program, captured: list[Any]) -> tuple[object, ...]:
    constants = program.descriptions.constants
    return tuple(c.literal if c.place is None else captured[c.place] for c in constants)


def viewed_arrays(program: Program, captured: list[Any]) -> list[Any]:
    gives_objects = KEPT in program.layouts or program.log_constants
    tables = (each for each in captured if gives_objects and isinstance(each, Elements))
    return [table.numbers for table in tables if table.kinds[0] is np.ndarray]


def copy_captures(program: Program, captured: list[Any]) -> tuple[Any, dict[int, int]] | None:
    """An arena, and the address of each copy in it. None if one has a type that is new to it."""
    if not program.copied_captures:
        return program.descriptions.symbols, {}
    arena = _lists.Arena(constants_of(program, captured), program.descriptions.symbols)
    address, tag, addresses = np.zeros(_MOST_WORDS, np.int64), bytearray(1), {}
    for place, (slot, _) in program.copied_captures.items():
        if arena.copy(slot, [captured[place]], 0, address, tag):
            return None
        addresses[place] = int(address[0])
    return arena, addresses


def copy_items(
    arena: Any, layout: tuple[int, int], items: Column, start: int, tags: Any
) -> tuple[Any, Any]:
    """Each item's address, and the memory that those are in. One that does not fit is tagged."""
    slot, size = layout
    rows = np.empty(len(tags) * size, np.uint8)
    arena.copy(slot, items, start, rows, tags)
    first = pool.address(rows)
    return np.arange(first, first + len(rows), size), rows
