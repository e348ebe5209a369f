"""Everything that a function can reach, through its code as well as through its objects."""

import functools
import gc
import sys
from collections import Counter, deque
from collections.abc import Iterable
from enum import Enum
from types import CodeType, FunctionType, ModuleType
from typing import Any

from pymr._guard import caches, code, origins, readings
from pymr._guard.code import READS_ANY_GLOBAL
from pymr._guard.origins import Origin
from pymr._guard.roles import is_cache_name
from pymr._guard.snapshot import UNBOUND
from pymr._guard.walk import Walk
from pymr._guard.writes import is_memoising, only_assigned

_READS_ANY_ATTRIBUTE = READS_ANY_GLOBAL | {"getattr", "setattr", "vars"}
# Output is recorded, and `process` has what matters of the modules.
_NOT_STATE = frozenset(
    {"sys.stdout", "sys.stderr", "sys.__stdout__", "sys.__stderr__", "sys.modules"}
)
# pymr wraps these itself, so only what the program has put in their place is followed.
_WRAPPED = frozenset(
    {
        "os.stat",
        "os.lstat",
        "os.access",
        "os.open",
        "os.mkdir",
        "time.sleep",
        "warnings.showwarning",
    }
)
# How many of a package's functions are followed beyond those that were seen to run.
_FUNCTIONS_IN_A_PACKAGE = 100
# The methods of a larger class are followed only where they have run.
_MEMBERS_IN_A_CLASS = 60


class Reach(Walk):
    """It follows the user's own code. Installed code that it comes to is listed in `entries`."""

    def __init__(self, *args: Any, **how: Any) -> None:
        super().__init__(*args, **how)
        self.functions: list[FunctionType] = []
        self.caches: list[Any] = []
        self.entries: list[FunctionType | type] = []
        self.names: set[str] = set()
        self.codes: set[int] = set()
        self._bound: set[tuple[int, str]] = set()
        self._modules: list[ModuleType] = []
        self._strings: list[str] = []

    def _find_more(self) -> bool:
        """Any function may have been handed any module, so each gets the names of them all."""
        for module in self._modules:
            namespace, prefix = vars(module), f"{module.__name__}."
            if origins.of_module(module.__name__) is Origin.OWN:
                reads_any = not self.names.isdisjoint(_READS_ANY_ATTRIBUTE)
                keys = namespace.keys() | self.names if reads_any else self.names
                self._add_globals(namespace, keys, prefix, self._roots)
            else:
                keys = {k for k in self.names & namespace.keys() if not _is_cache(namespace, k)}
                self._add_globals(namespace, keys, prefix, self._library_roots)
        return bool(self._roots or self._library_roots)

    def _add_globals(
        self, namespace: dict[str, Any], keys: Iterable[str], prefix: str, roots: deque[Any]
    ) -> None:
        home = id(namespace)
        for key in sorted(keys):
            if (home, key) in self._bound or code.is_dunder(key) or prefix + key in _NOT_STATE:
                continue
            self._bound.add((home, key))
            name = f"the global `{prefix}{key}`"
            if prefix + key in _WRAPPED:
                roots.append((name, namespace.get(key)))
            elif (value := self.watch_binding(name, namespace, key)) is not UNBOUND:
                roots.append((name, value))

    def reads_global(self, namespace: dict[str, Any], key: str) -> bool:
        return (id(namespace), key) in self._bound

    def _visit_module(self, name: str, group: list[ModuleType]) -> None:
        for module in group:
            self.packages.add(origins.package_of(module.__name__))
            self._modules.append(module)

    def _visit_class(self, name: str, group: list[type]) -> list[Any]:
        bases: list[type] = []
        for kind in group:
            self._note_package(kind.__module__)
            origin = origins.of_class(kind)
            if origin is Origin.OWN:
                name = f"the class `{kind.__name__}`"
                held = self.watch(name, functools.partial(_class_attributes, kind))
                self._roots += [(name, each) for each in held.objects]
                bases += kind.__bases__
            elif origin is Origin.INSTALLED:
                self._enter(kind)
        return bases

    def _visit_function(self, name: str, group: list[Any]) -> list[Any]:
        held = []
        for function in group:
            self._note_package(getattr(function, "__module__", None))
            origin = Origin.STANDARD
            if type(function) is FunctionType:
                origin = origins.of_file(function.__code__.co_filename)
            if origin is Origin.OWN:
                self._add_own_function(function)
                continue
            held += self._wrapped_by(name, function)
            if origin is Origin.INSTALLED:
                self._enter(function)
                self._add_variables(function, self._library_roots)
        return held

    def _enter(self, entry: FunctionType | type) -> None:
        self.entries.append(entry)

    def _wrapped_by(self, name: str, function: Any) -> list[Any]:
        """What a library's callable holds that could be the user's."""
        held = [getattr(function, key, None) for key in ("__wrapped__", "func")]
        held += [value for _, value in code.closure_values(function) if callable(value)]
        if not isinstance(owner := getattr(function, "__self__", None), ModuleType):
            held.append(owner)
        if hasattr(function, "dispatch"):
            held += getattr(function, "registry", {}).values()
        origin = origins.of_module(function.__module__) if caches.is_cache(function) else None
        if origin in (Origin.OWN, Origin.INSTALLED):
            # A new entry is no side effect, but a change to a cached object is.
            self.caches.append(function)
            label = f"the cache of `{function.__name__}`"
            roots = self._roots if origin is Origin.OWN else self._library_roots
            roots.append((label, tuple(caches.objects_in(function))))
            if caches.reads_entropy(function):
                self.watch(label, lambda: function.cache_info().misses)
        return held

    def _add_own_function(self, function: FunctionType) -> None:
        self.functions.append(function)
        self.add_own_code(function.__code__, function.__globals__)
        self._add_variables(function, self._roots)

    def add_own_code(self, source: CodeType, namespace: dict[str, Any]) -> None:
        self.codes.update(map(id, code.nested_codes(source)))
        names = code.names_in(source)
        self.names |= names
        if not names.isdisjoint(READS_ANY_GLOBAL):
            names |= namespace.keys()
            self.watch("the globals", lambda: sum(not code.is_dunder(key) for key in namespace))
        self._add_globals(namespace, names, "", self._roots)
        for module in code.imports(source, namespace):
            self.packages.add(origins.package_of(module))
            self._add_imported(module)
            if module not in sys.modules and origins.is_own_import(module):
                self.resource = self.resource or f"it imports `{module}`, which is not loaded yet"
        self._strings += code.strings_in(source)

    def add_modules_by_name(self) -> None:
        """For code that imports by name: the modules that it spells, or else all its own."""
        held = [value for f in self.functions for _, value in code.closure_values(f)]
        strings = [each for each in (*self._strings, *self._values, *held) if type(each) is str]
        spelt = [name for name in strings if name in sys.modules or name in sys.stdlib_module_names]
        for name in spelt or list(filter(origins.is_own_source, list(sys.modules))):
            self._add_imported(name)
        self._finish()

    def _add_imported(self, module: str) -> None:
        # `import a.b` binds `a`.
        for each in (module, origins.package_of(module)):
            self._roots.append(("a module", sys.modules.get(each)))

    def _add_variables(self, function: FunctionType, roots: deque[Any]) -> None:
        is_own = roots is self._roots
        for key, cell in code.cells(function):
            if is_own or not is_cache_name(key):
                roots.append((f"the variable `{key}`", cell))
        extras = function.__defaults__, function.__kwdefaults__, vars(function)
        label = f"a default or an attribute of `{function.__name__}`"
        roots += [(label, extra) for extra in extras if extra or (is_own and extra is not None)]


class LibraryReach(Reach):
    """The state of installed code. A large package is followed only so far."""

    def __init__(self) -> None:
        super().__init__(defers_large=True)
        self._allowed: Counter[str] = Counter()
        self._waiting: deque[FunctionType] = deque()

    def lacks(self, entries: list[FunctionType | type]) -> bool:
        return not all(code_identity(entry) in self.codes for entry in entries)

    def extend(
        self, entries: list[FunctionType | type], ran: Iterable[tuple[CodeType, dict[str, Any]]]
    ) -> None:
        """With the functions and classes that the user's code names, and the code that has run."""
        for source, namespace in ran:
            self._add_code(source, namespace)
        for entry in entries:
            self._allowed.setdefault(origins.package_of(entry.__module__), _FUNCTIONS_IN_A_PACKAGE)
            if isinstance(entry, type):
                self._enter(entry)
            else:
                self._add_code(entry.__code__, entry.__globals__)
        self._finish()

    def _find_more(self) -> bool:
        while not super()._find_more() and self._waiting:
            for function in [self._waiting.popleft() for _ in range(len(self._waiting))]:
                package = origins.package_of(function.__globals__.get("__name__"))
                if self._allowed[package] > 0 and id(function.__code__) not in self.codes:
                    self._allowed[package] -= 1
                    self._add_code(function.__code__, function.__globals__)
        return bool(self._roots or self._library_roots)

    def _visit_module(self, name: str, group: list[ModuleType]) -> None:
        own = [module for module in group if origins.of_module(module.__name__) is Origin.OWN]
        super()._visit_module(name, own)

    def _enter(self, entry: FunctionType | type) -> None:
        if not isinstance(entry, type):
            self._waiting.append(entry)
            return
        for kind in entry.__mro__:
            if id(kind) not in self.codes and origins.of_class(kind) is Origin.INSTALLED:
                self.codes.add(id(kind))
                self._parts.append(kind)
                self._add_class(kind)

    def _add_class(self, kind: type) -> None:
        (namespace,) = gc.get_referents(vars(kind))
        is_allowed = self._allowed[origins.package_of(kind.__module__)] > 0
        is_followed = is_allowed and len(namespace) <= _MEMBERS_IN_A_CLASS
        for key, member in list(namespace.items()):
            name = f"the class `{kind.__name__}`"
            if callable(member) or hasattr(type(member), "__get__"):
                self._library_roots += [(name, member)] * is_followed
            elif not (code.is_dunder(key) or is_cache_name(key) or _is_enum_table(kind, key)):
                self._library_roots.append((name, self.watch_binding(name, namespace, key)))

    def _add_code(self, source: CodeType, namespace: dict[str, Any]) -> None:
        if id(source) in self.codes:
            return
        self.codes.update(map(id, code.nested_codes(source)))
        self._parts.append(source)
        # With its own name or its class's, which leads to its closure, defaults and attributes.
        names = code.names_in(source) | {source.co_qualname.partition(".")[0]}
        modules = map(sys.modules.get, code.possible_imports(source, namespace))
        spaces = [namespace, *map(vars, filter(_is_installed, modules))]
        keys = names & namespace.keys()
        if code.has_instruction(source, "STORE_GLOBAL"):
            keys = names
            self.never_set_up |= only_assigned(source)
        for space in spaces:
            keys = keys if space is namespace else names & space.keys()
            state = [k for k in keys if not (_is_cache(space, k) and is_memoising(source, k))]
            self._add_globals(space, state, f"{space.get('__name__')}.", self._library_roots)
            for module in filter(_is_installed, map(space.get, keys)):
                if not any(vars(module) is each for each in spaces):
                    spaces.append(vars(module))


def code_identity(entry: FunctionType | type) -> int:
    return id(entry if isinstance(entry, type) else entry.__code__)


def _is_cache(namespace: dict[str, Any], key: str) -> bool:
    """By its name. A function may have such a name too, and leads on to other state."""
    return is_cache_name(key) and not callable(namespace.get(key))


def _is_installed(module: Any) -> bool:
    return type(module) is ModuleType and origins.of_module(module.__name__) is Origin.INSTALLED


def _is_enum_table(kind: type, key: str) -> bool:
    return issubclass(kind, Enum) and key.startswith("_") and key.endswith("_")


def _class_attributes(kind: type) -> readings.Identities:
    members = [(key, x) for key, x in vars(kind).items() if not _is_enum_table(kind, key)]
    # Python 3.14 makes a class's annotations on first use.
    methods = [x for key, x in members if callable(x) and not key.startswith("__annotate")]
    data = [x for key, x in members if not callable(x) and not code.is_dunder(key)]
    return readings.Identities(data + methods)
