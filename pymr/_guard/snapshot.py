"""Everything that a function can reach from its own code, and its state at one moment."""

import contextlib
import dis
import functools
import gc
import math
import pickle
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from enum import Enum
from time import perf_counter
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from pymr._guard import generators, readings
from pymr._guard.roles import (
    ATOMS,
    is_own_class,
    is_own_file,
    is_own_import,
    is_own_module,
    role_of,
)

_SECONDS_PER_OBJECT = 40e-9
_SECONDS_PER_CONTAINER = 200e-9
_SECONDS_PER_BYTE = 0.15e-9
_READS_ANY_NAME = frozenset({"globals", "eval", "exec", "getattr", "vars"})


class TooDearError(Exception):
    """The snapshot would not be finished by its deadline."""


def nested_codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_codes(constant)


class Snapshot:
    def __init__(self, deadline: float = math.inf, watches_generators: bool = True) -> None:
        # Every object reached, except strings and numbers inside other objects, by id.
        self.objects: dict[int, Any] = {}
        self.functions: list[FunctionType] = []
        self.generators: list[Any] = []
        self.packages: set[str] = set()
        # The first thing found that cannot be copied to another process.
        self.resource: str | None = None
        # Whether a first call may yet add objects, by filling a cache.
        self.has_empty_cache = False
        # What taking it has cost, which bounds the cost of comparing with it.
        self.seconds = 0.0
        self._deadline = deadline
        self._watches_generators = watches_generators
        self._watches: list[tuple[str, Callable[[], object], object]] = []
        self._namespaces: dict[int, tuple[dict[str, Any], dict[str, Any]]] = {}
        self._modules: list[ModuleType] = []
        self._names: set[str] = set()
        self._roots: deque[tuple[str, object]] = deque()

    def add(self, name: str, root: object) -> None:
        started = perf_counter()
        self._roots.append((name, root))
        while self._roots:
            while self._roots:
                self._walk(*self._roots.popleft())
            for module in self._modules:
                self._add_globals(vars(module), self._names, f"{module.__name__}.")
        self.seconds += perf_counter() - started

    @property
    def reaches_libraries(self) -> bool:
        """Whether anything beyond the user's code and plain standard modules was found."""
        installed = self.packages - (sys.stdlib_module_names - {"ctypes", "_ctypes", "importlib"})
        return not all(name in sys.modules and is_own_module(name) for name in installed)

    def watch(self, name: str, read: Callable[[], object]) -> object:
        reading = read()
        self._watches.append((name, read, reading))
        return reading

    def changed(self) -> str | None:
        """The name of something that is no longer as it was."""
        self._deadline = math.inf
        for namespace, before in self._namespaces.values():
            for key in before.keys() | namespace.keys():
                if before.get(key, self) is not namespace.get(key, self) and not _is_dunder(key):
                    return f"the global `{key}`"
        return next((name for name, read, before in self._watches if read() != before), None)

    def refresh(self) -> None:
        """Take the present state as the one to compare with."""
        self._deadline = math.inf
        self._namespaces = {key: (now, dict(now)) for key, (now, _) in self._namespaces.items()}
        self._watches = [(name, read, read()) for name, read, _ in self._watches]

    def _afford(self, seconds: float = 0.0) -> None:
        if perf_counter() + seconds > self._deadline:
            raise TooDearError

    def _walk(self, name: str, root: object) -> None:
        """A level at a time, so that the work for each plain value is done in C."""
        if type(root) in ATOMS:
            self.objects[id(root)] = root
        level = [root]
        while not ATOMS.issuperset(map(type, level)):
            self._afford(len(level) * _SECONDS_PER_OBJECT)
            objects = self.objects
            new = {id(x): x for x in level if type(x) not in ATOMS and id(x) not in objects}
            self._afford(len(new) * _SECONDS_PER_CONTAINER)
            objects.update(new)
            by_type = defaultdict(list)
            for each in new.values():
                by_type[type(each)].append(each)
            level = []
            for kind, group in by_type.items():
                level += getattr(self, f"_visit_{role_of(kind).name.lower()}")(name, group) or ()
                self.packages.add(str(kind.__module__).partition(".")[0])

    def _visit_opaque(self, name: str, group: list[Any]) -> list[Any]:
        return [type(group[0])]

    def _visit_context(self, name: str, group: list[Any]) -> list[Any]:
        held: Any = self.watch(name, lambda: readings.Identities([v.get(None) for v in group]))
        return held.objects  # type: ignore[no-any-return]

    def _visit_frozen(self, name: str, group: list[Any]) -> list[Any]:
        return gc.get_referents(*group)

    def _visit_container(self, name: str, group: list[Any]) -> list[Any]:
        if type(group[0]) in (list, dict, set):
            self._afford(sum(map(len, group)) * _SECONDS_PER_OBJECT)
        elif type(group[0]).__dictoffset__:
            # An instance's dict is made on first use, which would look like a change.
            deque(map(vars, group), 0)
        held: Any = self.watch(name, functools.partial(readings.contents, group))
        return held.objects  # type: ignore[no-any-return]

    def _visit_array(self, name: str, group: list[Any]) -> list[Any]:
        changeable = [each for each in group if np.asarray(each).flags.writeable]
        self._afford(sum(np.asarray(each).nbytes for each in changeable) * _SECONDS_PER_BYTE)
        self.watch(name, lambda: list(map(readings.array_state, changeable)))
        return [x for each in group if np.asarray(each).dtype.kind == "O" for x in each.flat]

    def _visit_generator(self, name: str, group: list[Any]) -> None:
        self.generators += group
        if self._watches_generators:
            self.watch(name, lambda: pickle.dumps(list(map(generators.get_state, group))))

    def _visit_iterator(self, name: str, group: list[Any]) -> None:
        self._hold_resource(name, type(group[0]))

    def _hold_resource(self, name: str, kind: type) -> None:
        self.resource = self.resource or f"{name} holds a {kind.__name__} object"

    def _visit_foreign(self, name: str, group: list[Any]) -> list[Any]:
        reached: list[Any] = []
        is_first = True

        def read() -> int | None:
            state = readings.PickledState(reached.append if is_first else id, self._afford)  # type: ignore[arg-type]
            try:
                state.dump(group)
            except TooDearError:
                raise
            except Exception:
                self._hold_resource(name, state.last_type)
                return None
            return state.sum

        if type(group[0]).__module__.startswith("_cffi") and all(map(_is_c_function, group)):
            return []
        self.watch(name, read)
        is_first = False
        return reached

    def _visit_module(self, name: str, group: list[ModuleType]) -> None:
        for module in group:
            self.packages.add(module.__name__.partition(".")[0])
            if is_own_module(module.__name__):
                self._modules.append(module)

    def _visit_class(self, name: str, group: list[type]) -> list[Any]:
        members: list[type] = []
        for kind in group:
            self.packages.add(str(kind.__module__).partition(".")[0])
            if is_own_class(kind):
                read = functools.partial(_class_attributes, kind)
                held: Any = self.watch(f"the class `{kind.__name__}`", read)
                self._roots += [(f"the class `{kind.__name__}`", each) for each in held.objects]
                members += kind.__bases__
        return members

    def _visit_function(self, name: str, group: list[Any]) -> list[Any]:
        held = []
        for function in group:
            self.packages.add((getattr(function, "__module__", "") or "builtins").partition(".")[0])
            if type(function) is FunctionType and is_own_file(function.__code__.co_filename):
                self._add_own_function(function)
            else:
                held += self._wrapped_by(function)
        return held

    def _wrapped_by(self, function: Any) -> list[Any]:
        """What a library's callable holds that could be the user's."""
        held = [getattr(function, key, None) for key in ("__self__", "__wrapped__", "func")]
        held += [value for _, value in closure_values(function) if callable(value)]
        if hasattr(function, "dispatch"):
            held += getattr(function, "registry", {}).values()
        if hasattr(function, "cache_info") and is_own_module(function.__module__):
            # New entries are no side effect, but a change to a cached object is.
            self.has_empty_cache |= not function.cache_info().currsize
            for each in gc.get_referents(function):
                is_table = type(each) is dict and each is not vars(function)
                held += each.values() if is_table else [each] * (each is not vars(function))
        return [each for each in held if type(each).__name__ != "_lru_list_elem"]

    def _add_own_function(self, function: FunctionType) -> None:
        self.functions.append(function)
        names = {name for code in nested_codes(function.__code__) for name in code.co_names}
        self._names |= names
        self._add_globals(function.__globals__, names, "")
        for module in _imports(function.__code__):
            self.packages.add(module.partition(".")[0])
            self._roots.append(("a module", sys.modules.get(module)))
            if module not in sys.modules and is_own_import(module):
                self.resource = self.resource or f"it imports `{module}`, which is not loaded yet"
        self._roots += [(f"the variable `{key}`", cell) for key, cell in _cells(function)]
        extras = function.__defaults__, function.__kwdefaults__, vars(function)
        label = f"a default or an attribute of `{function.__name__}`"
        self._roots += [(label, extra) for extra in extras if extra is not None]

    def _add_globals(self, namespace: dict[str, Any], names: set[str], prefix: str) -> None:
        if id(namespace) not in self._namespaces:
            self._namespaces[id(namespace)] = namespace, dict(namespace)
        reads_any = not names.isdisjoint(_READS_ANY_NAME if prefix else ("globals", "eval", "exec"))
        for key in sorted(namespace.keys() if reads_any else names & namespace.keys()):
            if not _is_dunder(key) and id(namespace[key]) not in self.objects:
                self._roots.append((f"the global `{prefix}{key}`", namespace[key]))


def _imports(code: CodeType) -> Iterator[str]:
    for nested in nested_codes(code):
        if dis.opmap["IMPORT_NAME"] in nested.co_code[::2]:
            yield from (i.argval for i in dis.get_instructions(nested) if i.opname == "IMPORT_NAME")


def _is_dunder(name: object) -> bool:
    return str(name).startswith("__") and str(name).endswith("__")


def _is_c_function(pointer: Any) -> bool:
    return "(*)(" in repr(pointer)


def _class_attributes(kind: type) -> readings.Identities:
    # An enum keeps its own tables under names like `_value2member_map_`.
    is_enum = issubclass(kind, Enum)
    members = [(k, x) for k, x in vars(kind).items() if not (is_enum and k.endswith("_map_"))]
    return readings.Identities([x for key, x in members if callable(x) or not _is_dunder(key)])


def _cells(function: Any) -> Iterator[tuple[str, Any]]:
    if type(function) is FunctionType:
        yield from zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)


def closure_values(function: Any) -> Iterator[tuple[str, Any]]:
    for key, cell in _cells(function):
        with contextlib.suppress(ValueError):
            yield key, cell.cell_contents
