"""The `operator` module, and the operators that need a loop."""

import operator
from collections.abc import Callable
from typing import Any


def int_power(base: Any, exponent: Any) -> Any:
    if exponent < 0:
        if type(base) is not int or type(exponent) is not int:
            raise ValueError
        return float(base) ** float(exponent)
    # This has the result's type, which may be NumPy's.
    result = base * 0 + exponent * 0 + 1
    base = base * result
    while exponent > 1:
        if exponent & 1:
            result *= base
        base *= base
        exponent >>= 1
    return result * base if exponent else result


REPLACES: dict[Any, Callable[..., Any]] = {
    operator.add: lambda a, b, /: a + b,
    operator.sub: lambda a, b, /: a - b,
    operator.mul: lambda a, b, /: a * b,
    operator.truediv: lambda a, b, /: a / b,
    operator.floordiv: lambda a, b, /: a // b,
    operator.mod: lambda a, b, /: a % b,
    operator.pow: lambda a, b, /: a**b,
    operator.and_: lambda a, b, /: a & b,
    operator.or_: lambda a, b, /: a | b,
    operator.xor: lambda a, b, /: a ^ b,
    operator.neg: lambda a, /: -a,
}
