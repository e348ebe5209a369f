"""Functions that are timed against the loop alone: on large arrays, and single costs."""

import random

import numpy as np

LARGE = np.random.default_rng(4).random(1_000_000)
MATRIX = LARGE[:90_000].reshape(300, 300)


def large_ufuncs(k):
    return (np.exp(-k * LARGE) * np.sqrt(LARGE) + np.log1p(LARGE) / (1 + k)).max()


def large_sort(k):
    return np.sort(LARGE * k % 1)[1000]


def large_matmul(k):
    return ((MATRIX + k) @ MATRIX)[7, 11]


def large_sum(k):
    return LARGE[k:].sum()


def large_zeros(k):
    counts = np.zeros(10_000_000)
    counts[k] = 1
    return counts[k] + counts[-1]


def large_masks(k):
    return LARGE[(k / 1000 < LARGE) & (LARGE < 0.7)].mean()


def shared_gauss(steps):
    position = 0.0
    for _ in range(steps):
        position += random.gauss(0, 1)
    return position


def one_draw(x):
    return x + random.random()


def one_numpy_draw(x):
    return x + np.random.random()


def no_draw(x):
    return x + 0.5


def by_power(x):
    total = 0.0
    for k in range(200):
        total += (x + k) ** 2
    return total


def by_product(x):
    total = 0.0
    for k in range(200):
        total += (x + k) * (x + k)
    return total
