"""The `math` functions that take more than one instruction or C call."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pymr._compiler.library.numbers import plain_int
from pymr._compiler.library.primitives import (
    bits_to_float,
    choose,
    float_to_bits,
    fma,
    math,
    real,
    round_down,
    trailing_zeros,
    word,
)
from pymr._compiler.symbolic.rules import replaces
from pymr._compiler.types.protocols import require

_FACTORIALS = tuple(math.factorial(n) for n in range(21))
# NumPy's integers have no `__floor__`, so they are rounded as floats too.
_THROUGH_FLOATS = (float, np.floating, np.integer)


def _index(n: Any) -> int:
    return word(n) if isinstance(n, np.integer) else plain_int(n)


def _count(n: Any) -> int:
    count = _index(n)
    require(count >= 0)
    return count


def floor(x: Any, /) -> int:
    return int(round_down(real(x))) if isinstance(x, _THROUGH_FLOATS) else plain_int(x)


def ceil(x: Any, /) -> int:
    return int(-round_down(-real(x))) if isinstance(x, _THROUGH_FLOATS) else plain_int(x)


def trunc(x: Any, /) -> int:
    return int(real(x)) if isinstance(x, float) else plain_int(x)


def _binary_gcd(a: int, b: int) -> int:
    if (a == 0) | (b == 0):
        return a | b
    shared_twos = trailing_zeros(a | b)
    a >>= trailing_zeros(a)
    while b:
        b >>= trailing_zeros(b)
        a, b = choose(a < b, a, b), abs(b - a)
    return a << shared_twos


def gcd(*integers: Any) -> int:
    result = 0
    for n in integers:
        result = _binary_gcd(result, abs(_index(n)))
    return result


def lcm(*integers: Any) -> int:
    result = 1
    for n in integers:
        factor = abs(_index(n))
        result = result // _binary_gcd(result, factor) * factor if factor else 0
    return result


def isqrt(n: Any, /) -> int:
    square = _count(n)
    # Rounding can only make this too large, and by one at most.
    root = int(math.sqrt(square))
    return root - (root * root > square)


def factorial(n: Any, /) -> int:
    return _FACTORIALS[_count(n)]


def comb(n: Any, k: Any, /) -> int:
    n, k = _count(n), _count(k)
    if k > n:
        return 0
    ways = 1
    for taken in range(choose(k < n - k, k, n - k)):
        # Dividing first keeps the product no larger than the result.
        left, divisor = n - taken, taken + 1
        ways = ways // divisor * left + ways % divisor * left // divisor
    return ways


def perm(n: Any, k: Any = None, /) -> int:
    if k is None:
        return factorial(n)
    n, k = _count(n), _count(k)
    if k > n:
        return 0
    ways = 1
    for taken in range(k):
        ways = word(ways * (n - taken))
    return ways


def prod(items: Any, /, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


def _two_sum(a: float, b: float) -> tuple[float, float]:
    """The rounded sum, and exactly what rounding took from it."""
    total = a + b
    share_of_b = total - a
    return total, (a - (total - share_of_b)) + (b - share_of_b)


def _clear_of_a_tie(high: float, low: float, doubt: float) -> bool:
    return high + (low + doubt) == high + (low - doubt)


def fsum(items: Any, /) -> float:
    """Adds in twice the precision, and gives up if what that drops could change the result."""
    high = low = dropped = magnitude = 0.0
    for item in items:
        x = real(item)
        high, error = _two_sum(high, x)
        low, error = _two_sum(low, error)
        dropped += abs(error)
        magnitude += abs(x)
    require(magnitude < 1e307)
    high, low = _two_sum(high, low)
    require((dropped == 0.0) | _clear_of_a_tie(high, low, 2.0 * dropped + abs(low) * 2.0**-50))
    return high


def _norm(coordinates: Any) -> float:
    """Correctly rounded, as each version of CPython's is except very near a tie."""
    high = low = magnitude = doubt = 0.0
    for coordinate in coordinates:
        x = real(coordinate)
        square = x * x
        high, error = _two_sum(high, square)
        low += error + fma(x, x, -square)
        magnitude += abs(x)
        doubt += 2.0**-72
    require((magnitude == 0.0) | ((magnitude > 1e-130) & (magnitude < 1e130)))
    root = math.sqrt(high)
    correction = (fma(-root, root, high) + low) / choose(root == 0.0, 1.0, 2.0 * root)
    require(_clear_of_a_tie(root, correction, root * doubt))
    return root + correction


def dist(p: Any, q: Any, /) -> float:
    require(len(p) == len(q))
    return _norm(real(a) - real(b) for a, b in zip(p, q))  # noqa: B905


def isclose(a: Any, b: Any, *, rel_tol: Any = 1e-09, abs_tol: Any = 0.0) -> bool:
    x, y, relative, absolute = real(a), real(b), real(rel_tol), real(abs_tol)
    require((relative >= 0.0) & (absolute >= 0.0))
    gap = abs(y - x)
    is_near = (gap <= abs(relative * x)) | (gap <= abs(relative * y)) | (gap <= absolute)
    return (x == y) | (is_near & math.isfinite(x) & math.isfinite(y))


def ldexp(x: Any, i: Any, /) -> float:
    exponent = plain_int(i)
    require((exponent >= -1022) & (exponent <= 1023))
    result = real(x) * bits_to_float((exponent + 1023) << 52)
    require(math.isfinite(result))
    return result


def frexp(x: Any, /) -> tuple[float, int]:
    x = real(x)
    is_tiny = abs(x) < 2.0**-1022
    bits = float_to_bits(choose(is_tiny, x * 2.0**64, x))
    exponent = (bits >> 52 & 0x7FF) - choose(is_tiny, 1022 + 64, 1022)
    fraction = bits_to_float(bits & ~(0x7FF << 52) | 1022 << 52)
    has_exponent = (x != 0.0) & math.isfinite(x)
    return choose(has_exponent, fraction, x), choose(has_exponent, exponent, 0)


def modf(x: Any, /) -> tuple[float, float]:
    size = math.fabs(x)
    require(math.isfinite(size))
    whole = round_down(size)
    return math.copysign(size - whole, x), math.copysign(whole, x)


def ulp(x: Any, /) -> float:
    size = math.fabs(x)
    gap = bits_to_float(float_to_bits(size) + 1) - size
    require(math.isfinite(gap))
    return gap


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "floor": floor,
    "ceil": ceil,
    "trunc": trunc,
    "gcd": gcd,
    "lcm": lcm,
    "isqrt": isqrt,
    "factorial": factorial,
    "comb": comb,
    "perm": perm,
    "prod": prod,
    "fsum": fsum,
    "hypot": lambda *coordinates: _norm(coordinates),
    "dist": dist,
    "isclose": isclose,
    "ldexp": ldexp,
    "frexp": frexp,
    "modf": modf,
    "ulp": ulp,
}
for _name, _function in _FUNCTIONS.items():
    replaces(f"math.{_name}")(_function)
