"""State that belongs to the whole process, which code reaches without naming it."""

import atexit
import contextvars
import functools
import os
import signal
import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from pymr._base.modules import loaded
from pymr._guard import generators
from pymr._guard.readings import Identities
from pymr._guard.snapshot import Snapshot
from pymr._native.cores import worker_share

_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)


def _figures(helpers: Any) -> list[tuple[int, int]]:
    managers = helpers.Gcf.get_all_fig_managers()
    return [(manager.num, len(manager.canvas.figure.findobj())) for manager in managers]


def _decimal_settings(decimal: Any) -> object:
    context = decimal.getcontext()
    return context.prec, context.rounding, context.Emin, context.Emax, dict(context.traps)


def _numba_generators(helpers: Any) -> object:
    pointers = helpers.rnd_get_np_state_ptr(), helpers.rnd_get_py_state_ptr()
    return list(map(helpers.rnd_get_state, pointers))


def _loggers(logging: Any) -> object:
    loggers = [logging.root, *list(logging.root.manager.loggerDict.values())]
    real = (each for each in loggers if isinstance(each, logging.Logger))
    # `output_settings` has the root's handlers.
    states = ((x.name, x.level, x.parent and x.handlers[:], x.disabled) for x in real)
    return logging.root.manager.disable, [state for state in states if any(state[1:])]


def _umask() -> bytes:
    # Asking `os.umask` would mean setting it.
    with open("/proc/self/status", "rb", 0) as status:
        return status.read(200).partition(b"Umask:")[2][:6]


def _context() -> Identities:
    context = contextvars.copy_context()
    return Identities([value for key, value in context.items() if key is not worker_share])


# A module's reading is taken only if the program has imported it.
_IN_MODULES: dict[str, tuple[str, Callable[[Any], object]]] = {
    "decimal": ("the `decimal` context", _decimal_settings),
    "locale": ("the locale", lambda locale: locale.setlocale(locale.LC_ALL)),
    "logging": ("a logger's settings", _loggers),
    "socket": ("the default timeout of sockets", lambda socket: socket.getdefaulttimeout()),
    "matplotlib._pylab_helpers": ("pyplot's figures", _figures),
    "numba._helperlib": ("Numba's random generator", _numba_generators),
}
_SURROUNDINGS: dict[str, Callable[[], object]] = {
    "`os.environ`": lambda: os.environ._data.copy(),  # type: ignore[attr-defined]
    "the working directory": lambda: os.stat(".")[1:3],
}
_ALWAYS: dict[str, Callable[[], object]] = {
    **_SURROUNDINGS,
    "`sys.path`": lambda: set(sys.path),
    "the recursion limit": sys.getrecursionlimit,
    "the `atexit` handlers": atexit._ncallbacks,
    "the umask": _umask,
    "a signal's handler": lambda: list(map(signal.getsignal, _SIGNALS)),
    "NumPy's settings": lambda: (np.geterr(), np.get_printoptions()),
    "a context variable": _context,
}


def settings() -> Snapshot:
    """Importing a library changes these too."""
    snapshot = Snapshot()
    for module, (name, read) in _IN_MODULES.items():
        if found := loaded(module):
            snapshot.watch(name, functools.partial(read, found))
    for name, reading in _ALWAYS.items():
        snapshot.watch(name, reading)
    return snapshot


def output_settings() -> Snapshot:
    """A first warning or log record may set these up. They change no result."""
    snapshot = Snapshot()
    snapshot.watch("the warning filters", lambda: set(warnings.filters))
    if logging := loaded("logging"):
        snapshot.watch("the root logger's handlers", lambda: logging.root.handlers[:])
    return snapshot


def surroundings() -> Snapshot:
    snapshot = Snapshot()
    for name, reading in _SURROUNDINGS.items():
        snapshot.watch(name, reading)
    return snapshot


def watch_shared_generators(snapshot: Snapshot, unwatched: list[Any]) -> None:
    for name, generator in zip(("random", "np.random"), generators.shared(), strict=False):
        if generator not in unwatched:
            reading = functools.partial(generators.fingerprint, generator)
            snapshot.watch(f"the generator behind `{name}`", reading)


def is_being_traced() -> bool:
    """By a debugger, a profiler or a coverage tool, none of which would see into a worker."""
    monitoring = getattr(sys, "monitoring", None)
    tools = (
        (monitoring.DEBUGGER_ID, monitoring.COVERAGE_ID, monitoring.PROFILER_ID)
        if monitoring
        else ()
    )
    return bool(
        sys.gettrace() or sys.getprofile() or (monitoring and any(map(monitoring.get_tool, tools)))
    )


def can_change_by_itself() -> bool:
    """Whether anything but the calling thread can run the user's code."""
    handlers = map(signal.getsignal, (*_SIGNALS, signal.SIGINT, signal.SIGALRM))
    has_handler = any(
        callable(each) and each is not signal.default_int_handler for each in handlers
    )
    return has_handler or len(sys._current_frames()) > 1
