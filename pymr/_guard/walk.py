"""Walks from an object to all that it holds, and watches each piece in the way that suits."""

import contextlib
import functools
import gc
import io
import itertools
import math
import operator
import pickle
import threading
import weakref
from collections import deque
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

from pymr._guard import generators, origins, readings
from pymr._guard.origins import Origin
from pymr._guard.roles import ATOMS, MOCKS, Role, is_cache_name, is_one_of, role_of
from pymr._guard.snapshot import Snapshot
from pymr._native._lists import add_by_id, new_by_type

_SECONDS_PER_OBJECT = 20e-9
_SECONDS_PER_CONTAINER = 200e-9
_SECONDS_PER_BYTE = 0.15e-9
# How many objects are followed from one variable of a library. Past that lie its fixed tables.
_LIBRARY_OBJECTS = 2000

_HOLDS_CONTENTS = (list, dict, set, deque)
# Where a library holds one of these, a worker's copy of it will not do.
_CONNECTIONS = MOCKS | {"_socket.socket", "sqlite3.Connection", "subprocess.Popen"}
# Their state is not the program's.
_BOOKKEEPING_MODULES = frozenset({"_weakrefset", "logging", "threading", "typing", "weakref"})


class TooSlowToWatch(Exception):
    """The snapshot would not be finished by its deadline."""


class Walk(Snapshot):
    """The user's objects are watched whole. A library's are watched but for their caches.

    With `defers_large`, large arrays are only listed, in `large`.
    """

    def __init__(
        self,
        deadline: float = math.inf,
        watches_generators: bool = True,
        defers_large: bool = False,
    ) -> None:
        super().__init__()
        # Every object reached, except strings and numbers inside other objects, by id.
        self.objects: dict[int, Any] = {}
        self.generators: list[Any] = []
        self.unwatched_generators: list[Any] = []
        self.packages: set[str] = set()
        self.large: list[tuple[str, Any]] = []
        self.array_bytes = 0
        # The first thing found that cannot be copied to another process.
        self.resource: str | None = None
        self.resource_kinds: set[type] = set()
        # The instances whose dicts were reached, which may not have had one before.
        self.instances: list[Any] = []
        self._deadline = deadline
        self._watches_generators = watches_generators
        self._defers_large = defers_large
        self._roots: deque[tuple[str, object]] = deque()
        self._library_roots: deque[tuple[str, object]] = deque()
        self._is_in_library = False
        self._shared_memory: list[tuple[Callable[[], object], object]] = []
        # Objects that are watched through their holders, and that a result may refer to.
        self._parts: list[Any] = []

    @property
    def has_instances(self) -> bool:
        """Of the user's classes or of a library's."""
        kinds = set(map(type, self.objects.values()))
        return bool(self.instances) or Role.FOREIGN in map(role_of, kinds)

    def add(self, name: str, root: object) -> None:
        self._roots.append((name, root))
        self._finish()

    def _finish(self) -> None:
        while self._roots or self._library_roots or self._find_more():
            self._is_in_library = not self._roots
            self._walk(*(self._roots or self._library_roots).popleft())
        # Last, or the walk would pass over one that it also meets in its own right.
        add_by_id(self._parts, self.objects)
        self._parts.clear()

    def _find_more(self) -> bool:
        """Whether more roots have been queued."""
        return False

    def lift_deadline(self) -> None:
        self._deadline = math.inf

    def put_barriers_on(self, arrays: list[tuple[str, Any]]) -> None:
        for name, array in arrays:
            read = readings.barrier_on(array)
            before = self.watch(name, read)
            if readings.is_shared_memory(np.asanyarray(array)):
                self._shared_memory.append((read, before))

    @property
    def seconds_to_read_large(self) -> float:
        return _SECONDS_PER_BYTE * sum(np.asarray(array).nbytes for _, array in self.large)

    def checksums_of_large(self) -> Snapshot:
        """For the caller, which cannot put a barrier on its own memory."""
        snapshot = Snapshot()
        for name, array in self.large:
            snapshot.watch(name, functools.partial(readings.array_state, array))
        return snapshot

    def has_changed_shared_memory(self) -> bool:
        return any(read() != before for read, before in self._shared_memory)

    def catch_up(self) -> None:
        """Take the present state, and what has come within reach."""
        self._library_roots += self.refresh()
        self._finish()

    def _afford(self, seconds: float = 0.0) -> None:
        if perf_counter() + seconds > self._deadline:
            raise TooSlowToWatch

    def _walk(self, name: str, root: object) -> None:
        """A level at a time, so that the work for each plain value is done in C."""
        if type(root) in ATOMS:
            add_by_id([root], self.objects)
            return
        level, allowed = [root], _LIBRARY_OBJECTS if self._is_in_library else math.inf
        while level:
            self._afford(len(level) * _SECONDS_PER_OBJECT)
            by_type, level = new_by_type(level, self.objects), []
            count = sum(map(len, by_type.values()))
            self._afford(count * _SECONDS_PER_CONTAINER)
            if (allowed := allowed - count) < 0:
                return
            for kind, group in by_type.items():
                level += getattr(self, _VISITS[role_of(kind)])(name, group) or ()
                self._note_package(kind.__module__)

    def _note_package(self, module: object) -> None:
        if not self._is_in_library:
            self.packages.add(origins.package_of(module))

    def _hold_resource(self, name: str, kind: type) -> None:
        self.resource = self.resource or f"{name} holds a {kind.__name__} object"
        self.resource_kinds.add(kind)

    def _visit_atom(self, name: str, group: list[Any]) -> list[Any] | None:
        return None

    # `Reach` follows code.
    _visit_function = _visit_class = _visit_module = _visit_atom

    def _visit_opaque(self, name: str, group: list[Any]) -> list[Any]:
        kind = type(group[0])
        if issubclass(kind, weakref.ref):
            return [each() for each in group] if not self._is_in_library else []
        return [kind] if origins.is_own_class(kind) else []

    def _visit_context(self, name: str, group: list[Any]) -> list[Any]:
        held = self.watch(name, lambda: readings.Identities([v.get(None) for v in group]))
        return held.objects  # type: ignore[no-any-return]

    def _visit_frozen(self, name: str, group: list[Any]) -> list[Any]:
        return gc.get_referents(*group)

    def _visit_container(self, name: str, group: list[Any]) -> list[Any]:
        if type(group[0]) in _HOLDS_CONTENTS:
            self._afford(sum(map(len, group)) * _SECONDS_PER_OBJECT)
        elif type(group[0]).__dictoffset__ and hasattr(group[0], "__dict__"):
            # An instance's dict is made on first use, which would look like a change.
            dicts: list[Any] = list(map(vars, group))
            self.instances += group
            if lazy := _cached_properties(type(group[0])):
                add_by_id(dicts, self.objects)
                self.watch(name, lambda: readings.Identities(_without_cached(dicts, lazy)))
                held = [value for attributes in dicts for value in attributes.values()]
                return held + self.watch_contents(name, group)
        return self.watch_contents(name, group)

    def _visit_member(self, name: str, group: list[Any]) -> list[Any]:
        kind = type(group[0])
        if not origins.is_own_class(kind):
            return []
        # A flag keeps its inverse under a name like this.
        keys = [(each, key) for each in group for key in vars(each) if key != "_inverted_"]
        return [kind, *(self.watch_binding(name, vars(each), key) for each, key in keys)]

    def _visit_array(self, name: str, group: list[Any]) -> list[Any]:
        held: list[Any] = []
        compared = []
        for each in group:
            array = np.asarray(each)
            self.array_bytes += array.nbytes
            # A view that was kept of any other buffer would stop that from being resized.
            is_array = isinstance(each, np.ndarray)
            self._parts += [readings.owner_of(each)] if is_array else []
            if array.dtype.kind == "O":
                held += array.flat
            if not array.flags.writeable:
                continue
            is_large = readings.is_large(array) or readings.is_shared_memory(array)
            if self._defers_large and is_array and is_large:
                self.large.append((name, each))
            else:
                self._afford(array.nbytes * _SECONDS_PER_BYTE)
                compared.append(each)
        if compared:
            self.watch(name, lambda: list(map(readings.array_state, compared)))
        return held

    def _visit_generator(self, name: str, group: list[Any]) -> None:
        if self._is_in_library:
            shared = generators.shared()
            group = [each for each in group if not any(each is other for other in shared)]
        else:
            self.generators += group
            group = [each for each in group if id(each) not in map(id, self.unwatched_generators)]
        if group and (self._watches_generators or self._is_in_library):
            self.watch(name, lambda: pickle.dumps(list(map(generators.get_state, group))))

    def _visit_iterator(self, name: str, group: list[Any]) -> None:
        kind = type(group[0])
        if not self._is_in_library:
            self._hold_resource(name, kind)
        elif issubclass(kind, io.IOBase) or kind is itertools.count:
            self.watch(name, lambda: list(map(_position, group)))
        else:
            self.watch_contents(name, group)
            self.watch(name, lambda: list(map(operator.length_hint, group)))

    def _visit_foreign(self, name: str, group: list[Any]) -> list[Any]:
        kind = type(group[0])
        if self._is_in_library:
            return self._visit_library_objects(name, group)
        if kind.__module__.startswith("_cffi") and all("(*)(" in repr(each) for each in group):
            return []
        reached: list[Any] = [kind]
        # A library's own locks guard state that is compared anyway.
        how = not self._defers_large, origins.of_class(kind) is Origin.INSTALLED
        state = readings.PickledState(reached.append, self._afford, *how)
        try:
            state.dump(group)
        except TooSlowToWatch:
            raise
        except Exception:
            self._hold_resource(name, state.last_type)
            return reached
        self._readings.append((name, functools.partial(_pickled_sum, group, *how), state.sum))
        return self._with_parts(name, reached, state)

    def _with_parts(self, name: str, reached: list[Any], state: Any) -> list[Any]:
        """Let a result refer to what is inside a library's object, and not to a copy."""
        arrays = [each for each in reached if type(each) is np.ndarray]
        self.large += [(name, each) for each in arrays if each.flags.writeable]
        self.array_bytes += sum(each.nbytes for each in arrays)
        reached = [each for each in reached if type(each) is not np.ndarray]
        parts = [part for _, part in state.memo.copy().values()]
        # pandas counts who shares its arrays, and would not know of a result that did.
        if not any(map(origins.is_from_pandas, set(map(type, parts)))):
            self._parts += [part for part in parts if role_of(type(part)) in _HAS_IDENTITY]
            self._parts += [readings.owner_of(part) for part in parts if type(part) is np.ndarray]
        return reached

    def _visit_library_objects(self, name: str, group: list[Any]) -> list[Any]:
        kind = type(group[0])
        if is_one_of(kind, _CONNECTIONS):
            self._hold_resource(name, kind)
            return []
        is_local = issubclass(kind, threading.local)
        is_bookkeeping = origins.package_of(kind.__module__) in _BOOKKEEPING_MODULES
        if is_bookkeeping or is_cache_name(kind.__name__):
            return []
        if not (is_local or origins.is_written_in_python(kind)):
            return []
        held: list[Any] = [kind]
        if issubclass(kind, _HOLDS_CONTENTS) or not (is_local or kind.__dictoffset__):
            return held + self._visit_container(name, group)
        for each in group:
            with contextlib.suppress(Exception):
                attributes = vars(each)
                keys = [key for key in attributes if not readings.is_cache(kind, key)]
                held += [self.watch_binding(name, attributes, key) for key in keys]
        return held


_VISITS = {role: f"_visit_{role.name.lower()}" for role in Role}
_HAS_IDENTITY = (Role.CONTAINER, Role.FOREIGN, Role.ARRAY)


def _cached_properties(kind: type) -> list[str]:
    members = (pair for base in kind.__mro__ for pair in vars(base).items())
    return [key for key, member in members if isinstance(member, functools.cached_property)]


def _without_cached(dicts: list[dict[str, Any]], lazy: list[str]) -> list[Any]:
    """Their keys and values. A cached value that could itself change is state like any other."""
    pairs = (pair for attributes in dicts for pair in attributes.items())
    return [x for pair in pairs if pair[0] not in lazy or type(pair[1]) not in ATOMS for x in pair]


def _pickled_sum(group: list[Any], reads_arrays: bool, allows_locks: bool) -> int | None:
    state = readings.PickledState(reads_arrays=reads_arrays, allows_locks=allows_locks)
    try:
        state.dump(group)
    except Exception:
        return None
    return state.sum


def _position(iterator: Any) -> object:
    if type(iterator) is itertools.count:
        return repr(iterator)
    with contextlib.suppress(OSError, ValueError, AttributeError):
        # Output is put in order, and so is no change.
        if iterator.fileno() in (1, 2):
            return None
    with contextlib.suppress(OSError, ValueError):
        return iterator.tell()
    return None
