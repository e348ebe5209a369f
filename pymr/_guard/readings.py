"""Readings of an object's state that can be compared later."""

import functools
import mmap
import operator
import pickle
import weakref
from collections.abc import Callable, Hashable
from types import FunctionType
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from pymr._guard import origins
from pymr._guard.roles import Role, is_cache_name, is_one_of, role_of
from pymr._guard.writes import is_memoising
from pymr._native._lists import protect, was_written
from pymr._native.pool import bytes_at, checksum

_BY_REFERENCE = (
    *(Role.OPAQUE, Role.FUNCTION, Role.CLASS, Role.MODULE),
    *(Role.GENERATOR, Role.CONTEXT, Role.MEMBER),
)
_LOCKS = frozenset({"_thread.lock", "_thread.RLock"})


class Identities:
    """Objects that compare by identity. Holding them keeps their addresses from being reused."""

    def __init__(self, objects: list[Any]) -> None:
        self.objects = objects

    def __eq__(self, other: Any) -> bool:
        is_as_long = len(self.objects) == len(other.objects)
        return is_as_long and all(map(operator.is_, self.objects, other.objects))


def array_state(buffer: Any) -> object:
    array = np.asarray(buffer)
    if array.dtype.kind == "O":
        return array.shape, Identities(list(array.flat))
    if array.dtype.hasobject:
        return array.tolist()
    flat = np.ascontiguousarray(array.T if array.flags.f_contiguous else array).reshape(-1)
    return array.shape, array.dtype, checksum(flat.view(np.uint8))


def owner_of(array: NDArray[Any]) -> Any:
    """The last array behind a view."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array


def is_shared_memory(array: NDArray[Any]) -> bool:
    """Whether a forked worker's writes to it would show outside."""
    buffer = owner_of(array).base
    return isinstance(buffer.obj if isinstance(buffer, memoryview) else buffer, mmap.mmap)


def barrier_on(buffer: Any) -> Callable[[], object]:
    """A reading that costs nothing to repeat, for a forked worker alone."""
    array = np.asarray(buffer)
    low, high = byte_bounds(array)
    start, stop = low + -low % mmap.PAGESIZE, high - high % mmap.PAGESIZE
    number = protect(start, stop) if start < stop else None
    if number is None:
        return functools.partial(array_state, array)
    # Its first and last pages may hold other things too.
    edges = bytes_at(low, start), bytes_at(stop, high)
    return lambda: (array.shape, was_written(number), *map(checksum, edges))


class PickledState(pickle.Pickler):
    """A checksum of what an object would pickle as, leaving out its caches.

    Objects that a snapshot watches by other means go to `reach` instead.
    """

    def __init__(
        self,
        reach: Callable[[object], object] = type,
        on_progress: Callable[[], None] | None = None,
        reads_arrays: bool = True,
        allows_locks: bool = False,
    ) -> None:
        self.sum = 0
        self.last_type: type = object
        self._reach = reach
        self._on_progress = on_progress
        self._reads_arrays = reads_arrays
        self._allows_locks = allows_locks
        super().__init__(self, protocol=5)

    def write(self, data: Any) -> None:
        if self._on_progress:
            self._on_progress()
        self.sum = checksum(data, self.sum)

    def reducer_override(self, target: Any) -> Any:
        kind = self.last_type = type(target)
        role = role_of(kind)
        if target is str or target is tuple:
            return NotImplemented
        if role in _BY_REFERENCE or kind is np.ufunc:
            self._reach(target)
            # An opaque value is equal to itself, and its hash says which value it is.
            is_value = role in (Role.OPAQUE, Role.MEMBER) and _is_hashed_by_value(target)
            label = hash(target) if is_value else kind.__name__
            return str, (getattr(target, "__qualname__", label),)
        if kind is np.ndarray and not target.dtype.hasobject:
            if self._reads_arrays or not is_large(target):
                return str, (str(array_state(target)),)
            self._reach(target)
            return str, (str((target.shape, target.ctypes.data)),)
        if self._allows_locks and is_one_of(kind, _LOCKS):
            return str, ("lock",)
        if role is Role.ITERATOR:
            raise pickle.PicklingError
        if origins.is_written_in_python(kind):
            self._reach(kind)
        return _without_caches(kind, target.__reduce_ex__(5))


def is_large(array: NDArray[Any]) -> bool:
    """Whether a barrier is quicker than a checksum."""
    return array.nbytes >= 1 << 16 and not array.dtype.hasobject


def digest(value: object) -> int | None:
    """The same for equal values, however their parts are shared. None if that cannot be had."""
    state = PickledState()
    state.fast = True
    try:
        state.dump(value)
    except Exception:
        return None
    return state.sum


def _is_hashed_by_value(target: Any) -> bool:
    """A NaN's hash is its address, and a weak reference's is that of its object."""
    is_hashed = isinstance(target, Hashable) and type(target).__hash__ is not object.__hash__
    return is_hashed and not isinstance(target, weakref.ref) and bool(target == target)


def _without_caches(kind: type, reduced: Any) -> Any:
    if isinstance(reduced, str):
        return str, (reduced,)
    _, args, state, items, pairs = (*reduced, None, None, None)[:5]
    if type(state) is dict and not origins.is_own_class(kind):
        state = {name: value for name, value in state.items() if not is_cache(kind, name)}
    # The state comes after the object's own entry in the memo, so cycles through it end.
    return tuple, (args,), state, items, pairs


def is_cache(kind: type, name: object) -> bool:
    """For an attribute of a library's object."""
    return isinstance(name, str) and _is_cache(kind, name)


@functools.lru_cache(maxsize=4096)
def _is_cache(kind: type, name: str) -> bool:
    is_clock = name == "_now" and "Cookie" in kind.__name__
    if is_clock or isinstance(getattr(kind, name, None), functools.cached_property):
        return True
    if not is_cache_name(name):
        return False
    members = [member for base in kind.__mro__ for member in vars(base).values()]
    codes = [member.__code__ for member in members if type(member) is FunctionType]
    return all(is_memoising(code, name) for code in codes if name in code.co_names)
