"""What counts of each kind of object, apart from the user's own functions, classes and modules."""

import contextlib
import copyreg
import ctypes
import functools
import gc
import itertools
import os
import types
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from pymr._base.interrupts import pass_on_if_signalled
from pymr._checkpoints.digests import ATOMS, Contents
from pymr._guard import code, origins
from pymr._guard.origins import Origin
from pymr._guard.roles import is_cache_name
from pymr._native.pointers import CFunction, as_c_function

Rule = Callable[[Any], Contents]

# scikit-learn keeps an `id` under this name.
_ADDRESSES = frozenset({"_stop_words_id"})


def _by(label: str, *attributes: str) -> Rule:
    return lambda value: Contents(label, [getattr(value, name, None) for name in attributes])


def _handle(*attributes: str) -> Rule:
    """For a way to the outside, whose state comes and goes. These say where it leads."""
    return lambda value: Contents(
        type(value).__name__, [str(getattr(value, name, "")) for name in attributes]
    )


def _file(file: Any) -> Contents:
    name = getattr(file, "name", None)
    return Contents("file", [name]) if isinstance(name, str | bytes) else unreadable(file)


def _database(connection: Any) -> Contents:
    cursor = connection.cursor()
    cursor.row_factory = None
    return Contents("sqlite", [file for *_, file in cursor.execute("PRAGMA database_list") if file])


def _local(local: Any) -> Contents:
    """Its settings, and not the sessions that are made in it at first use."""
    return Contents("local", [{k: x for k, x in sorted(vars(local).items()) if type(x) in ATOMS}])


def _neighbours(tree: Any) -> Contents:
    return Contents(type(tree).__name__, [x for x in tree.__getstate__() if type(x) is not int])


def _set(values: Any) -> Contents:
    if type(values) in (set, frozenset):
        return Contents(type(values).__name__, values, is_ordered=False)
    return Contents("instance", [type(values), frozenset(values), _attributes(values)])


def _array(value: Any) -> Contents:
    if isinstance(value, np.ndarray) and type(value) not in (np.ndarray, np.memmap):
        return Contents("instance", [type(value), np.asarray(value), getattr(value, "mask", None)])
    array = np.asarray(value)
    dtype, kind = array.dtype, "scalar" if isinstance(value, np.generic) else "array"
    label = f"{kind} {dtype.str} {array.shape}"
    # The bytes of these are addresses, or have padding.
    if dtype.names:
        return Contents(label, [dtype.names, *(array[name] for name in dtype.names)])
    if dtype.hasobject:
        return Contents(label, [array.ravel().tolist()])
    if dtype.char in "gG":
        return Contents(label, [list(map(str, array.flat))])
    return Contents(label, data=array.ravel().view(np.uint8) if array.nbytes else b"")


def _cells(column: Any) -> Any:
    """Of a pandas Series or Index."""
    if isinstance(column.dtype, np.dtype):
        return column.to_numpy()
    categories = [getattr(column.dtype, name, None) for name in ("categories", "ordered")]
    return [str(column.dtype), *categories, column.to_numpy(object)]


def _frame(frame: Any) -> Contents:
    columns = (_cells(column) for _, column in frame.items())
    return Contents("DataFrame", [frame.index, frame.columns, frame.attrs, *columns])


def _library_function(function: Any) -> Contents:
    """A decorator's wrapper holds the user's function, and the decorator's arguments."""
    held = [value for name, value in code.closure_values(function) if not is_cache_name(name)]
    if "<" in function.__code__.co_qualname:
        held += [function.__defaults__, function.__kwdefaults__]
    name = f"{function.__module__}.{function.__qualname__}"
    return Contents(name, [*held, vars(function).get("__wrapped__")])


def _wrapper(wrapper: Any) -> Contents:
    """Such as a cache or a compiler, whose state does not alter its results."""
    return Contents(type(wrapper).__name__, [wrapper.__wrapped__])


def _built_in(function: Any) -> Contents:
    return Contents(function.__qualname__, [getattr(function, "__self__", None)])


def _ufunc(ufunc: Any) -> Contents:
    return Contents(ufunc.__name__, filter(callable, gc.get_referents(ufunc)))


def _generator(generator: Any) -> Contents:
    frame = generator.gi_frame
    return Contents("generator", [frame and (frame.f_code, frame.f_lasti, dict(frame.f_locals))])


class _Symbol(ctypes.Structure):
    _fields_ = (
        ("library", ctypes.c_char_p),
        ("base", ctypes.c_void_p),
        ("name", ctypes.c_char_p),
        ("address", ctypes.c_void_p),
    )


def _c_function(function: CFunction) -> Contents:
    """By its place in its library. One that is in none has only an address, which will not last."""
    found = _Symbol()
    ctypes.CDLL(None).dladdr(ctypes.c_void_p(function.address), ctypes.byref(found))
    is_named = found.address == function.address
    place = found.name if is_named else function.address - (found.base or 0)
    return Contents(function.declaration, [os.path.basename(found.library or b""), place])


def _foreign(value: Any) -> Contents:
    function = as_c_function(value)
    return _c_function(function) if function else _reduced(value)


_HANDLES = (
    *("_thread.lock", "_thread.RLock", "threading.Thread", "threading.Event"),
    *("threading.Condition", "threading.Semaphore", "threading.Barrier", "queue.Queue"),
    *("_queue.SimpleQueue", "multiprocessing.SemLock", "multiprocessing.Queue", "os._Environ"),
    *(
        "multiprocessing.Pool",
        "multiprocessing.BaseProxy",
    ),
    *("concurrent.Executor", "subprocess.Popen", "_socket.socket", "_ssl._SSLContext"),
    *("logging.Logger", "logging.Handler", "tqdm.tqdm"),
    *("tempfile.TemporaryDirectory", "urllib3.PoolManager", "requests.Session"),
    *("distributed.Client", "sqlalchemy.Session", "redis.Redis", "random.SystemRandom"),
)

# By the package and the name of a class, so that no library need be imported.
_RULES: dict[str, Rule] = {
    **dict.fromkeys(_HANDLES, _handle()),
    **dict.fromkeys(["http.HTTPConnection", "urllib3.ConnectionPool"], _handle("host", "port")),
    "sqlite3.Connection": _database,
    "sqlite3.Cursor": _by("Cursor", "connection"),
    "_thread._local": _local,
    "multiprocessing.SynchronizedBase": lambda shared: Contents("shared", data=shared.get_obj()),
    "httpx.BaseClient": _handle("base_url"),
    "sqlalchemy.Engine": _handle("url"),
    "ctypes.CDLL": _handle("_name"),
    **dict.fromkeys(["_io.FileIO", "_io.TextIOWrapper", "_io.BufferedReader"], _file),
    **dict.fromkeys(["_io.BufferedWriter", "_io.BufferedRandom"], _file),
    **dict.fromkeys(["builtins.set", "builtins.frozenset"], _set),
    **dict.fromkeys(["numpy.ndarray", "numpy.generic"], _array),
    "numpy.ufunc": _ufunc,
    "numpy.vectorize": _by("vectorize", "pyfunc", "otypes", "excluded", "signature"),
    "pandas.DataFrame": _frame,
    "pandas.Series": lambda column: Contents("Series", [column.name, column.index, _cells(column)]),
    "pandas.Index": lambda index: Contents("Index", [list(index.names), _cells(index)]),
    "pathlib.PurePath": lambda path: Contents("path", [str(path)]),
    "posix.DirEntry": _by("DirEntry", "path"),
    "enum.Enum": _by("member", "__class__", "_name_", "_value_"),
    "fractions.Fraction": _by("Fraction", "numerator", "denominator"),
    "re.Pattern": _by("Pattern", "pattern", "flags"),
    "_struct.Struct": _by("Struct", "format"),
    "_hashlib.HASH": lambda state: Contents(state.name, data=state.digest()),
    "_contextvars.ContextVar": lambda variable: Contents("ContextVar", [variable.get(None)]),
    "weakref.ReferenceType": lambda reference: Contents("weak", [reference()]),
    "builtins.bytearray": lambda data: Contents("bytearray", data=data),
    "builtins.memoryview": lambda view: Contents("memoryview", [np.asarray(view)]),
    "mmap.mmap": lambda data: Contents("mmap", data=data),
    "builtins.mappingproxy": lambda mapping: Contents("mappingproxy", [dict(mapping)]),
    **dict.fromkeys(
        ["builtins.dict_keys", "builtins.dict_values", "builtins.dict_items"],
        lambda view: Contents(type(view).__name__, [list(view)]),
    ),
    "builtins.generator": _generator,
    "itertools.count": lambda counter: Contents(repr(counter)),
    "builtins.type": lambda kind: Contents(_name_of(kind)),
    "builtins.module": lambda module: Contents(module.__name__),
    "builtins.function": _library_function,
    "builtins.builtin_function_or_method": _built_in,
    "builtins.method": _by("method", "__func__", "__self__"),
    "builtins.property": _by("property", "fget", "fset", "fdel"),
    "builtins.staticmethod": _by("staticmethod", "__func__"),
    "builtins.classmethod": _by("classmethod", "__func__"),
    "functools.cached_property": _by("cached_property", "func"),
    "functools.partial": _by("partial", "func", "args", "keywords"),
    **dict.fromkeys(["functools._lru_cache_wrapper", "numba.Dispatcher"], _wrapper),
    "numba.DUFunc": lambda ufunc: Contents("DUFunc", [ufunc._dispatcher.py_func]),
    # These also hold counts of their queries, and addresses.
    "scipy.cKDTree": _by("KDTree", "data", "indices", "boxsize"),
    **dict.fromkeys(["sklearn.BinaryTree64", "sklearn.BinaryTree32"], _neighbours),
    "pymr.CFunction": _c_function,
    **dict.fromkeys(["_ctypes.CFuncPtr", "_cffi_backend._CDataBase"], _foreign),
}
# The label of an object whose state cannot be read.
UNREADABLE = "unreadable"


def _name_of(kind: type) -> str:
    """Without its module, since libraries move their classes about."""
    return f"{origins.package_of(kind.__module__)}.{kind.__qualname__}"


@functools.lru_cache(maxsize=1024)
def _rule_for(kind: type) -> Rule:
    for base in kind.__mro__:
        if rule := _RULES.get(_name_of(base)):
            return functools.partial(_derived, rule) if _adds_state(kind) else rule
    return _reduced


def _adds_state(kind: type) -> bool:
    return origins.is_own_class(kind) and not issubclass(kind, type | types.ModuleType)


def _derived(rule: Rule, value: Any) -> Contents:
    """For the user's subclass of a class that has a rule."""
    contents = rule(value)
    own = {name: x for name, x in _attributes(value).items() if not name.startswith("_")}
    return contents._replace(parts=[*contents.parts, type(value), own])


def contents_of(value: Any) -> Contents:
    kind: type = type(value)
    if kind is list or kind is tuple:
        return Contents(kind.__name__, value)
    if kind is dict:
        return Contents("dict", [list(value), list(value.values())])
    try:
        return _rule_for(kind)(value)
    except Exception as error:
        pass_on_if_signalled(error)
        return unreadable(value)


def unreadable(value: object) -> Contents:
    if attributes := _attributes(value):
        return Contents("instance", [type(value), attributes])
    return Contents(UNREADABLE, [type(value)])


def _reduced(value: Any) -> Contents:
    """As pickle would take it apart."""
    kind = type(value)
    if kind.__module__ == itertools.__name__:
        # Newer Pythons will not pickle these.
        return Contents(kind.__name__, gc.get_referents(value))
    reducer: Any = copyreg.dispatch_table.get(kind)
    reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(reduced, str):
        return Contents(reduced, [kind, getattr(value, "__wrapped__", None)])
    maker, args, state, items, pairs = (*reduced, None, None, None)[:5]
    # What makes it again is private to its library, unless that is its class or the user's.
    name = getattr(maker, "__name__", None)
    state = _lasting(kind, state) if type(state) is dict else state
    return Contents("instance", [kind, name, args, state, list(items or ()), list(pairs or ())])


def _attributes(value: object) -> dict[str, Any]:
    with contextlib.suppress(TypeError, AttributeError):
        return _lasting(type(value), object.__getattribute__(value, "__dict__"))
    return {}


def _lasting(kind: type, attributes: dict[Any, Any]) -> dict[Any, Any]:
    """In a fixed order, and without those that only cache others."""
    if not ATOMS.issuperset(map(type, attributes)):
        return attributes
    cached = _cached_properties(kind)
    origin = origins.of_class(kind)
    names = (k for k, x in attributes.items() if not (k in cached or _is_passing(origin, k, x)))
    return {name: attributes[name] for name in sorted(names, key=str)}


def _is_passing(origin: Origin, name: object, value: object) -> bool:
    """Whether it is a library's cache, or its note of an address. `cache_dir` is neither."""
    if origin is Origin.OWN or not isinstance(name, str):
        return False
    if name.startswith("_"):
        return is_cache_name(name) or name in _ADDRESSES
    return origin is Origin.INSTALLED and is_cache_name(name) and isinstance(value, Mapping)


@functools.lru_cache(maxsize=1024)
def _cached_properties(kind: type) -> set[str]:
    members = (pair for base in kind.__mro__ for pair in vars(base).items())
    return {name for name, member in members if isinstance(member, functools.cached_property)}
