"""The state of random generators, from `random` and from NumPy."""

import pickle
import random
from typing import Any

import numpy as np

from pymr._base.modules import loaded


def is_generator_type(kind: type) -> bool:
    if issubclass(kind, random.Random):
        return not issubclass(kind, random.SystemRandom)
    numpy = loaded("numpy.random")
    return numpy is not None and issubclass(
        kind, numpy.Generator | numpy.RandomState | numpy.BitGenerator
    )


def shared() -> list[Any]:
    """The ones behind `random.random` and, once that has been imported, `np.random.rand`."""
    numpy = loaded("numpy.random")
    return [random._inst, *([numpy.mtrand._rand] if numpy else [])]


def _bits(generator: Any) -> Any:
    return getattr(generator, "bit_generator", generator)


def get_state(generator: Any) -> Any:
    if isinstance(generator, random.Random):
        return generator.getstate()
    if isinstance(generator, np.random.RandomState):
        return generator.get_state(legacy=False)
    return _bits(generator).state


def fingerprint(generator: Any) -> bytes:
    return pickle.dumps(get_state(generator))


def set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, random.Random):
        generator.setstate(state)
    elif isinstance(generator, np.random.RandomState):
        generator.set_state(state)
    else:
        _bits(generator).state = state


def reseed(generator: Any, entropy: bytes) -> None:
    words = np.frombuffer(entropy, "<u4")
    if isinstance(generator, random.Random):
        generator.seed(int.from_bytes(entropy))
    elif isinstance(generator, np.random.RandomState):
        bits = generator._bit_generator
        if isinstance(bits, np.random.MT19937):
            generator.seed(words)
        else:
            set_state(generator, type(bits)(words).state)
    else:
        _bits(generator).state = type(_bits(generator))(words).state
