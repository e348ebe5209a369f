"""C function pointers from cffi, ctypes and `numba.cfunc`, and `void *` sequences."""

import ctypes
from collections.abc import Callable
from types import BuiltinFunctionType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._native import pool
from pymr._native._core import ffi, lib

# A parameter or result: a number's dtype, "void *", None for void, or another C type's name.
CType = np.dtype[Any] | str | None
VOID_POINTER = "void *"

_INT64, _FLOAT64, _BOOL = np.dtype(np.int64), np.dtype(np.float64), np.dtype(bool)
_TYPED_MAPS: dict[tuple[Any, ...], str] = {
    (_INT64, _INT64): "pymr_map_i64",
    (_FLOAT64, _FLOAT64): "pymr_map_f64",
    (_INT64, _BOOL): "pymr_map_i64_bool",
}


class CFunction:
    """A C function that any thread may call without the GIL. Calling it calls the function."""

    def __init__(
        self,
        call: Callable[..., Any],
        address: int,
        params: tuple[CType, ...],
        result: CType,
        domain: range | None = None,
    ) -> None:
        if not address:
            raise ValueError("the C function pointer is NULL")
        self.call = call
        self.address = address
        self.params: tuple[Any, ...] = params
        self.result: Any = result
        # The arguments for which the result is exact, where that is not all of them.
        self.domain = domain

    def __call__(self, *args: Any) -> Any:
        if (
            self.domain
            and isinstance(args[0], int | np.integer)
            and int(args[0]) not in self.domain
        ):
            raise OverflowError(f"the result for {args[0]} does not fit a 64-bit integer")
        return self.call(*args)

    def __repr__(self) -> str:
        return f"<C function {self.declaration}>"

    @property
    def declaration(self) -> str:
        result = "void" if self.result is None else self.result
        return f"{result} (*)({', '.join(map(str, self.params))})"

    @property
    def is_numeric(self) -> bool:
        return not any(isinstance(each, str) for each in (*self.params, self.result))


def library_function(name: str, domain: range | None = None) -> CFunction:
    return _from_cffi(getattr(lib, name), ffi.addressof(lib, name), domain)


def as_c_function(f: Any) -> CFunction | None:
    kind = type(f)
    if kind is CFunction:
        return f  # type: ignore[no-any-return]
    if kind is BuiltinFunctionType and type(f.__self__) is type(lib):
        return _from_cffi(f, ffi.addressof(f.__self__, f.__name__))
    if isinstance(f, ffi.CData):
        if ffi.typeof(f).kind != "function":
            raise TypeError(f"expected a function pointer, not {ffi.typeof(f).cname}")
        return None if ffi.typeof(f).ellipsis else _from_cffi(f, f)
    if kind.__name__ == "CFunc" and kind.__module__.startswith("numba."):
        return _from_ctypes(f.ctypes)
    return _from_ctypes(f) if isinstance(f, ctypes._CFuncPtr) else None  # type: ignore[attr-defined]


def _from_cffi(call: Any, pointer: Any, domain: range | None = None) -> CFunction:
    signature = ffi.typeof(pointer)
    params = tuple(map(_cffi_type, signature.args))
    address = int(ffi.cast("intptr_t", pointer))
    return CFunction(call, address, params, _cffi_type(signature.result), domain)


def _cffi_type(ctype: Any) -> CType:
    name: str = ctype.cname
    if ctype.kind == "void":
        return None
    if name in ("_Bool", "float", "double"):
        return np.dtype({"_Bool": "?", "float": "f4", "double": "f8"}[name])
    is_character = name in ("char", "wchar_t", "char16_t", "char32_t")
    if ctype.kind != "primitive" or is_character or "double" in name or "omplex" in name:
        return name
    return np.dtype(f"{'i' if int(ffi.cast(ctype, -1)) < 0 else 'u'}{ffi.sizeof(ctype)}")


def _from_ctypes(f: Any) -> CFunction | None:
    """None where ctypes does more than call: it guesses the types, checks, or holds the GIL."""
    address = ctypes.cast(f, ctypes.c_void_p).value or 0
    if address and (f.argtypes is None or f.errcheck or f._flags_ & ctypes._FUNCFLAG_PYTHONAPI):  # type: ignore[attr-defined]
        return None
    return CFunction(
        f, address, tuple(map(_ctypes_type, f.argtypes or ())), _ctypes_type(f.restype)
    )


def _ctypes_type(ctype: Any) -> CType:
    if ctype is None:
        return None
    code = ctype._type_ if getattr(ctype, "__base__", None) is ctypes._SimpleCData else ""
    if code and code in "?bBhHiIlLqQfd":
        return np.dtype(code)
    return VOID_POINTER if code == "P" else str(getattr(ctype, "__name__", ctype))


def is_pointer_array(xs: Any) -> bool:
    if not isinstance(xs, ffi.CData):
        return False
    ctype = ffi.typeof(xs)
    return bool(ctype.kind == "array" and ctype.item.cname == VOID_POINTER)


def _run(name: str, threads: pool.Threads | None, f: CFunction, *args: Any) -> None:
    """Call the core's function `name`, or without threads its single-threaded form."""
    function = getattr(lib, name if threads else f"{name}_serial")
    pointer = ffi.cast(ffi.typeof(function).args[0], f.address)
    if threads:
        threads.call(function, pointer, *args)
    else:
        pool.check(function(pointer, *args))


def map_pointers(f: CFunction, xs: Any, threads: pool.Threads | None) -> Any:
    results = ffi.new("void *[]", len(xs))
    _run("pymr_map", threads, f, xs, results, len(xs))
    return results


def in_one_chunk(count: int) -> pool.Threads:
    """For a reduction that must not be regrouped, and that Ctrl-C should still stop."""
    return pool.Threads(1, count)


def reduce_pointers(
    op: CFunction, xs: Any, initial: list[Any], threads: pool.Threads | None
) -> Any:
    """`initial` is empty, or holds the one initial value."""
    total = ffi.new("void **")
    start = ffi.new("void *[]", initial) if initial else ffi.NULL
    _run("pymr_reduce", threads, op, xs, len(xs), start, total)
    return total[0]


def has_typed_map(f: CFunction) -> bool:
    return f.is_numeric and (*f.params, f.result) in _TYPED_MAPS


def map_numbers(f: CFunction, numbers: NDArray[Any], threads: pool.Threads | None) -> NDArray[Any]:
    """`numbers` is contiguous, and of the dtype that `f` takes."""
    results = np.empty(len(numbers), f.result)
    buffers = [ffi.cast("void *", pool.address(array)) for array in (numbers, results)]
    _run(_TYPED_MAPS[*f.params, f.result], threads, f, *buffers, len(numbers))
    return results
