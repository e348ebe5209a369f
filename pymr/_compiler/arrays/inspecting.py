"""What NumPy tells of a value or a dtype: its shape, its real part, its limits."""

from typing import Any

import numpy as np
from numpy import asarray

from pymr._compiler.arrays.naming import dtype_of, numpy_targets
from pymr._compiler.arrays.values import PROPERTIES, DType
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import replaces, rule
from pymr._compiler.symbolic.values import UnsupportedError, Value, as_number
from pymr._compiler.types.protocols import require

NUMBERS = (int, float, complex, np.number, np.bool_)
_LIMITS = ("bits", "eps", "epsneg", "max", "min", "resolution", "smallest_normal", "tiny")

PROPERTIES["real"] = lambda path, array: array


@replaces(*numpy_targets("real"))
def _real(val: Any) -> Any:
    return val.real if isinstance(val, NUMBERS) else asarray(val)


@replaces(*numpy_targets("shape"))
def _shape(a: Any) -> Any:
    return () if isinstance(a, NUMBERS) else asarray(a).shape


@replaces(*numpy_targets("ndim"))
def _ndim(a: Any) -> int:
    return len(_shape(a))


@replaces(*numpy_targets("size"))
def _size(a: Any, axis: Any = None) -> Any:
    if axis is not None:
        require(type(axis) is int and -_ndim(a) <= axis < _ndim(a))
        return _shape(a)[axis]
    return 1 if isinstance(a, NUMBERS) else asarray(a).size


@replaces(*numpy_targets("isscalar"))
def _isscalar(element: Any) -> bool:
    if isinstance(element, NUMBERS) or type(element) in (str, bytes):
        return True
    require(element is None or type(element) in (np.ndarray, list, tuple, dict, range))
    return False


class _Limits(Value):
    """A `finfo` or an `iinfo`."""

    def __init__(self, kind: type, dtype: DType) -> None:
        self.kind, self.dtype = kind, dtype

    @property
    def python_type(self) -> type:
        return self.kind

    def attribute(self, path: Path, name: str) -> Value:
        found = name in _LIMITS and as_number(getattr(self.kind(self.dtype), name, None))
        if not found:
            raise UnsupportedError(f"reads `.{name}` of a {self.describe()}")
        return found


def _limits(path: Path, kind: type, given: Value, dtype_kinds: str) -> Value:
    dtype = dtype_of(path, given)
    if dtype is None or dtype.kind not in dtype_kinds:
        raise UnsupportedError(f"calls `{kind.__name__}` for the wrong kind of dtype")
    return _Limits(kind, dtype)


rule(*numpy_targets("finfo"))(lambda path, dtype: _limits(path, np.finfo, dtype, "f"))
rule(*numpy_targets("iinfo"))(lambda path, dtype, /: _limits(path, np.iinfo, dtype, "iu"))
