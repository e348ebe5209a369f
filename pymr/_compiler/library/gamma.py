"""`math.gamma` and `math.lgamma`, for which CPython uses Lanczos' approximation and not C's.

The bits agree only with the same coefficients and the same order of operations.
"""

from typing import Any

from pymr._compiler.library.complexes import INTERPRETER_FUSES
from pymr._compiler.library.primitives import choose, math, real, round_down
from pymr._compiler.symbolic.rules import replaces
from pymr._compiler.types.protocols import require

_G = 6.02468004077673
# A rational function's numerator and denominator, from the constant term up.
_NUMERATOR = (
    23531376880.41076,
    42919803642.6491,
    35711959237.35567,
    17921034426.03721,
    6039542586.352028,
    1439720407.3117216,
    248874557.86205417,
    31426415.585400194,
    2876370.6289353725,
    186056.26539522348,
    8071.672002365816,
    210.82427775157936,
    2.5066282746310002,
)
_DENOMINATOR = (
    *(0.0, 39916800.0, 120543840.0, 150917976.0, 105258076.0, 45995730.0, 13339535.0),
    *(2637558.0, 357423.0, 32670.0, 1925.0, 66.0, 1.0),
)
_EXACT_FACTORIALS = tuple(float(math.factorial(n)) for n in range(23))
_LOG_PI = 1.1447298858494002


def _series(x: float) -> float:
    above = below = 0.0
    if x < 5.0:
        for degree in range(12, -1, -1):
            above, below = above * x + _NUMERATOR[degree], below * x + _DENOMINATOR[degree]
    else:
        for degree in range(13):
            above, below = above / x + _NUMERATOR[degree], below / x + _DENOMINATOR[degree]
    return above / below


def _sin_of_pi_times(x: float) -> float:
    """For x > 0, measured from the nearest quarter turn."""
    phase = math.fmod(x, 2.0)
    if phase < 0.25:
        return math.sin(math.pi * phase)
    if phase < 0.75:
        return math.cos(math.pi * (phase - 0.5))
    if phase < 1.25:
        return math.sin(math.pi * (1.0 - phase))
    if phase < 1.75:
        return -math.cos(math.pi * (phase - 1.5))
    return math.sin(math.pi * (phase - 2.0))


def _regular(argument: Any) -> float:
    """The argument, if it is finite and away from the poles."""
    x = real(argument)
    require(math.isfinite(x) & (abs(x) >= 1e-20) & ((x > 0.0) | (x != round_down(x))))
    return x


def gamma(argument: Any, /) -> float:
    x = _regular(argument)
    if (x == round_down(x)) & (x <= 23.0):
        return _EXACT_FACTORIALS[int(x) - 1]
    size, shift = abs(x), _G - 0.5
    require(size <= 200.0)
    base = size + shift
    drift = choose(size > shift, base - size - shift, base - shift - size) * _G / base
    # A power that might overflow is applied as its square root, twice.
    is_large = size >= 140.0
    first = math.pow(base, choose(is_large, size / 2.0 - 0.25, size - 0.5))
    second = choose(is_large, first, 1.0)
    series, growth = _series(size), math.exp(base)
    if x > 0.0:
        scale = series / growth
        result = (scale + drift * scale) * first * second
    else:
        scale = -math.pi / _sin_of_pi_times(size) / size * growth / series
        result = (scale - drift * scale) / first / second
    require(math.isfinite(result))
    return result


def lgamma(argument: Any, /) -> float:
    x = _regular(argument)
    size = abs(x)
    result = math.log(_series(size)) - _G + (size - 0.5) * (math.log(size + _G - 0.5) - 1.0)
    if x < 0.0:
        result = _LOG_PI - math.log(abs(_sin_of_pi_times(size))) - math.log(size) - result
    require(math.isfinite(result))
    return choose((x == 1.0) | (x == 2.0), 0.0, result)


if not INTERPRETER_FUSES:
    replaces("math.gamma")(gamma)
    replaces("math.lgamma")(lgamma)
