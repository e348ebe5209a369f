"""How a rule says which of NumPy's functions it stands for, and reads their constant arguments."""

from collections.abc import Callable
from types import MethodType
from typing import Any, TypeVar

import numpy as np

from pymr._compiler.arrays.values import DType
from pymr._compiler.symbolic.captures import DISPATCHER
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import is_cython_function, key_of, rule
from pymr._compiler.symbolic.values import (
    NONE,
    Known,
    Library,
    Number,
    UnsupportedError,
    Value,
    constant_number,
    is_numpy_number,
)

F = TypeVar("F", bound=Callable[..., Any])

# These are their own keys in the tables.
_UNNAMED = (DISPATCHER, np.ufunc)
# The rules that take formulas among their arguments.
FUSING: set[Callable[..., Any]] = set()


def is_numpys(target: object) -> bool:
    """Whether it is a function or a class of NumPy's."""
    if type(target) in _UNNAMED:
        return True
    if type(target) is type:
        return target.__module__.partition(".")[0] == "numpy"
    function = target.__func__ if type(target) is MethodType else target
    if is_cython_function(type(function)):
        return str(function.__module__).startswith("numpy.")
    return isinstance(key := key_of(target), str) and callable(target) and key.startswith("numpy.")


def numpy_targets(*names: str) -> list[Any]:
    """Such as "sum", "ndarray.sum" or "linalg.norm". Any that is absent or patched is left out.

    A function that has several names goes by its `__name__`.
    """
    found = []
    for name in names:
        target: Any = np
        for part in name.split("."):
            target = getattr(target, part, None)
        is_renamed = type(target) in _UNNAMED and target.__name__ != name.rpartition(".")[2]
        found += [target] * (is_numpys(target) and not is_renamed)
    return found


def numpy_rule(*names: str) -> Callable[[F], F]:
    return rule(*numpy_targets(*names))


def fuses(function: F) -> F:
    """For a rule that computes every element of a formula that it is given, or passes it on."""
    FUSING.add(function)
    return function


def fixed_number(path: Path, value: Value, what: str) -> Any:
    """One that the code must be built for, such as an axis."""
    if isinstance(value, Number) and value.node.op == "variable" and not value.numpy_type:
        return path.translation.recorder.fixed_number(value.node)
    if (found := constant_number(value)) is None:
        raise UnsupportedError(f"has {what} that is not a constant")
    return found


def axis_of(path: Path, value: Value, ndim: int) -> int:
    axis = fixed_number(path, value, "an axis")
    if type(axis) is not int or not -ndim <= axis < ndim:
        raise UnsupportedError("has an axis that is out of range")
    return axis % ndim


def require_c_order(path: Path, order: Value | None) -> None:
    """For an `order=` argument, where that order is the default."""
    if order and path.translation.recorder.fixed_string(order) != "C":
        raise UnsupportedError("asks for an order other than C's")


def dtype_of(path: Path, value: Value) -> DType | None:
    """What a `dtype=` argument names. None is for None."""
    if value == NONE:
        return None
    recorder, dtype = path.translation.recorder, None
    if isinstance(name := recorder.fixed_string(value), str) and name in _DTYPE_NAMES:
        dtype = np.dtype(name)
    elif isinstance(value, Known) and issubclass(value.python_type, np.dtype):
        dtype = value.target if type(value) is Library else recorder.itself(value)
    elif isinstance(value, Known) and value.python_type is type:
        is_a_number = value.target in (bool, int, float) or is_numpy_number(value.target)
        dtype = np.dtype(value.target) if is_a_number else None
    if dtype is None or not dtype.isnative or dtype.metadata or not is_numpy_number(dtype.type):
        raise UnsupportedError("uses a dtype other than bool, an integer, float32 or float64")
    return np.dtype(dtype.type)


_DTYPE_NAMES = {
    *("int", "float"),
    *(name for t in map(np.dtype, "?bhilBHILfd") for name in (t.name, t.char, t.str, t.str[1:])),
}
