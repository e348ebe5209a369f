"""Interprets a function with loops for as long as the job looks tiny.

One item can take hours, so timing the first few would be too late. A trace function counts lines
instead, and abandons the item when they run out. That is safe while the item has run only code that
compiles, since such code has no side effects.
"""

import inspect
import sys
from types import FrameType, FunctionType
from typing import Any

from pymr._compiler.program import Program
from pymr._sources.chunks import Abandoned

_FIRST_LINES = 3000


class Trial:
    def __init__(self, program: Program, lines: int, items: int) -> None:
        self._codes = program.codes
        self._stops = {(stop.code, stop.line) for stop in program.stops}
        self._lines_per_item = lines // items
        self._allowed = min(lines, _FIRST_LINES)
        self._item: FrameType | None = None
        self.lines_run = 0
        self.ran_out = False
        self.left_compiled_code = False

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
            # Another object's operators may have side effects.
            self.left_compiled_code = not all(map(_is_plain, _arguments(frame)))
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


def _arguments(frame: FrameType) -> list[object]:
    code, variables = frame.f_code, frame.f_locals
    count = code.co_argcount + bool(code.co_flags & inspect.CO_VARARGS) + code.co_kwonlyargcount
    return [variables[name] for name in code.co_varnames[:count]]


def _is_plain(argument: Any) -> bool:
    if type(argument) is tuple:
        return all(map(_is_plain, argument))
    return type(argument) in (int, float, bool, type(None), FunctionType)
