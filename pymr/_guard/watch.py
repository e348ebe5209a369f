"""What is watched while a job runs: the function's reach, its libraries, the process, the items."""

import functools
import math
from collections.abc import Iterator
from time import perf_counter
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from pymr._base.interrupts import pass_on_if_signalled
from pymr._columns.rows import RowColumn
from pymr._guard import code, origins, process
from pymr._guard.calls import Call, calls_in
from pymr._guard.origins import Origin
from pymr._guard.reach import LibraryReach, Reach
from pymr._guard.reseeding import seeded_first
from pymr._guard.roles import Role, role_of
from pymr._guard.snapshot import first_change
from pymr._guard.writes import first_write
from pymr._io.chunks import Chunk
from pymr._jobs.job import Job
from pymr._native._lists import add_by_id

_SECONDS_TO_COPY_AN_ITEM = 3e-9
_MOST_CALLS_FOLLOWED = 50
_CALLS_C = frozenset({"_cffi_backend", "_ctypes", "cffi", "ctypes"})


def of_function(
    job: Job, deadline: float = math.inf, defers_large: bool = False, is_for_forks: bool = False
) -> Reach:
    """Forks send back the generators that each item seeds, so those are not watched."""
    reach = Reach(deadline, watches_generators=job.seeder is None, defers_large=defers_large)
    reach.unwatched_generators = seeded_first(job) if is_for_forks else []
    reach.add("an object that it is bound to", job.f)
    reach.add("an object that it is bound to", job.also_calls)
    reach.add("the function that `np.errstate` calls", np.geterrcall())
    if code.imports_by_name(reach.names):
        reach.add_modules_by_name()
    if job.seeder is None:
        process.watch_shared_generators(reach, reach.unwatched_generators)
    reach.lift_deadline()
    return reach


def of_items(chunk: Chunk, deadline: float = math.inf, defers_large: bool = False) -> Reach:
    """Its `objects` include the items themselves."""
    reach = Reach(deadline, defers_large=defers_large)
    add_items(reach, chunk)
    reach.lift_deadline()
    return reach


def of_any_items(chunk: Chunk, defers_large: bool = False) -> Reach:
    """Where they cannot be inspected, its `resource` says so."""
    try:
        return of_items(chunk, defers_large=defers_large)
    except Exception as error:
        pass_on_if_signalled(error)
        reach = Reach()
        reach.resource = f"an item cannot be inspected ({error!r})"
        return reach


def add_items(reach: Reach, chunk: Chunk) -> None:
    for column in chunk.trimmed().columns:
        if isinstance(column, RowColumn):
            column = [column.store.header.kind, *column.lasting_objects()]
        if isinstance(column, list | tuple):
            reach.add("an item", tuple(column))
            add_by_id(list(column), reach.objects)
        elif isinstance(column, np.ndarray) and column.ndim > 1:
            reach.add("an item", column)


def uses_libraries(reach: Reach) -> bool:
    """Whether it comes to anything beyond the user's code and plain standard modules."""
    return "numpy" in reach.packages or may_run_unknown_code(reach)


def calls_c(reach: Reach) -> bool:
    return not _CALLS_C.isdisjoint(reach.packages)


def may_ignore_signals(reach: Reach) -> bool:
    """Whether it could wait in C that never lets Python's handlers run, as in a database query."""
    return calls_c(reach) or any(
        kind.__module__ == "sqlite3" or origins.of_class(kind) is Origin.INSTALLED
        for kind in reach.resource_kinds
    )


def may_run_unknown_code(reach: Reach) -> bool:
    """Whether it could run code that the walk has not read."""
    is_installed = (origins.of_module(name) is Origin.INSTALLED for name in reach.packages)
    return calls_c(reach) or code.imports_by_name(reach.names) or any(is_installed)


class State:
    """All that a job's items could change, but for the items themselves."""

    def __init__(self, own: Reach, library: LibraryReach) -> None:
        self.own = own
        self.library = library
        self.settings, self._output_settings = process.settings(), process.output_settings()
        self.tables = own.objects, library.objects
        self.caches = own.caches + library.caches

    @property
    def resource(self) -> str | None:
        return self.own.resource or self.library.resource

    def changed(self) -> str | None:
        return first_change(self.own, self.library, self.settings, self._output_settings)

    def changed_beyond_set_up(self, has_imported: bool) -> str | None:
        """A library may set itself up on first use, and does much when it is imported."""
        if has_imported:
            return self.own.changed()
        return self.own.changed() or self.library.changed(True) or self.settings.changed()

    def refresh(self) -> None:
        """`tables` stays as it is, since the caller lacks whatever a worker has made."""
        self.own.refresh()
        self.library = self.library.copy()
        self.library.catch_up()
        self.settings, self._output_settings = process.settings(), process.output_settings()


def may_reach(f: object, chunk: Chunk) -> bool:
    """Whether `f` holds one of the columns. True too where that cannot be found out quickly."""
    reach = Reach(perf_counter() + len(chunk) * _SECONDS_TO_COPY_AN_ITEM, defers_large=True)
    try:
        reach.add("f", f)
    except Exception:
        return True
    arrays = [each for each in reach.objects.values() if isinstance(each, np.ndarray)]
    return "pandas" in reach.packages or any(
        id(column) in reach.objects
        or (isinstance(column, np.ndarray) and any(np.may_share_memory(column, a) for a in arrays))
        for column in chunk.columns
    )


def visible_write(job: Job, reach: Reach, chunk: Chunk) -> str | None:
    """A change that the function's code makes on some path, as far as reading it shows."""
    root, args = _unwrapped(job.f, _first_arguments(job, chunk))
    calls: list[Call] = []
    for function in reach.functions:
        names = function.__code__.co_varnames[: function.__code__.co_argcount]
        calls.append((function, dict(zip(names, args if function is root else (), strict=False))))
    own, most = set(reach.functions), len(calls) + _MOST_CALLS_FOLLOWED
    # A draw from any other generator still shows, as a change in its state.
    is_seeded = job.seeder is not None or bool(reach.unwatched_generators)
    for function, arguments in calls:
        if found := first_write(function, arguments, is_seeded):
            return found
        for callee, given in calls_in(function, arguments):
            if callee in own and any(map(_is_changeable, given.values())) and len(calls) < most:
                calls.append((callee, given))
    return None


def _is_changeable(value: object) -> bool:
    return role_of(type(value)) not in (Role.ATOM, Role.FUNCTION, Role.MODULE, Role.CLASS)


def _first_arguments(job: Job, chunk: Chunk) -> list[Any]:
    firsts: Iterator[list[Any]] = (list(it)[:1] for it in chunk.first(1).trimmed().iterators())
    args = [item for first in firsts for item in first]
    if job.star:
        return list(args[0]) if args and isinstance(args[0], tuple | list) else []
    return args


def _unwrapped(f: Any, args: list[Any]) -> tuple[object, list[Any]]:
    """The Python function that `f` calls, and the positional arguments that it gets."""
    if isinstance(f, functools.partial):
        return _unwrapped(f.func, [*f.args, *args])
    if isinstance(f, MethodType):
        return _unwrapped(f.__func__, [f.__self__, *args])
    if type(type(f).__call__) is FunctionType:
        return type(f).__call__, [f, *args]
    return f, args
