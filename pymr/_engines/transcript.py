"""Records a worker's prints, log records and warnings, for the caller to replay in item order."""

import logging
import os
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pymr._guard.roles import ATOMS

Event = tuple[Any, ...]


class _Recording(threading.local):
    events: list[Event] | None = None
    # The ids of the handlers that were there before this chunk.
    handlers: frozenset[int] = frozenset()


_recording = _Recording()


class _Stream:
    """Stands in for sys.stdout or sys.stderr. Threads that are not recording write through."""

    def __init__(self, name: str, stream: Any) -> None:
        self._name = name
        self._stream = stream

    def write(self, text: str) -> int:
        if _recording.events is None or not isinstance(text, str):
            return self._stream.write(text)  # type: ignore[no-any-return]
        _recording.events.append((self._name, str(text)))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _handle(handle: Any) -> Any:
    def record_or_handle(handler: logging.Handler, record: logging.LogRecord) -> Any:
        if _recording.events is None or id(handler) not in _recording.handlers:
            return handle(handler, record)
        _recording.events.append(("log", id(handler), _portable(record)))
        return True

    return record_or_handle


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
            show(message, category, filename, line, *rest)
            return
        frame: Any = sys._getframe()
        while frame and frame.f_code.co_filename != filename:
            frame = frame.f_back
        module = frame.f_globals.get("__name__") if frame else None
        _recording.events.append(("warning", message, category, filename, line, module))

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


class Forwarder(logging.Handler):
    """For a fresh process, which has none of the caller's handlers."""

    def handle(self, record: logging.LogRecord) -> bool:
        if _recording.events is not None:
            _recording.events.append(("log", None, _portable(record)))
        return True


class Player:
    def __init__(self) -> None:
        self._warned: dict[Any, Any] = {}

    def replay(self, events: Iterable[Event]) -> None:
        for kind, *details in events:
            if kind == "log":
                self._log(*details)
            elif kind == "warning":
                message, category, filename, line, module = details
                registry = self._warned.setdefault(filename, {})
                module = module or filename.removesuffix(".py")
                warnings.warn_explicit(message, category, filename, line, module, registry)
            elif stream := getattr(sys, kind):
                stream.write(*details)

    def _log(self, handler_id: int | None, fields: dict[str, Any]) -> None:
        record, error = logging.makeLogRecord(fields), fields["exc_info"]
        is_whole = isinstance(error, BaseException)
        record.exc_info = (type(error), error, error.__traceback__) if is_whole else None
        if handler_id is None:
            logging.getLogger(record.name).handle(record)
        elif handler := _handlers().get(handler_id):
            handler.handle(record)
