"""What a job does about items that fail, and the record of those that have."""

import functools
import math
import numbers
from collections.abc import Callable
from types import FunctionType
from typing import Any, Literal, NamedTuple

from pymr._jobs.options import Options, whole_number

OnError = Literal["raise", "return", "skip"]
# For an operation whose result has no place for an exception.
RaiseOrSkip = Literal["raise", "skip"]

_STOPS_ITEMS = ("auto", "native", "serial", "fork", "processes")
# Timers take no more, and this is three years.
_LONGEST_TIMEOUT = 1e8


class FailurePolicy(NamedTuple):
    on_error: OnError = "raise"
    timeout: float | None = None
    retries: int = 0

    @property
    def goes_on(self) -> bool:
        return self.on_error != "raise"

    @property
    def returns(self) -> bool:
        return self.on_error == "return"

    @property
    def skips(self) -> bool:
        return self.on_error == "skip"

    @property
    def wraps_calls(self) -> bool:
        """Whether an item takes more than a bare call of the function."""
        return self.timeout is not None or self.retries > 0

    @property
    def outlives_workers(self) -> bool:
        """Whether a worker's death is one item's failure, and not the job's."""
        return self.goes_on or self.wraps_calls

    def stoppable(self, f: Callable[..., Any]) -> Callable[..., Any]:
        """Hides a C function or a ufunc from the threads that would run it, which never stop."""
        return f if self.timeout is None or type(f) is FunctionType else functools.partial(f)


STRICT = FailurePolicy()


def checked_policy(
    on_error: Any, timeout: Any, retries: Any, options: Options, can_return: bool = True
) -> FailurePolicy:
    if on_error == "raise" and timeout is None and type(retries) is int and not retries:
        return STRICT
    choices = ("raise", "return", "skip") if can_return else ("raise", "skip")
    if on_error not in choices:
        names = ", ".join(f'"{choice}"' for choice in choices[:-1])
        raise ValueError(f'on_error must be {names} or "skip", not {on_error!r}')
    if timeout is not None:
        timeout = _checked_timeout(timeout, options)
    return FailurePolicy(on_error, timeout, whole_number("retries", retries, least=0))


def _checked_timeout(seconds: Any, options: Options) -> float | None:
    if isinstance(seconds, bool) or not isinstance(seconds, numbers.Real):
        raise TypeError(f"timeout must be a number of seconds, not {type(seconds).__name__}")
    if not float(seconds) > 0:
        raise ValueError(f"timeout must be more than 0 seconds, not {seconds}")
    if options.engine not in _STOPS_ITEMS:
        place = "a thread" if options.shares_memory else "a worker that pymr did not start"
        raise ValueError(
            f"an item on {place} cannot be stopped, "
            'so timeout= needs engine="auto", "fork" or "processes"'
        )
    return None if seconds == math.inf else min(float(seconds), _LONGEST_TIMEOUT)


class Failures:
    """The items that have failed without ending the job, in order.

    It holds no exception, so a million of them are cheap to keep and to send.
    """

    __slots__ = ("first", "kinds", "positions")

    def __init__(self) -> None:
        self.positions: list[int] = []
        # The first one's error, as text.
        self.first = ""
        # Of each error: its class's module, and its `errno`.
        self.kinds: frozenset[tuple[str, object]] = frozenset()

    def __len__(self) -> int:
        return len(self.positions)

    def add(self, position: int, error: BaseException) -> None:
        self.positions.append(position)
        self.first = self.first or _described(error)
        number = error.errno if isinstance(error, OSError) else None
        kind = type(error).__module__, number if type(number) is int else None
        if kind not in self.kinds:
            self.kinds |= {kind}

    def extend(self, other: "Failures") -> None:
        if other.positions:
            is_earlier = not self.positions or other.positions[0] < self.positions[0]
            is_in_order = not self.positions or other.positions[0] > self.positions[-1]
            self.first = other.first if is_earlier else self.first
            self.positions += other.positions
            self.kinds |= other.kinds
            if not is_in_order:
                self.positions.sort()


def _described(error: BaseException) -> str:
    try:
        return f"{type(error).__name__}: {str(error)[:200]}".removesuffix(": ")
    except Exception:
        return type(error).__name__
