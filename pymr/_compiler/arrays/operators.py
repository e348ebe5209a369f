"""The operators of arrays and of NumPy's scalars, each of which stands for a ufunc."""

import functools
from typing import Any

import numpy as np

from pymr._compiler.arrays import arithmetic, float_errors, memory, powers, ufuncs
from pymr._compiler.arrays.casts import as_dtype, coerced, own_dtype
from pymr._compiler.arrays.formulas import elementwise
from pymr._compiler.arrays.naming import fuses
from pymr._compiler.arrays.operands import operand_of, require_held, strong_dtype
from pymr._compiler.arrays.values import Array, ArrayValue, array_of
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import rule
from pymr._compiler.symbolic.values import NUMPY_TYPES, Number, Value, unsupported
from pymr._compiler.types import operators

# For each symbol: its special method, and its ufunc.
_BINARY: dict[str, tuple[str, np.ufunc]] = {
    "+": ("add", np.add),
    "-": ("sub", np.subtract),
    "*": ("mul", np.multiply),
    "/": ("truediv", np.divide),
    "//": ("floordiv", np.floor_divide),
    "%": ("mod", np.remainder),
    "**": ("pow", np.power),
    "<<": ("lshift", np.left_shift),
    ">>": ("rshift", np.right_shift),
    "&": ("and", np.bitwise_and),
    "|": ("or", np.bitwise_or),
    "^": ("xor", np.bitwise_xor),
    **{
        symbol: (operators.IN_PYTHON[symbol].__name__, getattr(np, name))
        for name, symbol in arithmetic.COMPARISONS.items()
    },
}
_UNARY: dict[str, np.ufunc] = {
    "neg": np.negative,
    "pos": np.positive,
    "invert": np.invert,
    "abs": np.absolute,
}


def is_numpys(value: Value) -> bool:
    return value.python_type is np.ndarray or value.python_type in NUMPY_TYPES


def binary(
    path: Path, symbol: str, left: Value, right: Value, target: Array | None = None
) -> Value:
    """At least one operand is NumPy's."""
    if symbol not in _BINARY:
        raise unsupported(symbol, left, right)
    x, y = operand_of(path, left), operand_of(path, right)
    if symbol == "**" and not isinstance(y, ArrayValue):
        power: Value = _power(path, x, y, target)
        return power
    are_scalars = not (isinstance(x, ArrayValue) or isinstance(y, ArrayValue))
    result: Value = ufuncs.apply(
        path, _BINARY[symbol][1], x, y, target=target, reports_wraps=are_scalars
    )
    return result


def _power(path: Path, base: Any, exponent: Any, target: Array | None) -> Any:
    dtype = require_held(ufuncs.resolved(np.power, (base, exponent))[-1])
    is_scalar = not isinstance(base, ArrayValue)
    kinds = base.python_type, exponent.python_type
    # A scalar's own arithmetic leaves promotion to the ufunc, and a bool has none.
    if is_scalar and dtype.kind == "f" and dtype.type in kinds and kinds[0] is not np.bool_:
        compute = functools.partial(powers.by_libm, dtype, float_errors.watched(path))
        return elementwise(
            path, compute, dtype, *(coerced(path, x, dtype) for x in (base, exponent))
        )
    if not isinstance(exponent, Number) or not (is_numpys(base) or isinstance(base, Number)):
        raise unsupported("**", base, exponent)
    power, own = powers.of_scalars if is_scalar else powers.of_arrays, own_dtype(base)
    if is_numpys(base) and (name := powers.short_cut(power, exponent, own, dtype)):
        return ufuncs.apply(path, getattr(np, name), as_dtype(path, base, dtype), target=target)
    for value in powers.SHORT_CUTS if is_numpys(base) else ():
        if _may_be(exponent, value) and not powers.agrees(
            power, "power", own, exponent.python_type, value, dtype
        ):
            if exponent.node.is_constant:
                raise unsupported("**", base, exponent)
            path.guard(path.emit("!=", operators.as_float(path, exponent), float(value)))
    return ufuncs.apply(path, np.power, base, exponent, target=target)


def _may_be(exponent: Number, value: float) -> bool:
    if exponent.node.is_constant:
        return bool(exponent.node.detail == value)
    return (
        value
        in {"f": (value,), "i": (2, 1, 0, -1), "u": (2, 1, 0), "b": (1, 0)}[
            strong_dtype(exponent).kind
        ]
    )


def _forward(symbol: str, path: Path, left: Value, right: Value, /) -> Value:
    return binary(path, symbol, left, right)


def _reflected(symbol: str, path: Path, right: Value, left: Value, /) -> Value:
    return binary(path, symbol, left, right)


def _in_place(symbol: str, path: Path, left: Value, right: Value, /) -> Value:
    operand = operand_of(path, right)
    target = memory.writable(path, array_of(path, left))
    binary(path, symbol, target, operand, target)
    return left


def _unary(ufunc: np.ufunc, path: Path, operand: Value, /) -> Value:
    result: Value = ufuncs.apply(path, ufunc, operand, reports_wraps=isinstance(operand, Number))
    return result


def _methods(name: str, *kinds: type) -> list[Any]:
    return [getattr(kind, name) for kind in kinds if hasattr(kind, name)]


for _symbol, (_name, _) in _BINARY.items():
    # A scalar leaves `*` of a sequence to that sequence.
    _kinds = (np.ndarray, *(() if _symbol == "*" else NUMPY_TYPES))
    for _prefix, _rule in (("", _forward), ("r", _reflected), ("i", _in_place)):
        _targets = _methods(f"__{_prefix}{_name}__", *_kinds)
        rule(*_targets)(fuses(functools.partial(_rule, _symbol)))
for _name, _ufunc in _UNARY.items():
    _targets = _methods(f"__{_name}__", np.ndarray, *NUMPY_TYPES)
    rule(*_targets)(fuses(functools.partial(_unary, _ufunc)))
