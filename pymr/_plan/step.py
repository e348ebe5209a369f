"""What the planner tells the driver to do next."""

import math
import sys
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pymr._compiler.runtime.kernel import BoundKernel
    from pymr._guard.obstacles import Obstacle
    from pymr._plan.codecs import GilMeter
    from pymr._plan.observation import Observation
    from pymr._plan.placement import Placement
    from pymr._plan.standing import Account
    from pymr._plan.trial import Trial


class Step(NamedTuple):
    """Hand the job to workers, run a kernel, or else interpret until `seconds` or `items` end."""

    seconds: float = math.inf
    items: int = sys.maxsize
    credit: float = 0.0
    placement: "Placement | None" = None
    kernel: "BoundKernel | None" = None
    account: "Account | None" = None
    trial: "Trial | None" = None
    meter: "GilMeter | None" = None
    observation: "Observation | None" = None

    @property
    def kernel_is_pure(self) -> bool:
        return self.kernel is not None and self.kernel.program.is_pure


class Retreat(NamedTuple):
    """Workers have given the job back."""

    setback: "Obstacle"
    # How many items, at the front, they could not do.
    items: int
    # The seconds that they saved, or if negative, lost.
    gain: float
