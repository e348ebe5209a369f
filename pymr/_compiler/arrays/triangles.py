"""Diagonal and triangular matrices, and the places of their elements."""

import functools
from typing import Any

import numpy as np
from numpy import asarray, diagonal, nonzero, ones, tril, triu, zeros

from pymr._compiler.arrays import views
from pymr._compiler.arrays.casts import as_element
from pymr._compiler.arrays.converting import from_any
from pymr._compiler.arrays.looping import Indices
from pymr._compiler.arrays.naming import numpy_rule, numpy_targets
from pymr._compiler.arrays.values import tabulate
from pymr._compiler.ir.nodes import Builder, Node
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import replaces
from pymr._compiler.symbolic.values import UnsupportedError, Value, number
from pymr._compiler.types.protocols import require

_ZERO = number(0)


@replaces(*numpy_targets("diag"))
def _diag(v: Any, k: Any = 0) -> Any:
    given = asarray(v)
    if given.ndim > 1:
        return diagonal(given, k)
    require(type(k) is int)
    size = len(given) + abs(k)
    matrix = zeros((size, size), given.dtype)
    for index in range(len(given)):
        matrix[index + max(-k, 0), index + max(k, 0)] = given[index]
    return matrix


def _triangle(symbol: str, path: Path, m: Value, k: Value = _ZERO) -> Value:
    matrix, above = from_any(path, m), views.offset_of(path, k)
    if matrix.ndim != 2:
        raise UnsupportedError("takes a triangle of an array that is not a matrix")
    zero = as_element(path, _ZERO, matrix.dtype)

    def element(b: Builder, at: Indices) -> Node:
        is_kept = b.emit(symbol, b.emit("sub", at[1], at[0]), above)
        return b.select(is_kept, matrix.element(b, at), zero)

    return tabulate(path, matrix.extents, matrix.dtype, element)


numpy_rule("triu")(functools.partial(_triangle, ">="))
numpy_rule("tril")(functools.partial(_triangle, "<="))


def _places(triangle: Any, n: Any, k: Any, m: Any) -> Any:
    rows, columns = nonzero(triangle(ones((n, n if m is None else m), np.bool_), k))
    return rows.copy(), columns.copy()


@replaces(*numpy_targets("triu_indices"))
def _triu_indices(n: Any, k: Any = 0, m: Any = None) -> Any:
    return _places(triu, n, k, m)


@replaces(*numpy_targets("tril_indices"))
def _tril_indices(n: Any, k: Any = 0, m: Any = None) -> Any:
    return _places(tril, n, k, m)
