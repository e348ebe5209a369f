"""A change that only a worker meets is made again in the caller, if it left no other trace."""

import enum
import functools
import random
import secrets
from collections import defaultdict

import numpy as np
import pytest

import pymr
from tests.guard.support import ITEMS, LATE, N, burn, early_or_late, often_or_once, run


class Basket:
    """Changes go through methods, so that the mapped function's bytecode shows none."""

    def __init__(self):
        self.contents = []

    def put(self, thing):
        self.contents.append(thing)

    def empty(self):
        self.contents.clear()


@pytest.mark.parametrize("rare", [[LATE], [N - 1], [LATE // 2, LATE, N - 1]], ids=str)
def test_a_rare_change_through_a_method_is_made_once(rare):
    basket = Basket()

    def pick(i):
        if burn(i) in rare:
            basket.put(i)
        return len(basket.contents)

    assert run(pick) == [sum(r <= i for r in rare) for i in ITEMS]
    assert basket.contents == rare


def test_a_rare_change_to_an_item_is_kept():
    baskets = [Basket() for _ in ITEMS]
    run(lambda pair: burn(pair[0]) == LATE and pair[1].put("egg"), list(enumerate(baskets)))
    assert [i for i in ITEMS if baskets[i].contents] == [LATE]


def test_items_that_are_run_again_print_once(capsys):
    basket = Basket()

    def pick(i):
        print(burn(i))
        if i == LATE:
            basket.put(i)

    run(pick)
    assert capsys.readouterr().out.split() == list(map(str, ITEMS))
    assert basket.contents == [LATE]


def test_a_change_just_before_an_error_is_kept():
    basket = Basket()

    def pick(i):
        if burn(i) == LATE:
            basket.put(i)
            raise LookupError(i)

    with pytest.raises(LookupError):
        run(pick)
    assert basket.contents == [LATE]


@often_or_once
def test_a_change_to_an_enum_member_is_kept(chosen):
    class Bin(enum.Enum):
        GLASS = "glass"

        def __init__(self, _):
            self.basket = Basket()

    run(lambda i: burn(i) in chosen and Bin.GLASS.basket.put(i))
    assert Bin.GLASS.basket.contents == list(chosen)


@pytest.mark.parametrize("make", [random.Random, np.random.default_rng])
def test_draws_by_late_items_are_the_loops(make):
    def jitter(source, i):
        return source.random() if burn(i) >= LATE else None

    ours, loops = make(3), make(3)
    assert run(functools.partial(jitter, ours)) == [jitter(loops, i) for i in ITEMS]
    assert ours.random() == loops.random()


def test_a_late_miss_in_a_defaultdict_adds_its_key():
    shelves = defaultdict(str, dict.fromkeys(range(LATE), "full"))
    assert run(lambda i: shelves[burn(i)]) == ["full"] * LATE + [""] * (N - LATE)
    assert list(shelves) == list(ITEMS)


@pytest.mark.parametrize("undone_at", [LATE // 2 + 2, LATE, N - 1])
def test_a_change_that_a_later_item_undoes_is_seen_by_the_items_between(undone_at):
    basket = Basket()

    def look(i):
        if burn(i) == LATE // 2:
            basket.put("egg")
        elif i == undone_at:
            basket.empty()
        return len(basket.contents)

    assert run(look) == [int(LATE // 2 <= i < undone_at) for i in ITEMS]


@pytest.mark.parametrize("ballast", [0, 20_000], ids=["small state", "large state"])
def test_an_early_stop_keeps_the_changes_before_it(ballast):
    basket = Basket()
    catalogue = [{"code": code} for code in range(ballast)]
    # Large state is dear to check, so only a long job forks with it.
    stop = 300 if ballast else LATE

    def is_sound(i):
        if burn(i) == stop - 2:
            basket.put(len(catalogue))
        return i != stop

    assert not pymr.reduce("all", range(5_000), map=is_sound, workers=2)
    assert basket.contents == [ballast]


@early_or_late
def test_a_cache_of_random_ids_gives_one_id_for_each_key(chosen):
    alias = functools.cache(lambda patient: secrets.token_hex())

    def anonymise(i):
        return alias(i % 4 if burn(i) in chosen else "control")

    assert run(anonymise) == [anonymise(i) for i in ITEMS]
