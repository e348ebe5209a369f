"""NumPy's own inner loops, as csrc/arrays/numpy_loops.h calls them."""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._native import objects, pool
from pymr._native._core import ffi, lib

# The name changes whenever the layout does.
_CAPSULE = b"numpy_1.24_ufunc_call_info"
capsule_contents = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Loop:
    """A `pymr_loop`, which lasts as long as this does. `dtypes` has the outputs' too."""

    def __init__(self, ufunc: Any, inputs: Sequence[np.dtype[Any]]) -> None:
        dtypes, self._capsule = ufunc._resolve_dtypes_and_context((*inputs, *[None] * ufunc.nout))
        ufunc._get_strided_loop(self._capsule)
        name: str = ufunc.__name__
        self.name = name if vars(np).get(name) is ufunc else ""
        self.inputs = len(inputs)
        self.dtypes: tuple[np.dtype[Any], ...] = dtypes
        self.address: int = capsule_contents(self._capsule, _CAPSULE)
        self._loop = ffi.cast("pymr_loop *", self.address)

    @property
    def needs_python(self) -> bool:
        return bool(self._loop.needs_python)

    def is_of_doubles(self, *names: str) -> bool:
        return self.name in names and self.dtypes[0] == np.float64

    @property
    def words(self) -> tuple[int, ...]:
        """Its function, and that function's first and last arguments."""
        loop = self._loop
        return tuple(map(objects.address, (loop.function, loop.context, loop.extra)))

    def run(self, operands: Sequence[NDArray[Any]]) -> bool:
        """Elementwise, on vectors of one length."""
        data = ffi.new("char *[]", [ffi.cast("char *", pool.address(each)) for each in operands])
        sizes = ffi.new("intptr_t[]", [len(operands[0])])
        strides = ffi.new("intptr_t[]", [each.strides[0] for each in operands])
        return bool(lib.pymr_loop_call(objects.NULL, self._loop, data, sizes, strides, 0))
