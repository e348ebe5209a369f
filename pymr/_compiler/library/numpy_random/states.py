"""Lets kernels borrow NumPy's generators."""

from numpy.random._generator import Generator
from numpy.random.mtrand import RandomState

from pymr._compiler.types import rngs
from pymr._native import foreign_generators as foreign

rngs.register(
    rngs.RngKind(
        python_type=Generator,
        has_twister=False,
        is_plain=foreign.is_plain_pcg,
        read=foreign.read_pcg,
        write=foreign.write_pcg,
        reseed="pymr_pcg_reseed",
    )
)
rngs.register(
    rngs.RngKind(
        python_type=RandomState,
        has_twister=True,
        is_plain=foreign.is_plain_legacy,
        read=foreign.read_legacy,
        write=foreign.write_legacy,
        reseed="pymr_twister_reseed_legacy",
    )
)
