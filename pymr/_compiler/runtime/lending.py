"""Lends a batch the generators that outlive its items, and gives their states back to Python."""

from collections import Counter
from typing import Any

import numpy as np

from pymr._compiler.runtime.copying import Bindings
from pymr._compiler.symbolic.program import Program
from pymr._compiler.types import rngs
from pymr._io.chunks import Chunk
from pymr._native.generators import Loan, LoanTable

_SEEDED_BY_AN_ITEM = 2
# For the items that begin again when the form changes.
_SPARE_SEEDINGS = 64
_MOST_SEEDINGS = 1 << 16


def _bits(generator: Any) -> int:
    """Several of NumPy's generators may draw from one bit generator."""
    return id(getattr(generator, "_bit_generator", generator))


def _held_by(arena: Any) -> dict[int, Any]:
    return {id(each): each for each in arena.held(tuple(rngs.KINDS))} if arena else {}


def shared_in(bindings: Bindings) -> dict[int, Any]:
    return {id(each): each for each in bindings.generators} | _held_by(bindings.arena)


def _loans(bindings: Bindings, arena: Any) -> list[Loan]:
    """An item bails out at any generator that is left out."""
    shared = shared_in(bindings)
    found = shared | _held_by(arena)
    seeded = bindings.seeder.generators() if bindings.seeder else []
    streams = {id(each): number for number, each in enumerate(seeded)}
    users = Counter(map(_bits, ({id(each): each for each in seeded} | found).values()))
    return [
        Loan(each, rngs.KINDS[type(each)], key in shared, streams.get(key))
        for key, each in found.items()
        if rngs.is_lendable(each) and users[_bits(each)] == 1
    ]


class Lending(LoanTable):
    def __init__(self, program: Program, bindings: Bindings, arena: Any, chunk: Chunk) -> None:
        """`arena` has the copies of the items, if there are any."""
        loans = _loans(bindings, arena)
        shared = sum(loan.is_shared and loan.stream is None for loan in loans)
        seedings = min(len(chunk), _MOST_SEEDINGS) + _SPARE_SEEDINGS
        room = program.seeds_generators * min(shared, _SEEDED_BY_AN_ITEM) * seedings
        super().__init__(loans, len(chunk), room, set(map(id, bindings.generators)))
        if bindings.seeder:
            positions = chunk.positions[chunk.start : chunk.stop]
            if isinstance(positions, range):
                positions = np.arange(positions.start, positions.stop, positions.step)
            self.seed_streams(bindings.seeder.seed, np.array(positions, np.int64))
