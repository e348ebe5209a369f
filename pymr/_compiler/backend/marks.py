"""The operations that keep the journal of stores, which `ir/marking.py` describes."""

from typing import Any

import numpy as np

from pymr._compiler.backend.machine_types import BYTE, POINTER, WORD
from pymr._compiler.backend.objects import WRITER, ObjectLowering
from pymr._compiler.ir.nodes import Node
from pymr._native import objects
from pymr._native.journal import BLOCK_BYTES, RECENT_BLOCKS

_WORD = np.dtype(np.int64)
_BLOCK, _RECORD = (objects.offset("pymr_recent_block", name) for name in ("block", "record"))
_MARKS = {
    True: objects.offset("pymr_block_record", "written"),
    False: objects.offset("pymr_block_record", "read"),
}


class MarkLowering(ObjectLowering):
    def _writer(self) -> Any:
        return self.b.load(self.frame.at(self.thread.shared, WORD(WRITER), WORD), typ=WORD)

    def _recent(self, address: Any) -> Any:
        """Its entry in the writer's cache, as `place_of` finds it in C."""
        b = self.b
        number = b.udiv(address, WORD(BLOCK_BYTES))
        place = b.urem(b.add(number, b.udiv(number, WORD(RECENT_BLOCKS))), WORD(RECENT_BLOCKS))
        return b.add(self._writer(), b.mul(place, WORD(objects.size("pymr_recent_block"))))

    def _mark(self, node: Node, start: Any, offset: Any) -> None:
        """Each place in the code remembers its last block, which the next element mostly shares."""
        frame, b, (is_write, size) = self.frame, self.b, node.detail
        address = b.add(start, offset)
        last_block, last_record = (self._locals[part, *node.args] for part in ("block", "record"))
        # The low bits send an element that is not aligned to C, which refuses it.
        block = b.and_(address, WORD(-BLOCK_BYTES + size - 1))
        with frame.rarely_unless(b.icmp_unsigned("==", block, b.load(last_block))):
            recent = self._recent(address)
            b.store(self.read(recent, WORD(_RECORD), _WORD, "recent"), last_record)
            found = self.read(recent, WORD(_BLOCK), _WORD, "recent")
            with frame.rarely_unless(b.icmp_unsigned("==", block, found)):
                args = [self._writer(), address, WORD(size), WORD(int(is_write))]
                record = frame.call("pymr_journal_find", WORD, args)
                self.guard(b.icmp_unsigned("!=", record, WORD(0)))
                b.store(record, last_record)
            b.store(block, last_block)
        place = b.lshr(b.and_(address, WORD(BLOCK_BYTES - 1)), WORD(3))
        record = b.inttoptr(b.load(last_record), POINTER)
        marks = frame.at(record, b.add(place, WORD(_MARKS[is_write])), BYTE)
        bits = BYTE(2**size - 1)
        if size < 8:
            bits = b.shl(bits, b.trunc(b.and_(address, WORD(7)), BYTE))
            bits = b.or_(bits, self._in_region(b.load(marks, typ=BYTE), "marks"))
        self._in_region(b.store(bits, marks), "marks")

    def _claim(self, node: Node, *values: Any) -> Any:
        frame, b = self.frame, self.b
        words = frame.words(len(values))
        for index, value in enumerate(values):
            b.store(value, frame.at(words, WORD(index), WORD))
        is_mine = frame.call(
            "pymr_journal_claim", WORD, [self._writer(), words, WORD(int(node.detail))]
        )
        self.guard(b.icmp_unsigned("!=", is_mine, WORD(0)))
        return values[0]
