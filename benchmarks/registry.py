"""What a benchmark is, and where all of them are found."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import cases

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "build" / "benchmarks"
SUBJECT = "pymr"

Call = Callable[[], Any]


@dataclass(frozen=True)
class Prepared:
    """A contender with untimed set-up: `start(*inputs)` is a context that gives the timed call."""

    start: Callable[..., AbstractContextManager[Call]]


Contender = Callable[..., Any] | Prepared


def same_items(result: Any, baseline: Any) -> bool:
    """Whether two sequences hold equal values of one type, whatever their containers."""
    result, baseline = np.asarray(result), np.asarray(baseline)
    return result.dtype == baseline.dtype and np.array_equal(result, baseline)


@dataclass(frozen=True)
class Case:
    """One row of a table. The first contender is the baseline, and one is named "pymr"."""

    section: str
    name: str
    inputs: Callable[[], tuple[Any, ...]]
    contenders: Mapping[str, Contender]
    agrees: Callable[[Any, Any], bool] = same_items
    # A panel's title and a thread count, which put the case on its section's plot.
    sweep: tuple[str, int] | None = None
    # How many times one call does the job; times are reported per job.
    repeats: int = 1
    # False where every call is a new process already.
    has_first_call: bool = True

    def start(self, name: str, inputs: tuple[Any, ...]) -> AbstractContextManager[Call]:
        contender = self.contenders[name]
        if isinstance(contender, Prepared):
            return contender.start(*inputs)
        return nullcontext(partial(contender, *inputs))


def sections() -> dict[str, list[Case]]:
    found: dict[str, list[Case]] = {}
    for module in pkgutil.iter_modules(cases.__path__, f"{cases.__name__}."):
        for case in importlib.import_module(module.name).CASES:
            found.setdefault(case.section, []).append(case)
    return found
