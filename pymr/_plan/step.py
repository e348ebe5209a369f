"""What the planner tells the driver to do next."""

import math
import sys
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pymr._compiler.runtime.kernel import BoundKernel
    from pymr._guard.obstacles import Obstacle
    from pymr._io.one_by_one import OneByOne
    from pymr._io.stream import Stream
    from pymr._plan.codecs import GilMeter
    from pymr._plan.observation import Observation
    from pymr._plan.placement import Placement
    from pymr._plan.standing import Account
    from pymr._plan.watchdog import Watchdog


class Interpret(NamedTuple):
    """In the caller, until `seconds` or `items` end. An item quicker than `credit` is free."""

    seconds: float = math.inf
    items: int = sys.maxsize
    credit: float = 0.0
    # At most one of these surrounds the items.
    watchdog: "Watchdog | None" = None
    observation: "Observation | None" = None
    meter: "GilMeter | None" = None


class RunKernel(NamedTuple):
    bound: "BoundKernel"
    account: "Account"
    items: int


class HandOver(NamedTuple):
    """Workers take the rest of the job."""

    placement: "Placement"


class Speculate(NamedTuple):
    """Guarded workers take the rest of the job, and may give it back."""

    placement: "Placement"


class Share(NamedTuple):
    """The same, with the caller as one of the workers."""

    placement: "Placement"


ToWorkers = HandOver | Speculate | Share
Step = Interpret | RunKernel | ToWorkers


class PassThrough(NamedTuple):
    """In place of a step: so many items are read and computed only as a consumer asks for them."""

    stream: "Stream | OneByOne"
    items: int


class Retreat(NamedTuple):
    """Workers have given the job back."""

    setback: "Obstacle"
    # How many items, at the front, they could not do.
    items: int
    # The seconds that they saved, or if negative, lost.
    gain: float
