"""Interprets a function with loops for as long as the job looks tiny.

One item can take hours, so timing the first few would be too late. A trace function counts lines
instead, and abandons the item when they run out. That is safe while the item has run only code that
compiles, since such code has no side effects.
"""

import functools
import itertools
import sys
from types import FrameType
from typing import Any

from pymr._compiler.runtime.inputs import commonest_type
from pymr._compiler.symbolic.program import Program
from pymr._sources.chunks import Abandoned, Chunk

_FIRST_LINES = 3000
_NUMBERS = frozenset({int, float, bool, complex, type(None)})


class Trial:
    def __init__(self, program: Program, lines: int, items: int) -> None:
        self._codes = {listing.code for listing in program.listings}
        self._stops = {(stop.code, stop.line) for stop in program.stops}
        self._lines_per_item = lines // items
        self._allowed = min(lines, _FIRST_LINES)
        self._item: FrameType | None = None
        self.lines_run = 0
        self.ran_out = False
        self.left_compiled_code = False

    @staticmethod
    def plain_items(chunk: Chunk, most: int) -> int:
        """How many of the first items are numbers, whose operators have no side effects."""
        count = min(most, len(chunk))
        for column in chunk.columns:
            if isinstance(column, list | tuple):
                is_plain = functools.partial(_is_plain, commonest_type(column))
                items = column[chunk.start : chunk.start + count]
                count = sum(1 for _ in itertools.takewhile(is_plain, items))
        return count

    @staticmethod
    def is_possible(program: Program) -> bool:
        """A handler could catch the abandonment of an item, and a debugger needs the hook."""
        return not program.has_handlers and sys.gettrace() is None

    def __enter__(self) -> None:
        sys.settrace(self._on_call)

    def __exit__(self, *exception: object) -> None:
        sys.settrace(None)

    def _on_call(self, frame: FrameType, event: str, arg: object) -> Any:
        if frame.f_code not in self._codes:
            self.left_compiled_code |= self._item is not None
            return None
        if self._item is None:
            if self.left_compiled_code:
                raise Abandoned
            self._item = frame
            self._allowed += self._lines_per_item
        return None if self.left_compiled_code and frame is not self._item else self._on_event

    def _on_event(self, frame: FrameType, event: str, arg: object) -> Any:
        if event == "return" and frame is self._item:
            self._item = None
        elif event == "exception" or (frame.f_code, frame.f_lineno) in self._stops:
            self.left_compiled_code = True
        if self.left_compiled_code:
            frame.f_trace_lines = False
        elif event == "line":
            self.lines_run += 1
            if self.lines_run > self._allowed:
                self.ran_out = True
                raise Abandoned
        return self._on_event


def _is_plain(usual: Any, item: Any) -> bool:
    if type(item) is usual and usual in (tuple, list):
        return _NUMBERS.issuperset(map(type, item))
    return type(item) in _NUMBERS
