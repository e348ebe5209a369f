"""Jobs that draw random numbers, each in its own way."""

import math
import random

import numpy as np

_rng = np.random.default_rng(1)
INCOMES = _rng.lognormal(10, 0.6, 200)
TREATED, CONTROL = _rng.normal(0.3, 1, 40), _rng.normal(0, 1, 60)
POOLED = np.concatenate([TREATED, CONTROL])
READINGS = _rng.normal(2.5, 1, 30)


def monte_carlo(n):
    inside = 0
    for _ in range(n):
        x, y = random.random(), random.random()
        if x**2 + y**2 <= 1:
            inside += 1
    return 4 * inside / n


def gillespie(seed, beta=0.3, gamma=0.1, population=1000):
    rng = random.Random(seed)
    s, i, t, peak = population - 5, 5, 0.0, 5
    while i > 0:
        infection = beta * s * i / population
        total = infection + gamma * i
        t += rng.expovariate(total)
        if rng.random() < infection / total:
            s, i = s - 1, i + 1
        else:
            i -= 1
        peak = max(peak, i)
    return t, peak


def bootstrap(seed):
    rng = np.random.default_rng(seed)
    sample = rng.choice(INCOMES, size=len(INCOMES), replace=True)
    return np.median(sample), sample.mean()


def permutation_test(rng):
    observed = abs(TREATED.mean() - CONTROL.mean())
    extreme = 0
    for _ in range(200):
        shuffled = rng.permutation(POOLED)
        difference = shuffled[: len(TREATED)].mean() - shuffled[len(TREATED) :].mean()
        extreme += abs(difference) >= observed
    return extreme / 200


def log_posterior(mu):
    return -0.5 * np.sum((READINGS - mu) ** 2) - 0.5 * (mu / 10) ** 2


def metropolis(seed):
    np.random.seed(seed)
    chain = np.empty(1000)
    mu = 0.0
    current = log_posterior(mu)
    for step in range(len(chain)):
        proposal = mu + np.random.normal(0, 0.5)
        proposed = log_posterior(proposal)
        if np.log(np.random.rand()) < proposed - current:
            mu, current = proposal, proposed
        chain[step] = mu
    return chain[200:].mean(), chain[200:].std()


class Ising:
    def __init__(self, size, temperature, seed):
        self.size = size
        self.beta = 1 / temperature
        self.rng = np.random.default_rng(seed)
        self.spins = self.rng.choice([-1, 1], size=(size, size))

    def flip_cost(self, i, j):
        s, n = self.spins, self.size
        around = s[(i + 1) % n, j] + s[i - 1, j] + s[i, (j + 1) % n] + s[i, j - 1]
        return 2 * s[i, j] * around

    def sweep(self):
        for _ in range(self.size**2):
            i = self.rng.integers(self.size)
            j = self.rng.integers(self.size)
            cost = self.flip_cost(i, j)
            if cost <= 0 or self.rng.random() < np.exp(-self.beta * cost):
                self.spins[i, j] *= -1

    def magnetisation(self):
        return abs(self.spins.mean())


def ising(run):
    model = Ising(12, 1.5 + run % 20 / 10, run)
    for _ in range(20):
        model.sweep()
    return model.magnetisation()


def asian_option(seed, spot=100.0, strike=95.0, rate=0.03, sigma=0.2, days=252):
    rng = np.random.default_rng(seed)
    dt = 1 / days
    returns = (rate - 0.5 * sigma**2) * dt + sigma * math.sqrt(dt) * rng.standard_normal(days)
    path = spot * np.exp(np.cumsum(returns))
    return np.exp(-rate) * max(path.mean() - strike, 0.0)


def wright_fisher(population):
    frequency = np.zeros(300)
    frequency[0] = 0.3
    for t in range(1, len(frequency)):
        p = frequency[t - 1]
        selected = p * 1.005 / (p * 1.005 + 1 - p)
        frequency[t] = np.random.binomial(population, min(selected, 1.0)) / population
    return frequency
