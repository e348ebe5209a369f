"""Generators that outlive an item give the loop's draws, and are left as the loop leaves them."""

import contextlib
import io
import itertools
import random
import signal
from random import gauss

import numpy as np
import pytest

import pymr
from pymr._compiler.runtime.running import Run

OWN = random.Random()
NATIVE = {"engine": "native", "workers": 2}


def outcome(run):
    """With the states that it leaves, from a start that has a spare normal."""
    for seed, generator in enumerate((random, OWN)):
        generator.seed(seed)
        generator.gauss()
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            result = run()
        except ZeroDivisionError as error:
            result = error.args
    return repr(result), printed.getvalue(), random.getstate(), OWN.getstate()


def check(operation, *args, **keywords):
    expected = outcome(lambda: getattr(pymr.serial, operation)(*args, **keywords))
    assert outcome(lambda: getattr(pymr, operation)(*args, **keywords, **NATIVE)) == expected
    return pymr.last_run()


def walk(n):
    steps = sum([gauss(0, 1) for _ in range(n % 7)]) + sum([OWN.random() for _ in range(n % 400)])
    if n % 100 == 99:
        steps += (1 << n) % 7
    if n % 50 == 3:
        print(steps)
    return steps / (n - 777) + random.randrange(6)


def trial(n):
    if n % 1000 != 900:
        random.seed(n)
    draws = [random.gauss(0, 1) for _ in range(n % 4)]
    return (1 << n) % 7 if n == 601 else sum(draws) / (n - 777)


@pytest.mark.parametrize("f", [walk, trial])
def test_shared_draws_are_the_loops_through_bail_outs_and_errors(f):
    assert check("map", f, range(90)).native == 90
    assert check("map", f, range(778, 2100)).native > 1300
    assert check("map", f, range(1200), on_error="return").native > 1180
    check("map", f, range(1200))


def test_items_that_seed_first_use_every_thread():
    assert check("map", trial, range(1000, 1800)).workers == 2


@pytest.mark.parametrize("seeds", [False, True])
def test_a_search_draws_nothing_beyond_its_match(seeds):
    def is_rare(n):
        if seeds:
            random.seed(n)
        return random.random() < 0.002

    assert check("linear_search", range(10**5), where=is_rare).native
    check("reduce", "any", range(10**5), map=is_rare)
    check("reduce", "all", range(10**5), where=is_rare, map=lambda n: n < 3000)


def test_a_mapper_draws_in_order():
    def rolls(n):
        yield random.randint(1, 6), OWN.random() + ((1 << n) % 3 if n == 70 else 0)

    assert check("map_reduce", rolls, "max", range(300)).native == 299


def test_explaining_draws_nothing():
    assert outcome(lambda: pymr.explain(walk, range(50)).compiled) == outcome(lambda: True)


class Agent:
    def __init__(self, seed):
        self.rng = random.Random(seed)


def advance(rng, n):
    return sum([rng.gauss(0, 1) for _ in range(n * 9)]) / (n - 40) + (1 << n) % 3


@pytest.mark.parametrize("picks", [range(30), [0, 1, 2, 0] * 8, range(50), [*range(40), None] * 2])
def test_generators_as_items_are_each_left_advanced(picks):
    def run(how, **options):
        rngs = [random.Random(seed) for seed in range(50)]
        items = [OWN if pick is None else rngs[pick] for pick in picks]
        counts = range(len(picks))
        on_error = "return" if len(picks) > 50 else "raise"
        with contextlib.suppress(ZeroDivisionError):
            counts = how.map(advance, items, counts, on_error=on_error, **options)
        return counts, [rng.getstate() for rng in rngs]

    assert outcome(lambda: run(pymr, **NATIVE)) == outcome(lambda: run(pymr.serial))


def test_generators_inside_captured_objects_are_lent():
    def run(how, **options):
        agents = [Agent(seed) for seed in range(5)]
        results = how.map(lambda n: agents[n % 5].rng.random(), range(40), **options)
        return results, [agent.rng.getstate() for agent in agents]

    expected = run(pymr.serial)
    assert run(pymr, **NATIVE) == expected
    assert pymr.last_run().native == 40


def test_a_generator_with_a_method_of_its_own_is_interpreted():
    rngs = [random.Random(seed) for seed in range(9)]
    rngs[4].random = lambda: 7.0
    assert pymr.map(lambda rng: rng.uniform(0, 1), rngs, **NATIVE)[4] == 7.0


def test_a_lent_generator_is_returned_as_itself():
    assert pymr.map(lambda n: (OWN, OWN.random())[0], range(3), **NATIVE) == [OWN] * 3


def test_a_job_that_keeps_order_says_so():
    assert not pymr.explain(walk, range(50)).parallel
    run = check("map", walk, range(90))
    assert run.workers == 1
    assert "seed=" in run.reason


@pytest.mark.parametrize("engine", ["auto", "native"])
@pytest.mark.parametrize("source", [range, lambda count: iter(range(count))])
def test_imap_takes_turns_with_a_consumer_that_draws_and_stops(source, engine):
    def consume(how):
        results = how.imap(walk, source(700), engine=engine)
        return [(result, random.random()) for result in itertools.islice(results, 200)]

    assert outcome(lambda: consume(pymr)) == outcome(lambda: consume(pymr.serial))


def test_an_iterator_that_draws_takes_turns_with_a_function_that_seeds():
    def run(how):
        return how.map(trial, (random.randrange(600) for _ in range(3000)))

    assert outcome(lambda: run(pymr)) == outcome(lambda: run(pymr.serial))


def test_an_item_that_begins_again_draws_the_same():
    """The first is abandoned for a draft, and a later one is under way when that is optimised."""

    def long(n):
        total = 0
        for _ in range(400_000):
            total += random.getrandbits(3) + (OWN.gauss() > 1)
        return total

    found = outcome(lambda: pymr.map(long, range(4), workers=2))
    assert pymr.last_run().native
    assert found == outcome(lambda: pymr.serial.map(long, range(4)))


def test_an_interrupt_leaves_the_draws_of_the_finished_items():
    def endless(n):
        while random.random() < 2 and n == 5:
            pass

    def interrupt(*_):
        if random.getstate() == after_five:
            signal.setitimer(signal.ITIMER_PROF, 0)
            raise KeyboardInterrupt

    pymr.map(endless, range(5), **NATIVE)
    random.seed(0)
    pymr.serial.map(endless, range(5))
    after_five = random.getstate()
    random.seed(0)
    before = signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, 0.01, 0.01)
    try:
        with pytest.raises(KeyboardInterrupt):
            pymr.map(endless, range(9), **NATIVE)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)
    assert random.getstate() == after_five


def seeded_roll(n):
    random.seed(n)
    return random.random()


@pytest.mark.parametrize("engine", ["auto", "native"])
def test_imap_leaves_each_items_seeding_for_its_consumer(engine):
    def consume(how):
        results = itertools.islice(how.imap(seeded_roll, range(700), engine=engine), 200)
        return [(result, n > 150 and random.random()) for n, result in enumerate(results)]

    assert outcome(lambda: consume(pymr)) == outcome(lambda: consume(pymr.serial))


def either(a, b):
    return a if random.random() < 0.9 else b


def test_a_reducer_that_draws_takes_turns_with_the_items():
    def fold_draws(how):
        return how.reduce(either, (random.random() for _ in range(3000)))

    check("reduce", either, range(300), map=lambda n: n + random.random(), where=lambda n: n % 3)
    check("reduce", either, range(300), -1, where=lambda _: random.random() < 0.5)
    assert outcome(lambda: fold_draws(pymr.serial)) == outcome(lambda: fold_draws(pymr))
    assert pymr.last_run().items == 3000


def test_a_reducer_that_draws_waits_for_all_of_a_mappers_pairs():
    def rolls(n):
        return [(frozenset({n % 3}), random.random())] * 1000

    found = outcome(lambda: pymr.map_reduce(rolls, either, range(200)))
    assert found == outcome(lambda: pymr.serial.map_reduce(rolls, either, range(200)))


@pytest.mark.parametrize("fault", ["encoding", "closed", "sep"])
@pytest.mark.parametrize("on_error", ["raise", "return"])
def test_a_print_that_raises_ends_its_items_draws_and_stores(fault, on_error):
    def run(how, **options):
        out, file = np.zeros(99), io.TextIOWrapper(io.BytesIO(), encoding="ascii")
        text, sep = "é" if fault == "encoding" else "e", 1 if fault == "sep" else " "
        if fault == "closed":
            file.close()

        def f(n):
            first = random.random()
            if n == 33:
                print(text, n, sep=sep, file=file)
            out[n] = first + random.random()

        with contextlib.suppress(ValueError, TypeError):
            how.map(f, range(99), on_error=on_error, **options)
        return out.tolist()

    assert outcome(lambda: run(pymr, **NATIVE)) == outcome(lambda: run(pymr.serial))


def test_another_threads_draw_does_not_repeat_a_store(monkeypatch):
    counts, launch = np.zeros(40), Run._launch

    def count(n):
        for _ in range(20):
            counts[n] += random.random() < 2

    def launch_beside_a_draw(*args):
        random.random()
        return launch(*args)

    monkeypatch.setattr(Run, "_launch", launch_beside_a_draw)
    pymr.map(count, range(40), **NATIVE)
    assert counts.tolist() == [20] * 40
