"""What a generated array program starts with: its modules, its data, and a class."""

import math
import random

import numpy as np

__all__ = ["Holder", "math", "np", "random", "sample"]

AWKWARD_FLOATS = [math.nan, math.inf, -math.inf, 0.0, -0.0, 1.0, -1.0, 0.5, 2.5, 1e19, -3e9, 800.0]
# Each gives an equal array, which lies differently in memory.
LAYOUTS = {
    "packed": lambda a: a,
    "reversed": lambda a: np.flip(np.flip(a).copy()),
    "stepped": lambda a: a.repeat(3, axis=-1)[..., ::3],
    "transposed": lambda a: a.T.copy().T,
    "padded": lambda a: np.pad(a, 1)[(slice(1, -1),) * a.ndim],
    "repeated": lambda a: np.broadcast_to(a[:1], a.shape),
    "read-only": lambda a: np.frombuffer(a.tobytes(), a.dtype).reshape(a.shape),
    "unaligned": lambda a: np.ndarray(a.shape, a.dtype, bytearray(b"." + a.tobytes()), 1),
    "swapped": lambda a: a.astype(a.dtype.newbyteorder()),
}


class Holder:
    def __init__(self, data):
        self.data = data

    def double(self):
        self.data += self.data
        return self.data


def awkward_values(dtype):
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        extremes = [limits.max, limits.min, limits.tiny, limits.smallest_subnormal]
        return np.array(AWKWARD_FLOATS + extremes, dtype)
    limits = np.iinfo(dtype)
    return np.array([0, 1, limits.min, limits.min + 1, limits.max, limits.max // 2 + 1], dtype)


def sample(seed, shape, dtype, flavour="signed", layout="packed"):
    """An array whose values are "positive", "signed", "tied" or "awkward"."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return LAYOUTS[layout](rng.random(shape) < rng.choice([0.1, 0.5, 0.5, 0.9]))
    if flavour == "tied":
        values = rng.choice(
            [-1.0, -0.0, 0.0, 1.0, 2.0][rng.integers(2) : rng.integers(3, 6)], shape
        )
    elif dtype.kind == "f":
        values = rng.uniform(0.01 if flavour == "positive" else -3, 3, shape)
    else:
        values = rng.integers(1 if flavour == "positive" else -9, 12, shape)
    values = (abs(values) if dtype.kind == "u" else values).astype(dtype)
    if flavour == "awkward":
        is_replaced = rng.random(shape) < rng.choice([0.02, 0.2, 0.7])
        values[is_replaced] = rng.choice(awkward_values(dtype), is_replaced.sum())
    return LAYOUTS[layout](values)
