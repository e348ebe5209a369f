"""Built-ins that branch or loop, written in the Python that the translator reads.

These functions are inlined like the user's own helpers, and are never called.
"""

from typing import Any


def int_power(base: Any, exponent: Any) -> Any:
    if exponent < 0:
        return float(base) ** float(exponent)
    result = 1
    while exponent > 1:
        if exponent & 1:
            result *= base
        base *= base
        exponent >>= 1
    return result * base if exponent else result


def smallest(first: Any, *others: Any) -> Any:
    if not others:
        raise TypeError
    for other in others:
        if other < first:
            first = other
    return first


def largest(first: Any, *others: Any) -> Any:
    if not others:
        raise TypeError
    for other in others:
        if other > first:
            first = other
    return first
