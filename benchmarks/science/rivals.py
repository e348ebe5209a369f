"""The jobs for Numba: the same code under `prange`, rewritten only where Numba needs it.

Numba cannot make a generator, so an item seeds its thread's own; nor can it store into a global.
"""

import math
import random
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.experimental.jitclass.decorators import jitclass
from numba.extending import register_jitable

from benchmarks.science import dynamics, inference, signals, stochastic
from benchmarks.science.inference import SAMPLES
from benchmarks.science.signals import IMAGE, KERNEL, PHOTO, POINTS
from benchmarks.science.stochastic import CONTROL, INCOMES, POOLED, TREATED

REFERENCE = np.frombuffer(inference.REFERENCE.encode(), np.uint8)

for helper in stochastic.log_posterior, dynamics.lorenz, dynamics.accelerations:
    register_jitable(helper)


def gillespie(seed, beta=0.3, gamma=0.1, population=1000):
    random.seed(seed)
    s, i, t, peak = population - 5, 5, 0.0, 5
    while i > 0:
        infection = beta * s * i / population
        total = infection + gamma * i
        t += random.expovariate(total)
        if random.random() < infection / total:
            s, i = s - 1, i + 1
        else:
            i -= 1
        peak = max(peak, i)
    return t, float(peak)


def bootstrap(seed):
    np.random.seed(seed)
    sample = np.random.choice(INCOMES, size=len(INCOMES), replace=True)
    return np.median(sample), sample.mean()


def permutation_test(seed):
    np.random.seed(seed)
    observed = abs(TREATED.mean() - CONTROL.mean())
    extreme = 0
    for _ in range(200):
        shuffled = np.random.permutation(POOLED)
        difference = shuffled[: len(TREATED)].mean() - shuffled[len(TREATED) :].mean()
        extreme += abs(difference) >= observed
    return extreme / 200


@jitclass([("size", numba.int64), ("beta", numba.float64), ("spins", numba.int64[:, ::1])])
class Ising:
    def __init__(self, size, temperature, seed):
        self.size = size
        self.beta = 1 / temperature
        np.random.seed(seed)
        self.spins = np.random.choice(np.array([-1, 1]), size=(size, size))

    flip_cost = stochastic.Ising.flip_cost
    magnetisation = stochastic.Ising.magnetisation

    def sweep(self):
        for _ in range(self.size**2):
            i = np.random.randint(self.size)
            j = np.random.randint(self.size)
            cost = self.flip_cost(i, j)
            if cost <= 0 or np.random.random() < np.exp(-self.beta * cost):
                self.spins[i, j] *= -1


def ising(run):
    model = Ising(12, 1.5 + run % 20 / 10, run)
    for _ in range(20):
        model.sweep()
    return model.magnetisation()


def asian_option(seed, spot=100.0, strike=95.0, rate=0.03, sigma=0.2, days=252):
    np.random.seed(seed)
    dt = 1 / days
    returns = (rate - 0.5 * sigma**2) * dt + sigma * math.sqrt(dt) * np.random.standard_normal(days)
    path = spot * np.exp(np.cumsum(returns))
    return np.exp(-rate) * max(path.mean() - strike, 0.0)


def blur(i, out):
    for j in range(1, IMAGE.shape[1] - 1):
        out[i, j] = np.sum(IMAGE[i - 1 : i + 2, j - 1 : j + 2] * KERNEL)


def median_filter(i, out):
    for j in range(2, PHOTO.shape[1] - 2):
        out[i, j] = np.median(PHOTO[i - 2 : i + 3, j - 2 : j + 3])


def pairwise(i, out):
    for j in range(len(POINTS)):
        out[i, j] = np.sqrt(np.sum((POINTS[i] - POINTS[j]) ** 2))


def alignment(read, match=2, mismatch=-1, gap=-2):
    score = np.zeros((len(read) + 1, len(REFERENCE) + 1), dtype=np.int64)
    for i in range(1, len(read) + 1):
        for j in range(1, len(REFERENCE) + 1):
            diagonal = score[i - 1, j - 1] + (
                match if read[i - 1] == REFERENCE[j - 1] else mismatch
            )
            score[i, j] = max(0, diagonal, score[i - 1, j] + gap, score[i, j - 1] + gap)
    return score.max()


def k_means(seed, k=4):
    np.random.seed(seed)
    centres = SAMPLES[np.random.choice(len(SAMPLES), k, replace=False)]
    for _ in range(15):
        distances = ((SAMPLES[:, None, :] - centres[None, :, :]) ** 2).sum(axis=2)
        labels = distances.argmin(axis=1)
        for c in range(k):
            members = SAMPLES[labels == c]
            if len(members) > 0:
                centres[c] = members.sum(axis=0) / len(members)
    return ((SAMPLES - centres[labels]) ** 2).sum()


def mapping(f, *shape, dtype=np.float64):
    """Maps `f`, whose results have that shape, over the first axis of an array."""
    item = numba.njit(f)

    @numba.njit(parallel=True)
    def fill(out, xs):
        for i in numba.prange(len(xs)):
            out[i] = item(xs[i])
        return out

    return lambda xs: fill(np.empty((len(xs), *shape), dtype), xs)


def storing(f, out):
    item = numba.njit(f)

    @numba.njit(parallel=True)
    def fill(out, xs):
        for i in numba.prange(len(xs)):
            item(xs[i], out)
        return out

    return lambda xs: fill(out, xs)


RIVALS: dict[str, Callable[[Any], Any]] = {
    "monte_carlo": mapping(stochastic.monte_carlo),
    "gillespie": mapping(gillespie, 2),
    "bootstrap": mapping(bootstrap, 2),
    "permutation_test": mapping(permutation_test),
    "metropolis": mapping(stochastic.metropolis, 2),
    "ising": mapping(ising),
    "asian_option": mapping(asian_option),
    "wright_fisher": mapping(stochastic.wright_fisher, 300),
    "rk4": mapping(dynamics.rk4, 3),
    "n_body": mapping(dynamics.n_body),
    "heat": mapping(dynamics.heat, 101),
    "lennard_jones": mapping(dynamics.lennard_jones),
    "rolling": mapping(signals.rolling, 2),
    "periodogram": mapping(signals.periodogram),
    "blur": storing(blur, signals.BLURRED),
    "median_filter": storing(median_filter, signals.DENOISED),
    "pairwise": storing(pairwise, signals.DISTANCES),
    "alignment": mapping(alignment, dtype=np.int64),
    "viterbi": mapping(inference.viterbi, 100, dtype=np.int64),
    "k_means": mapping(k_means),
}
