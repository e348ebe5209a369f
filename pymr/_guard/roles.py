"""How the guard treats each type of object, and which code is the user's own."""

import collections
import contextvars
import functools
import importlib.util
import sys
import types
from collections.abc import Callable
from enum import Enum, auto
from pathlib import Path

import numpy as np

from pymr._guard.generators import is_generator_type


class Role(Enum):
    ATOM = auto()  # cannot change, and holds nothing
    OPAQUE = auto()  # not watched
    FROZEN = auto()  # cannot change, but holds other objects
    CONTAINER = auto()  # changes by holding other objects
    ARRAY = auto()
    FUNCTION = auto()
    CLASS = auto()
    MODULE = auto()
    GENERATOR = auto()  # of random numbers
    CONTEXT = auto()  # a context variable
    ITERATOR = auto()
    FOREIGN = auto()  # an installed package's object, watched through its pickled state


ATOMS: frozenset[type] = frozenset({int, float, bool, complex, str, bytes, type(None), range})

_ROLES: dict[type, Role] = {
    **dict.fromkeys(ATOMS, Role.ATOM),
    **dict.fromkeys([tuple, frozenset, slice, staticmethod, classmethod, property], Role.FROZEN),
    **dict.fromkeys([types.MethodType, types.MappingProxyType, functools.partial], Role.FROZEN),
    **dict.fromkeys([types.MethodWrapperType, np.ufunc], Role.FROZEN),
    **dict.fromkeys(map(type, ({}.keys(), {}.values(), {}.items())), Role.FROZEN),
    **dict.fromkeys([list, dict, set, types.SimpleNamespace, types.CellType], Role.CONTAINER),
    **dict.fromkeys([collections.deque, collections.defaultdict], Role.CONTAINER),
    **dict.fromkeys([collections.Counter, collections.OrderedDict], Role.CONTAINER),
    **dict.fromkeys([np.ndarray, np.memmap, bytearray, memoryview], Role.ARRAY),
    **dict.fromkeys([types.FunctionType, types.BuiltinFunctionType], Role.FUNCTION),
    functools.cached_property: Role.FUNCTION,
    contextvars.ContextVar: Role.CONTEXT,
    **dict.fromkeys([object, types.CodeType, type(...)], Role.OPAQUE),
    **dict.fromkeys([types.MemberDescriptorType, types.GetSetDescriptorType], Role.OPAQUE),
    **dict.fromkeys([types.MethodDescriptorType, types.WrapperDescriptorType], Role.OPAQUE),
}

# Values that never change, and handles that a forked child may use as they are.
_OPAQUE_TYPES = frozenset(
    {
        "_abc._abc_data",
        "_cffi_backend.FFI",
        "_cffi_backend.Lib",
        "_collections._tuplegetter",
        "_ctypes.CFuncPtr",
        "_json.Scanner",
        "_struct.Struct",
        "cffi.api.FFI",
        "cffi.api._make_ffi_library.<locals>.FFILibrary",
        "collections._tuplegetter",
        "ctypes.CDLL",
        "dataclasses.Field",
        "datetime.date",
        "datetime.time",
        "datetime.timedelta",
        "decimal.Decimal",
        "fractions.Fraction",
        "logging.Logger",
        "numba.core.dispatcher.Dispatcher",
        "numpy.datetime64",
        "numpy.dtype",
        "numpy.number",
        "os._Environ",
        "pathlib.PurePath",
        "pathlib._local.PurePath",
        "pymr._native.pointers.CFunction",
        "random.SystemRandom",
        "re.Pattern",
        "uuid.UUID",
    }
)
# Bases that add no state of their own to a user's class.
_STATELESS_MODULES = frozenset({"abc", "typing", "collections.abc", "contextlib", "numbers"})

_LIBRARY_FOLDERS = (
    str(Path(functools.__file__).parent) + "/",
    str(Path(__file__).parent.parent) + "/",
    "<frozen",
)


def is_own_file(filename: str) -> bool:
    is_installed = "site-packages" in filename or "dist-packages" in filename
    return not is_installed and not filename.startswith(_LIBRARY_FOLDERS)


def is_own_module(name: object) -> bool:
    if not isinstance(name, str) or name.partition(".")[0] in sys.stdlib_module_names:
        return False
    package = sys.modules.get(name.partition(".")[0])
    filename = getattr(sys.modules.get(name), "__file__", None) or getattr(
        package, "__file__", None
    )
    return name == "__main__" or is_own_file(filename or "")


def is_own_import(name: str) -> bool:
    """For a module that has not been imported."""
    spec = importlib.util.find_spec(name.partition(".")[0]) if name else None
    return bool(spec and spec.has_location and is_own_file(spec.origin or ""))


def is_own_class(kind: type) -> bool:
    if not kind.__flags__ & _HEAP_TYPE or kind.__flags__ & _IMMUTABLE_TYPE:
        return False
    # A class made by exec, or by type(), can claim to be from a module that does not have it.
    home = sys.modules.get(kind.__module__)
    is_stray = kind.__module__ in ("builtins", "types", "abc") and not hasattr(home, kind.__name__)
    return is_stray or is_own_module(kind.__module__)


_IMMUTABLE_TYPE, _HEAP_TYPE = 1 << 8, 1 << 9


def _role_of(kind: type) -> Role:
    if kind in _ROLES:
        return _ROLES[kind]
    for base, role in ((type, Role.CLASS), (types.ModuleType, Role.MODULE), (Enum, Role.OPAQUE)):
        if issubclass(kind, base):
            return role
    if any(f"{base.__module__}.{base.__qualname__}" in _OPAQUE_TYPES for base in kind.__mro__):
        return Role.OPAQUE
    if is_generator_type(kind):
        return Role.GENERATOR
    if hasattr(kind, "__next__"):
        return Role.ITERATOR
    if kind.__name__ in (
        "_lru_cache_wrapper",
        "cython_function_or_method",
        "_ArrayFunctionDispatcher",
    ):
        return Role.FUNCTION
    return Role.CONTAINER if all(map(_is_transparent, kind.__mro__)) else Role.FOREIGN


role_of: Callable[[type], Role] = functools.lru_cache(maxsize=1024)(_role_of)


def _is_transparent(base: type) -> bool:
    """Whether the garbage collector sees all the state that this base gives an instance."""
    is_plain = _ROLES.get(base) in (Role.ATOM, Role.FROZEN, Role.CONTAINER) or base is object
    return is_plain or base.__module__ in _STATELESS_MODULES or is_own_class(base)
