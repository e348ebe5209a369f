"""What compiling costs, and how much of that a job can bear."""

import sys
from typing import NamedTuple

from pymr._jobs.history import Record

# Measured, in seconds.
IMPORTING_THE_COMPILER = 0.025
LOADING_LLVM = 0.04
GENERATING_CODE = 0.015
# A program of any size starts as a draft.
GENERATING_A_NODE = 0.00008
STARTING_A_KERNEL = 50e-6
READING_A_LIST_ITEM = 10e-9

# Generating code takes as long again, so a longer translation could not be repaid.
_TRANSLATING_SHARE = 0.25
_SHORTEST_TRANSLATION = 0.005
_CLOSE_CALL = 8 * STARTING_A_KERNEL


def seconds_to_import() -> float:
    return 0 if "pymr._compiler.runtime.catalog" in sys.modules else IMPORTING_THE_COMPILER


def seconds_to_generate(size: int) -> float:
    loading = 0 if "pymr._compiler.backend.jit" in sys.modules else LOADING_LLVM
    return loading + GENERATING_CODE + GENERATING_A_NODE * size


def doubt_a_close_call(record: Record, items: int) -> None:
    """For a kernel that is to run. The estimate fades, so the interpreter corrects it at times."""
    if record.seconds_per_item and record.seconds_per_item * items < _CLOSE_CALL:
        record.seconds_per_item *= 0.9


class Stake(NamedTuple):
    """The seconds of interpreting that a kernel could save. It may also save nothing."""

    seconds: float
    # A guess is from an item that has not ended, and may be about to.
    is_a_guess: bool = False

    def covers(self, cost: float) -> bool:
        slack, share = (0.045, 0.3) if self.is_a_guess else (0.025, 0.55)
        return cost <= min(self.seconds, slack + share * self.seconds)

    @property
    def seconds_to_translate(self) -> float:
        # A guess grows, and each attempt starts from the beginning.
        share = _TRANSLATING_SHARE * (0.75 if self.is_a_guess else 1)
        return _SHORTEST_TRANSLATION + share * self.seconds
