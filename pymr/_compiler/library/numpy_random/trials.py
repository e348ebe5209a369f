"""Tries each way of drawing against the installed NumPy, before code is first built on it.

NumPy does not promise Generator's draws from one version to the next, nor the functions that its
extension module exports.
"""

import ctypes
import functools
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.random import _generator
from numpy.random._pcg64 import PCG64
from numpy.random.mtrand import RandomState
from numpy.typing import NDArray

from pymr._compiler.symbolic.values import UnsupportedError
from pymr._native import distributions, objects, pool
from pymr._native.foreign_generators import is_plain_pcg, read_pcg

DRAWS, SEED = 48, 1
WEIGHTS = np.arange(1, 9) / 36

# Each takes a `pymr_generator *` or one of NumPy's generators, and gives some draws.
Trial = Callable[[Any], Any]


def exported(name: str) -> int:
    """The address of one of NumPy's C functions."""
    function = getattr(ctypes.CDLL(_generator.__file__), name, None)
    if function is None:
        raise UnsupportedError(f"needs `{name}`, which this build of NumPy does not export")
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def fresh(is_legacy: bool) -> Any:
    return RandomState(SEED) if is_legacy else _generator.Generator(PCG64(SEED))


def agree(is_legacy: bool, ours: Trial, theirs: Trial) -> bool:
    """Whether they give the same draws, and take as many."""
    generator, state = fresh(is_legacy), objects.new("pymr_generator *")
    if is_legacy:
        distributions.run("pymr_twister_seed_word", state, SEED)
    elif is_plain_pcg(generator):
        read_pcg(generator, state)
    else:
        return False
    are_equal = np.array_equal(ours(state), theirs(generator))
    following = output(state, "pymr_numpy_fill_fractions", float, 1, is_legacy)
    return are_equal and following[0] == generator.random()


def output(
    state: Any, name: str, dtype: type, count: int, *before: Any, after: tuple[Any, ...] = ()
) -> NDArray[Any]:
    """What a function that takes `*before, out, count, *after` fills in."""
    out: NDArray[Any] = np.zeros(count, dtype)
    distributions.run(name, state, *before, pool.address(out), count, *after)
    return out


def insist(is_right: bool, method: str) -> None:
    if not is_right:
        raise UnsupportedError(f"calls `{method}`, which this NumPy computes in another way")


def fused(x: float, y: float, z: float) -> float:
    return float(Fraction(x) * Fraction(y) + Fraction(z))


@functools.cache
def numpy_fuses() -> bool:
    """Whether its C was compiled to round `x * y + z` only once, as is usual on ARM."""
    fractions = fresh(is_legacy=False).random(DRAWS).tolist()
    draws = fresh(is_legacy=False).uniform(-1.5, 1.8, DRAWS).tolist()
    return bool(draws != [(1.8 + 1.5) * each - 1.5 for each in fractions])
