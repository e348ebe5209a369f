"""Draws from a Mersenne Twister: inline, but for the last words of its key."""

from typing import Any

import numpy as np

from pymr._compiler.backend.machine_types import WORD
from pymr._compiler.backend.single import SingleLowering
from pymr._compiler.ir.nodes import Node
from pymr._native import objects

_POSITION = objects.offset("pymr_generator", "head")
_TEMPERED = objects.offset("pymr_generator", "tempered")
_WORDS = objects.constant("PYMR_TWISTER_WORDS")
_SCANNED = 4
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
            position, is_found = self._first_below(state, position, limit, region)
            frame.continue_if(is_found, slow)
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

    def _first_below(self, state: Any, position: Any, limit: Any, region: str) -> tuple[Any, Any]:
        """Its position, if it is among the next few. A loop would be mispredicted too often."""
        b, start, highest = self.b, self._offset(position), self.b.sub(limit, WORD(1))
        # Negative for as long as every word has been too large.
        sign = WORD(-1)
        for ahead in range(_SCANNED):
            if ahead:
                position = b.add(position, b.lshr(sign, WORD(63)))
            word = self.read(state, b.add(start, WORD(4 * ahead)), np.dtype(np.uint32), region)
            sign = b.and_(sign, b.sub(highest, word))
        return position, b.icmp_signed(">=", sign, WORD(0))
