"""Hears, through Python's audit events, of what an item is about to do outside its process."""

import contextlib
import functools
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from enum import IntEnum, auto
from typing import Any, NamedTuple


class Act(IntEnum):
    LOOK = auto()  # at whether a path exists, or at its size or times
    LOCK = auto()
    READ = auto()  # a file, or the names in a folder
    WRITE = auto()  # replaces or removes a file
    APPEND = auto()  # adds to a file or updates it, so that order matters
    ADD = auto()  # adds a name to a folder, or takes one away
    QUERY = auto()  # opens a database, which it may or may not change
    CONNECT = auto()
    LAUNCH = auto()  # a process, or a signal to one
    PROMPT = auto()


HARMLESS = (Act.LOOK, Act.LOCK, Act.READ)


class Effect(NamedTuple):
    act: Act
    # A real path, for an act on a file.
    path: str = ""


Listener = Callable[[Effect], None]

_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


def _path(path: Any, folder: int | None = None) -> str | None:
    if isinstance(path, int):
        return None
    name = os.fsdecode("." if path is None else path)
    if name.startswith(("/dev/", "/proc/", "/sys/")) and not name.startswith("/dev/shm/"):
        return None
    if folder is not None and folder >= 0:
        return os.path.realpath(os.path.join(f"/proc/self/fd/{folder}", name))
    parent, base = os.path.split(name if name.startswith("/") else f"{os.getcwd()}/{name}")
    is_plain = base not in ("", ".", "..") and not os.path.islink(name)
    return os.path.join(_real_folder(parent), base) if is_plain else os.path.realpath(name)


# A job's files are mostly in a few folders.
_real_folder: Any = functools.lru_cache(maxsize=256)(os.path.realpath)


def _changes(act: Act, *paths: str | None) -> list[Effect]:
    found = [path for path in paths if path]
    return [
        e for path in found for e in (Effect(act, path), Effect(Act.ADD, os.path.dirname(path)))
    ]


def _reads(path: Any, folder: int | None = None, act: Act = Act.READ) -> list[Effect]:
    return [Effect(act, real)] if (real := _path(path, folder)) else []


def _open(path: Any, mode: object, flags: int) -> list[Effect]:
    if not flags & _WRITES:
        return _reads(path, _hearing.folder)
    real = _path(path, _hearing.folder)
    # `tempfile` names the folder, and has a nameless file made in it.
    if real and os.path.isdir(real):
        return [Effect(Act.ADD, real)]
    return _changes(Act.WRITE if flags & (os.O_TRUNC | os.O_EXCL) else Act.APPEND, real)


def _make_folder(path: Any, mode: int, folder: int | None) -> list[Effect]:
    real = _path(path, folder)
    return [Effect(Act.ADD, os.path.dirname(real))] if real and not os.path.isdir(real) else []


def _connect_to_database(database: Any) -> list[Effect]:
    name = os.fsdecode(database)
    if name.startswith("file:"):
        name, _, query = name.removeprefix("file:").partition("?")
        if "mode=ro" in query or "mode=memory" in query:
            return []
    real = None if name in ("", ":memory:") else _path(name)
    return [Effect(Act.QUERY, real)] if real else []


def _just(act: Act) -> Callable[..., list[Effect]]:
    return lambda *_: [Effect(act)]


def _signal(pid: int, number: int) -> list[Effect]:
    """A process that kills itself has crashed, which is no reason to try that in the caller."""
    is_fatal = number in (signal.SIGKILL, signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS)
    return [] if is_fatal and pid == os.getpid() else _just(Act.LAUNCH)()


_EVENTS: dict[str, Callable[..., list[Effect]]] = {
    "open": _open,
    "pymr.look": lambda path, folder: _reads(path, folder, Act.LOOK),
    **dict.fromkeys(["fcntl.flock", "fcntl.lockf"], _just(Act.LOCK)),
    "os.listdir": _reads,
    "os.scandir": _reads,
    "os.mkdir": _make_folder,
    "os.remove": lambda path, folder: _changes(Act.WRITE, _path(path, folder)),
    "os.rmdir": lambda path, folder: _changes(Act.WRITE, _path(path, folder)),
    "os.rename": lambda old, new, a, b: _changes(Act.WRITE, _path(old, a), _path(new, b)),
    "os.link": lambda old, new, a, b: _changes(Act.WRITE, _path(new, b)),
    "os.symlink": lambda old, new, folder: _changes(Act.WRITE, _path(new, folder)),
    "os.truncate": lambda path, size: _changes(Act.WRITE, _path(path)),
    **dict.fromkeys(
        ["os.chmod", "os.chown", "os.utime"],
        lambda path, *rest: _changes(Act.WRITE, _path(path, rest[-1])),
    ),
    "sqlite3.connect": _connect_to_database,
    **dict.fromkeys(["socket.connect", "socket.sendto", "socket.sendmsg"], _just(Act.CONNECT)),
    **dict.fromkeys(["http.client.send", "syslog.syslog"], _just(Act.CONNECT)),
    **dict.fromkeys(["subprocess.Popen", "os.system", "os.posix_spawn"], _just(Act.LAUNCH)),
    **dict.fromkeys(["os.fork", "os.forkpty", "os.exec", "os.killpg"], _just(Act.LAUNCH)),
    "os.kill": _signal,
    **dict.fromkeys(["builtins.input", "builtins.breakpoint"], _just(Act.PROMPT)),
}

# Each with the thread that it listens to, or None for all; and whether it cares what is read.
_listeners: list[tuple[int | None, bool, Listener]] = []
_is_hooked = False
os.register_at_fork(after_in_child=_listeners.clear)


class _Hearing(threading.local):
    # Working out an effect looks at files too.
    is_busy = False
    folder: int | None = None


_hearing = _Hearing()


@contextlib.contextmanager
def opening_in(folder: int | None) -> Iterator[None]:
    """The event for `os.open` leaves out the descriptor that its path is relative to."""
    _hearing.folder = folder
    try:
        yield
    finally:
        _hearing.folder = None


def on_event(event: str, args: tuple[Any, ...]) -> bool:
    """Says whether it was the program's own doing, and of interest."""
    if not _listeners or event not in _EVENTS or _hearing.is_busy:
        return False
    thread = threading.get_ident()
    is_read = event == "open" and not args[2] & _WRITES
    listeners = [
        listener
        for only, hears_reads, listener in _listeners
        if only in (None, thread) and (hears_reads or not is_read)
    ]
    _hearing.is_busy = True
    try:
        for effect in _effects_of(event, args) if listeners else ():
            for listener in listeners:
                listener(effect)
    finally:
        _hearing.is_busy = False
    return True


def _effects_of(event: str, args: tuple[Any, ...]) -> list[Effect]:
    try:
        found = _EVENTS[event](*args)
    except (TypeError, ValueError, FileNotFoundError):
        return []  # The call itself is about to refuse these arguments.
    if not found:
        return found
    # Importing lists folders, reads data and saves bytecode, none of which a program can tell.
    frame: Any = sys._getframe(2)
    while frame and found[0].act in HARMLESS and not _is_importing(frame):
        frame = frame.f_back
    return [] if frame and _is_importing(frame) else found


def _is_importing(frame: Any) -> bool:
    return bool(frame.f_code.co_filename.startswith("<frozen importlib"))


@contextlib.contextmanager
def listening(listener: Listener, thread: int | None, hears_reads: bool) -> Iterator[None]:
    """An exception from `listener` is raised in the place of the effect."""
    global _is_hooked
    if not _is_hooked:
        # Python cannot remove it again, so it is added only when a job first needs it.
        _is_hooked = True
        sys.addaudithook(on_event)
    _real_folder.cache_clear()
    entry = thread, hears_reads, listener
    _listeners.append(entry)
    try:
        yield
    finally:
        with contextlib.suppress(ValueError):
            _listeners.remove(entry)
