"""Hears, through Python's audit events, of what an item is about to do outside its process."""

import contextlib
import operator
import os
import resource
import sys
import threading
from collections.abc import Callable, Iterator
from enum import IntEnum, auto
from time import perf_counter, thread_time
from typing import Any, NamedTuple

from pymr._guard import origins
from pymr._guard.origins import Origin

# The least that C code could wait for in opening a connection, using it and closing it.
_SECONDS_TO_CONNECT = 0.001


class Act(IntEnum):
    READ = auto()  # a file, or the names in a folder
    WRITE = auto()  # replaces or removes a file
    APPEND = auto()  # adds to a file or updates it, so that order matters
    ADD = auto()  # adds a name to a folder, or takes one away
    QUERY = auto()  # opens a database, which it may or may not change
    CONNECT = auto()
    LAUNCH = auto()  # a process, or a signal to one
    PROMPT = auto()


class Effect(NamedTuple):
    act: Act
    # A real path, for an act on a file.
    path: str = ""


Listener = Callable[[Effect], None]


def _path(path: Any, folder: int | None = None) -> str | None:
    if isinstance(path, int):
        return None
    name = os.fsdecode("." if path is None else path)
    if name.startswith(("/dev/", "/proc/", "/sys/")) and not name.startswith("/dev/shm/"):
        return None
    is_relative = folder is not None and folder >= 0
    return os.path.realpath(os.path.join(f"/proc/self/fd/{folder}", name) if is_relative else name)


def _changes(act: Act, *paths: str | None) -> list[Effect]:
    found = [path for path in paths if path]
    return [
        e for path in found for e in (Effect(act, path), Effect(Act.ADD, os.path.dirname(path)))
    ]


def _reads(path: Any) -> list[Effect]:
    return [Effect(Act.READ, real)] if (real := _path(path)) else []


def _open(path: Any, mode: object, flags: int) -> list[Effect]:
    if not flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC):
        return _reads(path)
    real = _path(path)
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


_EVENTS: dict[str, Callable[..., list[Effect]]] = {
    "open": _open,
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
    "syslog.syslog": _just(Act.CONNECT),
    **dict.fromkeys(["subprocess.Popen", "os.system", "os.posix_spawn"], _just(Act.LAUNCH)),
    **dict.fromkeys(
        ["os.fork", "os.forkpty", "os.exec", "os.kill", "os.killpg"], _just(Act.LAUNCH)
    ),
    **dict.fromkeys(["builtins.input", "builtins.breakpoint"], _just(Act.PROMPT)),
}

# Each with the thread that it listens to, or None for all of them.
_listeners: list[tuple[int | None, Listener]] = []
_is_hooked = False
os.register_at_fork(after_in_child=_listeners.clear)


def _on_event(event: str, args: tuple[Any, ...]) -> None:
    if not _listeners or event not in _EVENTS:
        return
    thread = threading.get_ident()
    listeners = [listener for only, listener in _listeners if only in (None, thread)]
    # Importing lists folders and saves bytecode, none of which a program can tell.
    if not listeners or sys._getframe(1).f_code.co_filename.startswith("<frozen importlib"):
        return
    try:
        found = _EVENTS[event](*args)
    except (TypeError, ValueError, OSError):
        return  # The call itself is about to refuse these arguments.
    for effect in found:
        for listener in listeners:
            listener(effect)


@contextlib.contextmanager
def listening(listener: Listener, thread: int | None) -> Iterator[None]:
    """An exception from `listener` is raised in the place of the effect."""
    global _is_hooked
    if not _is_hooked:
        # Python cannot remove it again, so it is added only when a job first needs it.
        _is_hooked = True
        sys.addaudithook(_on_event)
    entry = thread, listener
    _listeners.append(entry)
    try:
        yield
    finally:
        with contextlib.suppress(ValueError):
            _listeners.remove(entry)


def leaves_a_thread(before: list[threading.Thread]) -> bool:
    """Whether work goes on in one that has started since. A library's housekeeping is no work."""
    started = (thread for thread in threading.enumerate() if thread not in before)
    return any(not t.daemon or origins.of_class(type(t)) is not Origin.INSTALLED for t in started)


class Counters(NamedTuple):
    """What the kernel counts of this thread, C code included."""

    bytes_written: int
    waits: int
    blocks_read: int
    # A clock that runs only while the thread neither computes nor is ready to.
    seconds_blocked: float

    @classmethod
    def now(cls) -> "Counters":
        written, queued = _statistic("io", 3), _statistic("schedstat", 1)
        usage = resource.getrusage(resource.RUSAGE_THREAD)
        blocked = perf_counter() - thread_time() - queued / 1e9
        return cls(written, usage.ru_nvcsw, usage.ru_inblock, blocked)

    def since(self, earlier: "Counters") -> "Counters":
        return Counters(*map(operator.sub, self, earlier))

    def suggest_a_server(self, has_socket: Callable[[], bool], may_connect_unseen: bool) -> bool:
        """For a difference. Waits also come from the disk, from locks and from page faults."""
        if self.waits <= 0 or self.blocks_read:
            return False
        return (may_connect_unseen and self.seconds_blocked > _SECONDS_TO_CONNECT) or has_socket()


def _statistic(name: str, field: int) -> int:
    """Zero where the kernel does not keep it."""
    with (
        contextlib.suppress(OSError, IndexError),
        open(f"/proc/thread-self/{name}", "rb", 0) as file,
    ):
        return int(file.read(200).split()[field])
    return 0


def signature(path: str) -> object:
    """It changes when the file does. SQLite may write only to its log."""
    found = []
    for name in (path, f"{path}-wal"):
        with contextlib.suppress(OSError, ValueError):
            status = os.stat(name)
            found.append((status.st_ino, status.st_size, status.st_mtime_ns))
    return found
