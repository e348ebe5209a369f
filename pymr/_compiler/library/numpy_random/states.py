"""Copies the state of NumPy's generators to a `pymr_generator`, and back."""

from typing import Any

from numpy.random._generator import Generator
from numpy.random._mt19937 import MT19937
from numpy.random._pcg64 import PCG64
from numpy.random.mtrand import RandomState

from pymr._compiler.types import rngs


def _read_pcg(generator: Generator, state: Any) -> None:
    found: Any = generator.bit_generator.state
    head, numbers = state.head, found["state"]
    head.state_high, head.state_low = divmod(numbers["state"], 2**64)
    head.increment_high, head.increment_low = divmod(numbers["inc"], 2**64)
    head.has_uint32, head.uinteger = bool(found["has_uint32"]), found["uinteger"]


def _write_pcg(generator: Generator, state: Any) -> None:
    head = state.head
    generator.bit_generator.state = {
        "bit_generator": "PCG64",
        "state": {
            "state": head.state_high << 64 | head.state_low,
            "inc": head.increment_high << 64 | head.increment_low,
        },
        "has_uint32": head.has_uint32,
        "uinteger": head.uinteger,
    }


def _read_twister(generator: RandomState, state: Any) -> None:
    found: Any = generator.get_state()
    _, key, state.head.position, has_gauss, state.head.gauss = found
    state.key, state.head.has_gauss = key.tolist(), bool(has_gauss)


def _write_twister(generator: RandomState, state: Any) -> None:
    head = state.head
    fields: Any = "MT19937", list(state.key), head.position, head.has_gauss, head.gauss
    generator.set_state(fields)


PCG = rngs.RngKind(
    python_type=Generator,
    has_twister=False,
    is_plain=lambda generator: type(generator.bit_generator) is PCG64,
    read=_read_pcg,
    write=_write_pcg,
    reseed="pymr_pcg_reseed",
)
TWISTER = rngs.RngKind(
    python_type=RandomState,
    has_twister=True,
    is_plain=lambda generator: type(generator._bit_generator) is MT19937,
    read=_read_twister,
    write=_write_twister,
    reseed="pymr_twister_reseed_legacy",
)
rngs.register(PCG)
rngs.register(TWISTER)
