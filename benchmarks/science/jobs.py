"""Each job's function and items, sized so that the loop takes about half a second."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.science import dynamics, inference, signals, stochastic


@dataclass(frozen=True)
class Job:
    function: Callable[..., Any]
    # Gives equal items on every call, and new ones, since a generator is used up.
    items: Callable[[], Sequence[Any]]
    seed: int | None = None
    output: Any = None
    # Numba's draws differ, so only the mean of its results can be checked.
    draws: bool = False
    for_numba: Callable[[Any], Any] = np.array

    @property
    def name(self) -> str:
        return self.function.__name__


def by_name(*jobs: Job) -> dict[str, Job]:
    return {job.name: job for job in jobs}


def rng() -> np.random.Generator:
    return np.random.default_rng(0)


def reads() -> list[str]:
    return ["".join(read) for read in rng().choice(list("ACGT"), (160, 60))]


def as_bytes(texts: list[str]) -> Any:
    return np.array([list(text.encode()) for text in texts], np.uint8)


def positions(items: Sequence[Any]) -> Any:
    return np.arange(len(items))


JOBS = by_name(
    Job(stochastic.monte_carlo, lambda: [10_000] * 400, seed=1, draws=True),
    Job(stochastic.gillespie, lambda: range(800), draws=True),
    Job(stochastic.bootstrap, lambda: range(16_000), draws=True),
    Job(stochastic.permutation_test, lambda: rng().spawn(400), draws=True, for_numba=positions),
    Job(stochastic.metropolis, lambda: range(140), draws=True),
    Job(stochastic.ising, lambda: range(60), draws=True),
    Job(stochastic.asian_option, lambda: range(30_000), draws=True),
    Job(stochastic.wright_fisher, lambda: [500] * 1800, seed=1, draws=True),
    Job(dynamics.rk4, lambda: list(rng().normal(1, 2, (200, 3)))),
    Job(dynamics.n_body, lambda: list(rng().normal(size=(240, 8, 3)))),
    Job(dynamics.heat, lambda: np.linspace(0.05, 0.45, 600).tolist()),
    Job(dynamics.lennard_jones, lambda: list(rng().uniform(0, 6, (900, 30, 3)))),
    Job(signals.rolling, lambda: range(signals.WINDOW, len(signals.PRICES))),
    Job(signals.periodogram, lambda: np.linspace(0.1, 10, 25_000).tolist()),
    Job(signals.blur, lambda: range(1, len(signals.IMAGE) - 1), output=signals.BLURRED),
    Job(signals.median_filter, lambda: range(2, len(signals.PHOTO) - 2), output=signals.DENOISED),
    Job(signals.pairwise, lambda: range(len(signals.POINTS)), output=signals.DISTANCES),
    Job(inference.alignment, reads, for_numba=as_bytes),
    Job(inference.viterbi, lambda: list(rng().integers(0, 4, (550, 100)))),
    Job(inference.k_means, lambda: range(700), draws=True),
)
