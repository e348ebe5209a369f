"""Records a worker's prints, log records and warnings, for the caller to replay in item order."""

import logging
import operator
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pymr._guard.roles import ATOMS

Event = tuple[Any, ...]


class _Recording(threading.local):
    events: list[Event] | None = None
    # The ids of the handlers that were there before this chunk.
    handlers: frozenset[int] = frozenset()
    # While nothing is recorded, this makes each call that writes output.
    make_call: Any = operator.call


_recording = _Recording()
_other_output: list[Callable[[], list[Event]]] = []
os.register_at_fork(after_in_child=_other_output.clear)


def interleave(take: Callable[[], list[Event]]) -> None:
    """For the rest of this process, put what `take` gives ahead of each event."""
    _other_output.append(take)


def _record(*event: Any) -> None:
    assert _recording.events is not None
    for take in _other_output:
        _recording.events += take()
    _recording.events.append(event)


class _Stream:
    """Stands in for sys.stdout, sys.stderr or a buffer. Threads not recording write through."""

    def __init__(self, name: str, stream: Any, kind: Any = str) -> None:
        self._name = name
        self._stream = stream
        self._kind = kind

    def write(self, data: Any) -> int:
        if _recording.events is None or isinstance(data, str) != (self._kind is str):
            return _recording.make_call(self._stream.write, data)  # type: ignore[no-any-return]
        data = str(data) if self._kind is str else bytes(memoryview(data))
        _record("write", self._name, data)
        return len(data)

    def writelines(self, lines: Iterable[Any]) -> None:
        for line in lines:
            self.write(line)

    def flush(self) -> None:
        if _recording.events is None:
            _recording.make_call(self._stream.flush)
        else:
            _record("flush", self._name)

    @property
    def buffer(self) -> "_Stream":
        return _Stream(self._name, self._stream.buffer, bytes)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _handle(handle: Any) -> Any:
    def record_or_handle(handler: logging.Handler, record: logging.LogRecord) -> Any:
        if _recording.events is None or id(handler) not in _recording.handlers:
            return _recording.make_call(handle, handler, record)
        # A filter, or a formatter of the user's, may read the item's context.
        if verdict := handler.filter(record):
            record = verdict if isinstance(verdict, logging.LogRecord) else record
            _record("log", id(handler), _portable(record), _formatted(handler, record))
        return verdict

    return record_or_handle


def _formatted(handler: logging.Handler, record: logging.LogRecord) -> str | None:
    if handler.formatter is None or type(handler.formatter) is logging.Formatter:
        return None
    try:
        return handler.format(record)
    except Exception:
        return None  # The handler reports this, when it fails again in the caller.


def _portable(record: logging.LogRecord) -> dict[str, Any]:
    fields = vars(record) | {"exc_info": record.exc_info and record.exc_info[1]}
    # Anything else may have changed, or lost its text, by the time it is replayed.
    if (
        not ATOMS.issuperset(map(type, [record.msg, *(record.args or ())]))
        or type(record.args) is dict
    ):
        fields |= {"msg": record.getMessage(), "args": None}
    if record.exc_info and not record.exc_text:
        fields["exc_text"] = logging.Formatter().formatException(record.exc_info)
    return fields


def _show_warning(show: Any) -> Any:
    def record_or_show(message: Any, category: type, filename: str, line: int, *rest: Any) -> None:
        if _recording.events is None:
            _recording.make_call(show, message, category, filename, line, *rest)
            return
        frame: Any = sys._getframe()
        while frame and frame.f_code.co_filename != filename:
            frame = frame.f_back
        module = frame.f_globals.get("__name__") if frame else None
        _record("warning", message, category, filename, line, module, os.getpid())

    return record_or_show


class _Hooks:
    """Installed while any thread is recording."""

    def __init__(self) -> None:
        self.reset_lock()
        self._users = 0
        self._installed: list[tuple[object, str, object, object]] = []

    def reset_lock(self) -> None:
        self._lock = threading.Lock()

    def acquire(self) -> None:
        with self._lock:
            self._users += 1
            for name in ("stdout", "stderr"):
                if not isinstance(getattr(sys, name), _Stream | None):
                    self._install(sys, name, _Stream(name, getattr(sys, name)))
            if self._users == 1:
                self._install(logging.Handler, "handle", _handle(logging.Handler.handle))
                self._install(warnings, "showwarning", _show_warning(warnings.showwarning))

    def _install(self, owner: object, name: str, hook: object) -> None:
        self._installed.append((owner, name, getattr(owner, name), hook))
        setattr(owner, name, hook)

    def release(self) -> None:
        with self._lock:
            self._users -= 1
            while self._installed and not self._users:
                owner, name, original, hook = self._installed.pop()
                if getattr(owner, name) is hook:
                    setattr(owner, name, original)


_hooks = _Hooks()
os.register_at_fork(after_in_child=_hooks.reset_lock)


def _handlers() -> dict[int, logging.Handler]:
    alive = (reference() for reference in list(logging._handlerList))  # type: ignore[attr-defined]
    return {id(handler): handler for handler in alive if handler}


@contextmanager
def recording() -> Iterator[list[Event]]:
    outer = _recording.events, _recording.handlers
    events: list[Event] = []
    _hooks.acquire()
    _recording.events, _recording.handlers = events, frozenset(_handlers())
    try:
        yield events
    finally:
        _recording.events, _recording.handlers = outer
        _hooks.release()


@contextmanager
def output_through(make_call: Callable[..., Any]) -> Iterator[None]:
    """This thread's prints, log records and warnings go out as ever, by `make_call(f, *args)`."""
    outer = _recording.make_call
    _hooks.acquire()
    _recording.make_call = make_call
    try:
        yield
    finally:
        _recording.make_call = outer
        _hooks.release()


class Forwarder(logging.Handler):
    """For a fresh process, which has none of the caller's handlers."""

    def handle(self, record: logging.LogRecord) -> bool:
        if _recording.events is not None:
            _record("log", None, _portable(record), None)
        return True


def write_all(descriptor: int, data: bytes) -> None:
    with open(descriptor, "wb", closefd=False) as file:
        file.write(data)


class Player:
    def __init__(self) -> None:
        self._warned: dict[Any, Any] = {}
        self._actions: dict[str, Callable[..., None]] = {
            "write": _write,
            "flush": _flush,
            "raw": write_all,
            "log": _log,
            "warning": self._warn,
        }

    def replay(self, events: Iterable[Event]) -> None:
        for kind, *details in events:
            self._actions[kind](*details)

    def _warn(
        self, message: Any, category: Any, filename: str, line: int, module: Any, pid: int
    ) -> None:
        if pid == os.getpid():
            # This process's filters have let it through already.
            warnings.showwarning(message, category, filename, line)
            return
        home = (
            vars(sys.modules[module])
            if module in sys.modules
            else self._warned.setdefault(filename, {})
        )
        registry = home.setdefault("__warningregistry__", {})
        module = module or filename.removesuffix(".py")
        warnings.warn_explicit(message, category, filename, line, module, registry)


def _write(name: str, data: str | bytes) -> None:
    if stream := getattr(sys, name):
        (stream if isinstance(data, str) else stream.buffer).write(data)


def _flush(name: str) -> None:
    if stream := getattr(sys, name):
        stream.flush()


def _log(handler_id: int | None, fields: dict[str, Any], text: str | None) -> None:
    record, error = logging.makeLogRecord(fields), fields["exc_info"]
    is_whole = isinstance(error, BaseException)
    record.exc_info = (type(error), error, error.__traceback__) if is_whole else None
    if handler_id is None:
        logging.getLogger(record.name).handle(record)
    elif _recording.events is not None and handler_id in _recording.handlers:
        _record("log", handler_id, fields, text)
    elif handler := _handlers().get(handler_id):
        _emit(handler, record, text)


def _emit(handler: Any, record: logging.LogRecord, text: str | None) -> None:
    """Past the handler's filters and formatter, which the record has been through."""
    handler.acquire()
    formatter = handler.formatter
    try:
        if text is not None:
            handler.formatter = _Fixed(text)
        handler.emit(record)
    finally:
        handler.formatter = formatter
        handler.release()


class _Fixed(logging.Formatter):
    def __init__(self, text: str) -> None:
        super().__init__()
        self._text = text

    def format(self, record: logging.LogRecord) -> str:
        return self._text
