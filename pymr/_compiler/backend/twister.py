"""Draws from a Mersenne Twister: inline, but for the last words of its key."""

from typing import Any

import numpy as np
from llvmlite import ir as llvm

from pymr._compiler.backend.machine_types import BIT, HALF, WORD
from pymr._compiler.backend.single import SingleLowering
from pymr._compiler.ir.nodes import Node
from pymr._native import objects

_POSITION = objects.offset("pymr_generator", "head")
_TEMPERED = objects.offset("pymr_generator", "tempered")
_WORDS = objects.constant("PYMR_TWISTER_WORDS")
_SCANNED = 8
_INT64 = np.dtype(np.int64)


class TwisterLowering(SingleLowering):
    def _twist(self, node: Node, state: Any, limit: Any = None) -> Any:
        """The next one or two words or, with `limit`, the next that is below it."""
        b, (count, region), frame = self.b, node.detail, self.frame
        slow, done = frame.new_block(), frame.new_block()
        drawn, onward = frame.slot(WORD(0)), frame.slot(WORD(0))
        position = self.read(state, WORD(_POSITION), _INT64, region)
        last = _WORDS - (count if limit is None else _SCANNED)
        frame.continue_if(b.icmp_unsigned("<=", position, WORD(last)), slow)
        if limit is not None:
            # A loop that rejects words one by one would be mispredicted at almost every draw.
            hits = self._words_below(state, position, limit, region)
            frame.continue_if(b.icmp_unsigned("!=", hits, WORD(0)), slow)
            position = b.add(position, b.cttz(hits, BIT(1)))
        b.store(self.read(state, self._offset(position), np.dtype(f"u{4 * count}"), region), drawn)
        b.store(b.add(position, WORD(count)), onward)
        b.branch(done)

        b.position_at_end(slow)
        name, argument = ("draw", WORD(count)) if limit is None else ("draw_below", limit)
        call = frame.call(f"pymr_twister_{name}", WORD, [state, argument])
        b.store(self._in_region(call, region), drawn)
        b.store(self.read(state, WORD(_POSITION), _INT64, region), onward)
        b.branch(done)

        b.position_at_end(done)
        self._in_region(b.store(b.load(onward), self._pointer(state, WORD(_POSITION))), region)
        return b.load(drawn)

    def _offset(self, position: Any) -> Any:
        return self.b.add(self.b.shl(position, WORD(2)), WORD(_TEMPERED))

    def _words_below(self, state: Any, position: Any, limit: Any, region: str) -> Any:
        """A bit for each of the next few."""
        b, vector = self.b, llvm.VectorType(HALF, _SCANNED)
        words = b.load(self._pointer(state, self._offset(position)), typ=vector, align=4)
        first = b.insert_element(vector(None), b.trunc(limit, HALF), HALF(0))
        limits = b.shuffle_vector(first, first, vector(None))
        are_below = b.icmp_unsigned("<", self._in_region(words, region), limits)
        return b.zext(b.bitcast(are_below, llvm.IntType(_SCANNED)), WORD)
