"""Polynomials, gradients and covariances, by the very operations that NumPy uses."""

from typing import Any

from numpy import (
    array,
    asarray,
    clip,
    concatenate,
    diagonal,
    diff,
    dot,
    empty_like,
    linspace,
    power,
    sqrt,
    zeros_like,
)

from pymr._compiler.arrays.casts import as_dtype
from pymr._compiler.arrays.converting import from_any
from pymr._compiler.arrays.creation import FLOAT
from pymr._compiler.arrays.inspecting import NUMBERS
from pymr._compiler.arrays.naming import numpy_targets
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import primitive, replaces
from pymr._compiler.symbolic.values import Value
from pymr._compiler.types.protocols import require


@replaces(*numpy_targets("logspace"))
def _logspace(start: Any, stop: Any, num: Any = 50, endpoint: Any = True, base: Any = 10.0) -> Any:
    require(isinstance(base, NUMBERS))
    return power(base, linspace(start, stop, num, endpoint))


@replaces(*numpy_targets("polyval"))
def _polyval(p: Any, x: Any) -> Any:
    coefficients = asarray(p)
    require(coefficients.ndim == 1 and len(coefficients) > 0)
    if isinstance(x, NUMBERS):
        alone = array([x])
        return _horner(coefficients, alone[0], zeros_like(alone)[0])
    points = asarray(x)
    return _horner(coefficients, points, zeros_like(points))


def _horner(coefficients: Any, x: Any, zero: Any) -> Any:
    total = zero * x + coefficients[0]
    for k in range(1, len(coefficients)):
        total = total * x + coefficients[k]
    return total


@primitive
def _without_integers(path: Path, a: Value, /) -> Value:
    given = from_any(path, a)
    return as_dtype(path, given, FLOAT) if given.dtype.kind in "iu" else given


@replaces(*numpy_targets("gradient"))
def _gradient(f: Any, *spacings: Any, axis: Any = None) -> Any:
    heights = _without_integers(asarray(f))
    first = spacings[0] if spacings else 1.0
    if axis is not None or heights.ndim == 1:
        require(len(spacings) <= 1)
        return _slopes(heights, first, 0 if axis is None else axis)
    require(heights.ndim == 2)
    require(len(spacings) in (0, 2) or (len(spacings) == 1 and isinstance(first, NUMBERS)))
    return _slopes(heights, first, 0), _slopes(heights, spacings[-1] if spacings else 1.0, 1)


def _slopes(heights: Any, spacing: Any, axis: Any) -> Any:
    slopes = empty_like(heights)
    y, out = heights.swapaxes(0, axis), slopes.swapaxes(0, axis)
    require(len(y) > 1)
    if isinstance(spacing, NUMBERS):
        out[1:-1] = (y[2:] - y[:-2]) / (2.0 * spacing)
        first = last = spacing
    else:
        gaps = diff(_without_integers(asarray(spacing)))
        require(y.ndim == 1 and gaps.ndim == 1 and len(gaps) == len(y) - 1)
        first, last = gaps[0], gaps[-1]
        if (gaps == first).all():
            out[1:-1], last = (y[2:] - y[:-2]) / (2.0 * first), first
        else:
            behind, ahead = gaps[:-1], gaps[1:]
            both = behind + ahead
            out[1:-1] = (
                -ahead / (behind * both) * y[:-2]
                + (ahead - behind) / (behind * ahead) * y[1:-1]
                + behind / (ahead * both) * y[2:]
            )
    out[0] = (y[1] - y[0]) / first
    out[-1] = (y[-1] - y[-2]) / last
    return slopes


def _variables(table: Any, rowvar: Any) -> Any:
    """One to a row."""
    if table.ndim == 1:
        return table.reshape(1, len(table))
    # Versions of NumPy differ on one observation.
    require(table.ndim == 2 and len(table) > (0 if rowvar else 1))
    return table if rowvar else table.T


@replaces(*numpy_targets("cov"))
def _cov(m: Any, y: Any = None, rowvar: Any = True, bias: Any = False, ddof: Any = None) -> Any:
    require(type(bias) in (bool, int) and (ddof is None or type(ddof) is int))
    rows = _variables(array(m, float), rowvar)
    if y is not None:
        rows = concatenate((rows, _variables(asarray(y, float), rowvar)))
    freedom = rows.shape[1] - (int(not bias) if ddof is None else ddof)
    # One variable gives an array with no axes.
    require(len(rows) > 1 and freedom > 0)
    rows -= rows.mean(1)[:, None]
    products = dot(rows, rows.T)
    products *= 1 / freedom
    return products


@replaces(*numpy_targets("corrcoef"))
def _corrcoef(x: Any, y: Any = None, rowvar: Any = True) -> Any:
    covariances = _cov(x, y, rowvar)
    deviations = sqrt(diagonal(covariances))
    return clip(covariances / deviations[:, None] / deviations, -1, 1)
