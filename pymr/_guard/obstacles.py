"""Why a job cannot be in workers, and what the user can do about it."""

import os
from typing import NamedTuple

TRY_THREADS = 'Pass engine="threads" if it is thread-safe'
OTHER_ENGINES = 'Pass engine="processes" or engine="threads"'
_KEEP_IT_PURE = (
    'Return values in place of changing them, or pass engine="threads" if it is thread-safe'
)
_UNSHARE_IT = "Give each item a file of its own, and make shared ones before the call"
_SEED_IT = "Pass seed= to give each item its own stream"


class Obstacle(NamedTuple):
    # It can follow "because".
    reason: str
    advice: str = TRY_THREADS
    # Whether trying again later in the job would do no good.
    is_final: bool = False
    # Whether the loop's later items would have seen a difference.
    spoils_later: bool = False
    # Whether an effect was held back, which later workers had better be allowed.
    is_effect: bool = False
    # Whether a later call of the function would meet it too.
    is_lasting: bool = False

    def __str__(self) -> str:
        return f"{self.reason}. {self.advice}" if self.advice else self.reason


def writing(reason: str, is_final: bool = False) -> Obstacle:
    advice = _SEED_IT if "random" in reason.split("(")[0] else _KEEP_IT_PURE
    return Obstacle(reason, advice, is_final, spoils_later=True)


def change(name: str, is_final: bool = False) -> Obstacle:
    return writing(f"it changes {name}", is_final)


def effect(reason: str) -> Obstacle:
    return Obstacle(reason, spoils_later=True, is_effect=True)


def sharing(path: str, is_final: bool = True) -> Obstacle:
    if os.path.isdir(path):
        reason, advice = f"its items look in {path}, and add to it", "Do that before the call"
    else:
        reason, advice = f"its items share {path}, and change it", _UNSHARE_IT
    return Obstacle(reason, advice, is_final, spoils_later=True)


def untravelled(error: object) -> Obstacle:
    return Obstacle(f"its results cannot leave a worker ({error})")


def uninspectable(error: Exception) -> Obstacle:
    return Obstacle(f"it holds something that cannot be inspected ({error!r})", is_final=True)


STANDARD_INPUT = Obstacle("it reads standard input", "Read it first, and pass the lines as items")
LINGERING_THREAD = Obstacle("it leaves a thread running", spoils_later=True)
TOO_SLOW_TO_WATCH = Obstacle(
    "checking what it reaches for side effects would take longer than workers could save",
    'Pass engine="fork" if it changes nothing',
)
NEEDS_EVERY_CORE = Obstacle("its library has threads of its own", advice="")
