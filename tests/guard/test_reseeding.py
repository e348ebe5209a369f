"""A function that begins by seeding a shared generator may go to workers."""

import contextlib
import functools
import os
import random

import numpy as np
import pytest

import pymr
from tests.guard.support import ITEMS, LATE, burn, from_workers, run
from tests.support import where_auto_forks


def trial(i):
    np.random.seed(int(i) + 1)
    random.seed(i)
    return burn((np.random.normal(), random.gauss())), os.getpid()


def with_next_draws(call):
    random.seed(0)
    np.random.seed(0)
    results = None
    with contextlib.suppress(ValueError):
        results = call()
    return results, (np.random.normal(size=2).tolist(), random.gauss(), random.gauss())


@where_auto_forks
def test_it_runs_in_workers_and_leaves_the_last_items_state():
    pairs, draws = with_next_draws(lambda: run(trial))
    expected, expected_draws = with_next_draws(lambda: [trial(i)[0] for i in ITEMS])
    assert (from_workers(pairs), draws) == (expected, expected_draws)


def test_an_item_that_fails_to_seed_leaves_the_state_of_the_one_before():
    items = [1, 2, 3, -5, 4]
    found = with_next_draws(lambda: pymr.map(trial, items, engine="fork", chunksize=1))
    assert found == with_next_draws(lambda: pymr.serial.map(trial, items))


def seeds_sometimes(i):
    if i != LATE:
        np.random.seed(i)
    return burn(np.random.rand(), 0.001)


def seeds_from_a_draw(_):
    np.random.seed(np.random.randint(1000))
    return burn(np.random.rand(), 0.001)


def seeds_the_other(i):
    random.seed(i)
    return burn(np.random.rand(), 0.001)


@pytest.mark.parametrize("f", [seeds_sometimes, seeds_from_a_draw, seeds_the_other])
def test_one_that_may_draw_first_gets_the_loops_draws(f):
    assert with_next_draws(lambda: run(f)) == with_next_draws(lambda: list(map(f, ITEMS)))


class Dice:
    def __getitem__(self, _):
        return random.randrange(1000)


class Task:
    def __init__(self, number):
        self.number = number

    @property
    def fixed(self):
        return self.number + 1

    @property
    def drawn(self):
        return np.random.randint(1000)


def test_a_seed_whose_operators_draw_gets_the_loops_draws():
    dice, tasks = Dice(), list(map(Task, ITEMS))

    def by_operator(i):
        random.seed(dice[i])
        return burn(random.random())

    def by_property(task):
        np.random.seed(task.drawn)
        return burn(np.random.rand())

    for f in (by_operator, by_property):
        found = with_next_draws(functools.partial(run, f, tasks))
        assert found == with_next_draws(functools.partial(pymr.serial.map, f, tasks))


@where_auto_forks
def test_a_seed_from_a_property_that_does_not_draw_goes_to_workers():
    def f(task):
        np.random.seed(task.fixed)
        return burn(np.random.rand()), os.getpid()

    tasks = list(map(Task, ITEMS))
    assert from_workers(run(f, tasks)) == [f(task)[0] for task in tasks]
