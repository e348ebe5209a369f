"""What earlier calls have shown about each function: its cost, and its kernels."""

import dis
import functools
import sys
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType
from typing import TYPE_CHECKING, Any

from pymr._native.pointers import CFunction

if TYPE_CHECKING:
    from pymr._compiler.catalog import Catalog

_FUNCTIONS_KEPT = 256


def _opcodes(*fragments: str) -> frozenset[int]:
    return frozenset(op for name, op in dis.opmap.items() if any(f in name for f in fragments))


_LOOPS_OR_CALLS = _opcodes("BACKWARD", "CALL")
_READS_OUTSIDE = _opcodes("LOAD_GLOBAL", "DEREF", "CLOSURE", "IMPORT", "MAKE_FUNCTION")


class Record:
    def __init__(self, subject: object, code: CodeType | None) -> None:
        # Holding the subject keeps its id, which is the key, from being reused.
        self._subject = subject
        opcodes = set(code.co_code[::2]) if code else set()
        self.may_loop = not opcodes.isdisjoint(_LOOPS_OR_CALLS)
        self.reads_outside = not opcodes.isdisjoint(_READS_OUTSIDE)
        self.seconds_per_item: float | None = None
        self.seconds_interpreted = 0.0
        self.lines_traced = 0
        self.has_native_code = False
        # Whether it had no compiled loop when last looked at, so that timing it is enough.
        self.was_bounded = False
        self.passed_audition = False

    @functools.cached_property
    def catalog(self) -> "Catalog":
        from pymr._compiler.catalog import Catalog

        return Catalog()


_records: dict[object, Record] = {}


def record_for(f: Any) -> Record:
    """Functions with the same code share a record, so a lambda in a loop is not new each time."""
    subject = f.__code__ if type(f) is FunctionType else _subject(f)
    key = subject if isinstance(subject, str | int) else id(subject)
    record = _records.pop(key, None)
    if record is None:
        record = Record(subject, subject if isinstance(subject, CodeType) else None)
        for oldest in list(_records)[: max(0, len(_records) + 1 - _FUNCTIONS_KEPT)]:
            _records.pop(oldest, None)
    _records[key] = record
    return record


def _subject(f: Any) -> object:
    kind = type(f)
    if kind is FunctionType:
        return f.__code__
    if kind is functools.partial:
        return _subject(f.func)
    if kind is MethodType:
        return _subject(f.__func__)
    if kind is CFunction:
        return f.address
    if isinstance(f, type):
        return f
    if type(kind.__call__) is FunctionType:
        return kind.__call__.__code__
    is_named = kind is BuiltinFunctionType or kind.__module__ in ("builtins", "numpy")
    return f"{kind.__name__} {getattr(f, '__name__', '')}" if is_named else kind


def llvm_is_loaded() -> bool:
    return "pymr._compiler.jit" in sys.modules
