"""Ready-made C functions of one 64-bit integer, to pass as `f`.

>>> import pymr
>>> pymr.map(pymr.kernels.is_prime, [1, 2, 9, 11])
[False, True, False, True]
"""

from pymr._native.pointers import library_function

__all__ = ["is_prime", "slow_twice", "twice"]

_CAN_BE_DOUBLED = range(-(2**62), 2**62)

#: 2n. It raises OverflowError where that does not fit.
twice = library_function("pymr_twice", _CAN_BE_DOUBLED)
#: The same, written to memory 1,000 times: a fixed amount of work for each item.
slow_twice = library_function("pymr_slow_twice", _CAN_BE_DOUBLED)
#: Trial division by 2..n-1, false below 2: work that grows with the item.
is_prime = library_function("pymr_is_prime")
