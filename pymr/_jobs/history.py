"""What earlier calls have shown about each function: its cost, and its kernels."""

import dis
import functools
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType
from typing import Any

from pymr._native.pointers import CFunction

_FUNCTIONS_KEPT = 256
COMPOSED_OF = "pymr_composed_of"


def _opcodes(*fragments: str) -> frozenset[int]:
    return frozenset(op for name, op in dis.opmap.items() if any(f in name for f in fragments))


_LOOPS_OR_CALLS = _opcodes("BACKWARD", "CALL")
_READS_OUTSIDE = _opcodes("LOAD_GLOBAL", "DEREF", "CLOSURE", "IMPORT", "MAKE_FUNCTION")


class Record:
    def __init__(self, subject: object, code: CodeType | None) -> None:
        # Holding the subject keeps its id, which is the key, from being reused.
        self._subject = subject
        self.code = code
        opcodes = set(code.co_code[::2]) if code else set()
        self.may_loop = not opcodes.isdisjoint(_LOOPS_OR_CALLS)
        self.reads_outside = not opcodes.isdisjoint(_READS_OUTSIDE)
        self.seconds_per_item: float | None = None
        self.seconds_interpreted = self.seconds_in_workers = 0.0
        # For an item of a mapper: what sending its share of a worker's part would take.
        self.seconds_to_combine = 0.0
        # How much of that time has been answered with a kernel already.
        self.seconds_answered = 0.0
        self.seconds_compiling = 0.0
        # The least that its next kernel will take, as far as earlier attempts have shown.
        self.seconds_to_translate = 0.0
        self.size = 0
        self.seconds_to_bind = self.last_binding = 0.0
        self.has_native_code = False
        # Whether it had no compiled loop when last looked at, so that timing it is enough.
        self.was_bounded = False
        # What safety checks have shown, once it has had one.
        self.known: Any = None
        # The one with which a short job may go ahead unplanned.
        self.proven: Any = None
        # Its kernels, once the compiler has looked at it.
        self.catalog: Any = None
        # For each kind of item, how its kernels have done against the interpreter.
        self.standings: dict[Any, Any] = {}
        # For each kind of item that they do not take, its translations for such items.
        self.strays: dict[Any, Any] = {}

    @property
    def seconds_uncompiled(self) -> float:
        return self.seconds_interpreted + self.seconds_in_workers


_records: dict[object, Record] = {}


def record_for(f: Any) -> Record:
    """Functions with the same code share a record, so a lambda in a loop is not new each time."""
    subject = f.__code__ if type(f) is FunctionType else _subject(f)
    key = _key(subject)
    if type(f) is FunctionType and (parts := f.__dict__.get(COMPOSED_OF)):
        subject = tuple(map(_subject, (f, *parts)))
        key = tuple(map(_key, subject))
    record = _records.pop(key, None)
    if record is None:
        record = Record(subject, _code_of(subject))
        for oldest in list(_records)[: max(0, len(_records) + 1 - _FUNCTIONS_KEPT)]:
            _records.pop(oldest, None)
    _records[key] = record
    return record


def composed(f: Any, *parts: object) -> Any:
    """Mark one of pymr's own closures as costing what the user's functions in it cost."""
    setattr(f, COMPOSED_OF, parts)
    return f


def _key(subject: object) -> object:
    return subject if isinstance(subject, str | int) else id(subject)


def _code_of(subject: object) -> CodeType | None:
    subject = subject[0] if isinstance(subject, tuple) else subject
    return subject if isinstance(subject, CodeType) else None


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
    if callable(f) and type(kind.__call__) is FunctionType:
        return kind.__call__.__code__
    is_named = kind is BuiltinFunctionType or kind.__module__ in ("builtins", "numpy")
    return f"{kind.__name__} {getattr(f, '__name__', '')}" if is_named else kind
