"""A function, and all that it reaches of the user's code and data, as digests with names.

The user's functions, classes and modules each have parts of their own, and elsewhere stand only
as a name. So a difference can be put down to one variable or one helper.
"""

import contextlib
import functools
import importlib
import inspect
import sys
import types
from collections import Counter, deque
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from pymr._checkpoints.bytecode import code_contents, global_names
from pymr._checkpoints.contents import contents_of
from pymr._checkpoints.digests import Contents, Digester
from pymr._guard import code, generators, origins
from pymr._guard.code import READS_ANY_GLOBAL
from pymr._guard.origins import Origin

_LAZY_IMPORT = getattr(types, "LazyImportType", None)
_READS_ANY_ATTRIBUTE = frozenset({"getattr", "vars", "__dict__"})
# What Python puts in a module, which depends on how and where that was loaded.
_IMPORTS_OWN = frozenset(
    f"__{name}__"
    for name in (
        *("name", "doc", "package", "loader", "spec", "file", "path", "cached", "builtins"),
        *("annotations", "annotate", "conditional_annotations", "warningregistry"),
    )
)

# A description for the user, the variable's name if it is one, and its value.
Part = tuple[str, str, Any]


def is_own(value: Any) -> bool:
    """Whether it is a function, a class or a module that the user has written."""
    kind = type(value)
    if kind is FunctionType:
        return origins.of_file(value.__code__.co_filename) is Origin.OWN
    if issubclass(kind, type):
        return origins.is_own_class(value)
    return kind is ModuleType and origins.of_module(value.__name__) is Origin.OWN


def name_of(value: Any) -> str:
    """Without its module, which is `__main__` one day and has a name the next."""
    if type(value) is ModuleType:
        return value.__name__
    name: str = value.__code__.co_qualname if type(value) is FunctionType else value.__qualname__
    return name.rpartition("<locals>.")[2]


class Fingerprint:
    """A generator of random numbers is listed in `generators`. If `is_seeded`, that is all."""

    def __init__(self, f: object, is_seeded: bool) -> None:
        self.parts: dict[str, str] = {}
        self.functions: list[FunctionType] = []
        self.generators: list[Any] = []
        # The values of its variables, and its functions and classes, each with its name.
        self.named: list[tuple[str, Any]] = []
        self._is_seeded = is_seeded
        self._digest = Digester(self._contents)
        self._uses_libraries = False
        self._names: set[str] = set()
        self._namesakes: Counter[str] = Counter()
        self._modules: list[ModuleType] = []
        self._waiting: deque[Part] = deque(_root_parts(f))
        while self._waiting or self._find_module_parts():
            label, name, value = self._waiting.popleft()
            if type(value) is _LAZY_IMPORT:
                # The function will meet the same error, if it gets that far.
                with contextlib.suppress(Exception):
                    value = value.resolve()
            self.parts[label] = self._digest(value)[:16].hex()
            self.named += [(name, value)] * bool(name)
        for label, value in _settings(self._names):
            self.parts[label] = self._digest(value)[:16].hex()
        del self._digest

    @property
    def may_draw(self) -> bool:
        """From the generators behind `random` and `np.random`."""
        return self._uses_libraries or "random" in self._names

    def _contents(self, value: Any) -> Contents:
        kind = type(value)
        if kind is CodeType:
            return code_contents(value)
        if is_own(value):
            return Contents(self._enter(value))
        if generators.is_generator_type(kind):
            self.generators.append(value)
            if self._is_seeded or value in generators.shared():
                return Contents("generator", [kind])
        is_named = issubclass(kind, type | FunctionType)
        home = value.__name__ if kind is ModuleType else (value if is_named else kind).__module__
        self._uses_libraries |= _may_draw(home if type(home) is str else "")
        return contents_of(value)

    def _enter(self, value: Any) -> str:
        name = name_of(value)
        self._namesakes[name] += 1
        title = f"`{name}`" + f" (no. {self._namesakes[name]})" * (self._namesakes[name] > 1)
        self.named.append((name, value))
        if type(value) is ModuleType:
            self._modules.append(value)
        elif type(value) is FunctionType:
            self.functions.append(value)
            self._names |= code.names_in(value.__code__)
            self._waiting += function_parts(value, title)
        else:
            self._waiting += _class_parts(value, title)
        return title

    def _find_module_parts(self) -> bool:
        """Any function may have been handed any module, so each gets the names of them all."""
        reads_any = not self._names.isdisjoint(_READS_ANY_ATTRIBUTE)
        for module in self._modules:
            namespace = vars(module)
            for name in sorted(namespace if reads_any else namespace.keys() & self._names):
                label = f"the global `{module.__name__}.{name}`"
                if label not in self.parts and name not in _IMPORTS_OWN:
                    self._waiting.append((label, name, namespace[name]))
        return bool(self._waiting)


@functools.lru_cache(maxsize=1024)
def _may_draw(module: str) -> bool:
    return "random" in module.split(".") or origins.of_module(module) is Origin.INSTALLED


def _root_parts(f: Any) -> Iterator[Part]:
    if type(f) is functools.partial:
        yield "an argument of the `partial`", "", (f.args, f.keywords)
        f = f.func
    if type(f) is MethodType:
        yield "the object that the method is bound to", "", f.__self__
        f = f.__func__
    yield "the function", "", f
    if type(f) is FunctionType and origins.of_file(f.__code__.co_filename) is Origin.INSTALLED:
        # It may be the user's own project, which changes without a new version.
        with contextlib.suppress(OSError):
            yield f"the source of `{f.__module__}`", "", Path(f.__code__.co_filename).read_bytes()


def _settings(names: set[str]) -> Iterator[tuple[str, Any]]:
    """Of the process, which code with these names may read."""
    if "argv" in names:
        yield "`sys.argv`", sys.argv[1:]
    if decimal := sys.modules.get("decimal"):
        now, usual = ((c.prec, c.rounding) for c in (decimal.getcontext(), decimal.DefaultContext))
        if now != usual:
            yield "the precision of `decimal`", now


def function_parts(function: FunctionType, title: str) -> Iterator[Part]:
    source, namespace = function.__code__, function.__globals__
    yield f"the code of {title}", "", source
    positional = reversed(source.co_varnames[: source.co_argcount])
    defaults = dict(zip(positional, reversed(function.__defaults__ or ()), strict=False))
    defaults |= function.__kwdefaults__ or {}
    for name, value in defaults.items():
        yield f"the default of `{name}` in {title}", name, value
    for name, value in code.closure_values(function):
        yield f"the variable `{name}` that {title} captures", name, value
    names = global_names(source)
    if not READS_ANY_GLOBAL.isdisjoint(names):
        names = sorted(namespace)
    for name in names:
        if name in namespace and name not in _IMPORTS_OWN:
            yield f"the global `{name}` that {title} reads", name, namespace[name]
    attributes = {k: x for k, x in vars(function).items() if not code.is_dunder(k)}
    yield f"an attribute of {title}", "", attributes
    yield f"what {title} imports", "", _own_imports(source, namespace)


def _own_imports(source: CodeType, namespace: dict[str, Any]) -> list[ModuleType]:
    """They are imported now, or the fingerprint would depend on whether the function had run."""
    found: list[ModuleType] = []
    for module in code.imports(source, namespace):
        # The function will meet the same error, if it gets that far.
        with contextlib.suppress(Exception):
            package = origins.package_of(module)
            if is_own(sys.modules.get(package)) or (
                package not in sys.modules and origins.is_own_import(package)
            ):
                __import__(module, fromlist=sorted(code.names_in(source)))
                found += map(importlib.import_module, (package, module))
    return found


def _class_parts(kind: type, title: str) -> Iterator[Part]:
    yield f"the bases of {title}", "", (type(kind), *kind.__bases__)
    for name, member in sorted(vars(kind).items()):
        is_code = inspect.isroutine(member) or isinstance(member, property)
        is_enums = issubclass(kind, Enum) and name.startswith("_") and name.endswith("_")
        is_pythons = code.is_dunder(name) or is_enums or name == "_abc_impl"
        if (is_code or not is_pythons) and not name.startswith("__annotate"):
            yield f"the attribute `{name}` of {title}", f"{name_of(kind)}.{name}", member
