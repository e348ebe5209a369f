"""NumPy ufuncs, applied to a block of items at once where that gives the loop's results."""

import math
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._columns.access import Column, as_array
from pymr._columns.packing import ArrayPart
from pymr._io.chunks import Chunk
from pymr._jobs.failures import STRICT, FailurePolicy
from pymr._jobs.job import Job, Outcome

_BLOCK = 1 << 15
# The dtypes that NumPy gives to the Python numbers that the loop would pass.
_AS_PYTHON_NUMBER = {
    "b": np.dtype(bool),
    "i": np.dtype(int),
    "u": np.dtype(int),
    "f": np.dtype(float),
}


def is_blockwise(f: object) -> bool:
    """Not `power`, which takes shortcuts for a lone exponent that it does not for an array."""
    if not isinstance(f, np.ufunc) or f.nout != 1 or f.signature or f is np.power:
        return False
    return any("O" not in types for types in f.types)


class UfuncJob(Job):
    is_vectorized = True

    def __init__(
        self, f: Any, policy: FailurePolicy = STRICT, whole: Chunk | None = None, **traits: Any
    ) -> None:
        super().__init__(f, policy, **traits)
        # Blocks write into one array, so that joining them copies nothing.
        self._whole = whole
        self._results: dict[np.dtype[Any], NDArray[Any]] = {}

    def interpret(self, chunk: Chunk, seconds: float = math.inf, credit: float = 0.0) -> Outcome:
        if not chunk.is_loaded:
            return super().interpret(chunk, seconds)
        deadline = perf_counter() + seconds
        done = 0
        results = None
        while done < len(chunk) and (not done or perf_counter() < deadline):
            block = chunk.after(done).first(_BLOCK)
            try:
                arrays = [_numbers(column) for column in block.trimmed().columns]
                dtype = self.f(*(array[:0] for array in arrays)).dtype
                results = self._room(chunk, dtype) if results is None else results
                if dtype != results.dtype:
                    break
                _apply(self.f, arrays, results[done : done + len(block)])
            except Exception:
                # The loop finds the item at fault, and a ufunc may safely run twice.
                if not done:
                    return super().interpret(block, seconds)
                break
            done += len(block)
        assert results is not None
        return self.finish(
            Outcome(chunk, done, ArrayPart(results[:done], holds_numpy_scalars=True))
        )

    def _room(self, chunk: Chunk, dtype: np.dtype[Any]) -> NDArray[Any]:
        if self._whole is None or chunk.columns is not self._whole.columns:
            return np.empty(len(chunk), dtype)
        if dtype not in self._results:
            self._results.setdefault(dtype, np.empty(len(self._whole), dtype))
        return self._results[dtype][chunk.start : chunk.stop]


def _numbers(column: Column) -> NDArray[Any]:
    """Raises TypeError where an array would not behave as the items do one by one."""
    kind = column.dtype.kind if isinstance(column, np.ndarray) else np.dtype(type(column[0])).kind
    numbers = as_array(column, _AS_PYTHON_NUMBER[kind]) if kind in _AS_PYTHON_NUMBER else None
    if numbers is None:
        raise TypeError
    # For some strides NumPy leaves the SIMD loop that it gives a lone number, and rounds otherwise.
    return numbers if numbers.flags.c_contiguous and numbers.flags.aligned else numbers.copy()


def _apply(f: Any, arrays: list[NDArray[Any]], out: NDArray[Any]) -> None:
    """Raises TypeError for half floats, which only an array takes through a SIMD loop."""
    if out.dtype == np.float16:
        raise TypeError
    f(*arrays, out=out)
    if f in (np.fmax, np.fmin) and out.dtype.kind == "f":
        # Their SIMD loops choose between 0.0 and -0.0 otherwise than for a lone pair.
        x, y = arrays
        for index in np.flatnonzero((x == y) & (np.signbit(x) != np.signbit(y))):
            out[index] = f(x[index].item(), y[index].item())
