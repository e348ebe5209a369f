"""How the guard treats each type of object."""

import collections
import contextvars
import functools
import re
import types
from collections.abc import Callable
from enum import Enum, auto

import numpy as np

from pymr._guard.generators import is_generator_type
from pymr._guard.origins import is_own_class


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
    MEMBER = auto()  # of an enum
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
        "posix.DirEntry",
        "pymr._native.pointers.CFunction",
        "random.SystemRandom",
        "re.Pattern",
        "uuid.UUID",
        "weakref.ReferenceType",
    }
)
# These test a connection before they use it, so a worker's copy makes connections of its own.
_CONNECTION_POOLS = frozenset(
    {
        "httpcore.ConnectionPool",
        "urllib3.connectionpool.ConnectionPool",
        "urllib3.poolmanager.PoolManager",
    }
)
MOCKS = frozenset({"unittest.mock.NonCallableMock"})
# Bases that add no state of their own to a user's class.
_STATELESS_MODULES = frozenset({"abc", "typing", "collections.abc", "contextlib", "numbers"})

_CACHE_NAME = re.compile("cache|memo(?!ry)", re.IGNORECASE)


def is_cache_name(name: object) -> bool:
    return isinstance(name, str) and _CACHE_NAME.search(name) is not None


def is_one_of(kind: type, names: frozenset[str]) -> bool:
    """By the full name of the class or a base, so that no library need be imported."""
    return any(f"{base.__module__}.{base.__qualname__}" in names for base in kind.__mro__)


def _role_of(kind: type) -> Role:
    if kind in _ROLES:
        return _ROLES[kind]
    for base, role in ((type, Role.CLASS), (types.ModuleType, Role.MODULE), (Enum, Role.MEMBER)):
        if issubclass(kind, base):
            return role
    if is_one_of(kind, _OPAQUE_TYPES | _CONNECTION_POOLS):
        return Role.OPAQUE
    if is_generator_type(kind):
        return Role.GENERATOR
    if hasattr(kind, "__next__") and not is_one_of(kind, MOCKS):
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
