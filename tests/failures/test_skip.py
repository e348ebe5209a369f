"""`on_error="skip"`, against a loop with a `try` in it."""

import collections
import random
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pymr

ENGINES = ["auto", "native", "serial", "threads", "fork"]
pytestmark = pytest.mark.filterwarnings("ignore:pymr skipped")


def kept(f, xs):
    """Each item that does not fail, with its result."""
    pairs = []
    for x in xs:
        try:
            pairs.append((x, f(x)))
        except Exception:
            continue
    return pairs


def dirty_lines(seed, count, share):
    rng = random.Random(seed)
    bad = ["", "k1", "k2 x", "k3 1 2", None, 7, "k4 1.5"]
    good = lambda: f"k{rng.randrange(9)} {rng.choice([rng.randrange(99), 2**70])}"  # noqa: E731
    return [rng.choice(bad) if rng.random() < share else good() for _ in range(count)]


def amount(line):
    _, text = line.split()
    return int(text)


def is_odd(line):
    return amount(line) % 2


def pairs(line):
    yield "lines", 1
    key, text = line.split()
    yield key, int(text)


def share_of(x):
    return 100 // (x % 7)


@pytest.mark.parametrize("engine", [*ENGINES, None])
@pytest.mark.parametrize(("count", "share"), [(1, 1), (40, 0.5), (3000, 0.01), (600, 0.9)])
def test_every_operation_leaves_out_what_fails(engine, count, share):
    xs = dirty_lines(count, count, share)
    module, how = pymr if engine else pymr.serial, {"engine": engine or "auto", "on_error": "skip"}
    if engine == "native":
        xs = ["k 1", *(x if isinstance(x, str) else "" for x in xs)]
    expected = [value for _, value in kept(amount, xs)]
    assert module.map(amount, xs, **how) == expected
    assert module.starmap(amount, [(x,) for x in xs], **how) == expected
    assert list(module.imap(amount, iter(xs), **how)) == expected
    assert module.filter(is_odd, xs, **how) == [x for x, odd in kept(is_odd, xs) if odd]
    assert module.reduce(("sum", "count"), xs, map=amount, **how) == (sum(expected), len(expected))
    odd = [value for value in expected if value % 2]
    assert module.reduce(lambda a, b: a - b, xs, 0, map=amount, where=is_odd, **how) == -sum(odd)
    totals = collections.defaultdict(int)
    for _, found in kept(lambda x: list(pairs(x)), xs):
        for key, value in found:
            totals[key] += value
    assert list(module.map_reduce(pairs, "sum", xs, **how).items()) == list(totals.items())


@pytest.mark.parametrize("engine", ["native", "serial", "fork"])
def test_a_column_keeps_its_kind_and_its_labels(engine):
    xs, how = list(range(50)), {"engine": engine, "on_error": "skip"}
    survivors, results = map(list, zip(*kept(share_of, xs), strict=True))
    array = pymr.map(share_of, np.array(xs), **how)
    assert (array.dtype, array.tolist()) == (np.int64, results)
    series = pymr.map(share_of, pd.Series(xs, index=[-x for x in xs], name="n"), **how)
    pd.testing.assert_series_equal(series, pd.Series(results, [-x for x in survivors], name="n"))
    assert pymr.map(share_of, pl.Series(xs), **how).to_list() == results
    assert pymr.map(share_of, pa.array(xs), **how).to_pylist() == results
    large = pymr.filter(lambda x: share_of(x) > 30, np.array(xs), **how)
    assert large.tolist() == [x for x in survivors if share_of(x) > 30]


@pytest.mark.parametrize("engine", ENGINES)
def test_one_warning_gives_the_count_and_the_first_error(engine):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        pymr.map(share_of, range(3, 703), on_error="skip", engine=engine)
    (warning,) = caught
    assert str(warning.message).startswith(
        "pymr skipped 100 of 700 items. The first, at index 4, raised ZeroDivisionError: "
    )
    assert (warning.filename, pymr.last_run().failed) == (__file__, 100)


@pytest.mark.parametrize("engine", ["native", "serial", "fork"])
def test_the_warning_names_the_line_of_a_file(engine, tmp_path):
    (path := tmp_path / "log").write_text("a 1\n" * 99 + "a\n" + "a 1\n" * 50 + "b b\n")
    with pytest.warns(RuntimeWarning, match=r"skipped 2 of 151 items.*log:100"):
        totals = pymr.map_reduce(pairs, "sum", pymr.lines(path), on_error="skip", engine=engine)
    assert dict(totals) == {"lines": 149, "a": 149}


@pytest.mark.filterwarnings("error")
def test_there_is_no_warning_if_nothing_fails():
    assert pymr.map(share_of, [1, 2], on_error="skip") == [100, 50]


@pytest.mark.parametrize("engine", ["native", "serial", "fork"])
def test_a_pair_that_cannot_be_filed_costs_its_whole_item(engine):
    def mapper(x):
        yield "items", 1
        if x % 10 == 3:
            yield [x], 1

    found = pymr.map_reduce(mapper, "sum", range(100), on_error="skip", engine=engine)
    assert dict(found) == {"items": 90}


@pytest.mark.parametrize("engine", ["serial", "fork"])
@pytest.mark.parametrize("associative", [False, True])
def test_the_reducers_own_error_is_not_an_items(engine, associative):
    def refuse(a, b):
        raise LookupError

    how = {"on_error": "skip", "engine": engine, "associative": associative}
    with pytest.raises(LookupError):
        pymr.reduce(refuse, range(99), map=share_of, **how)
    with pytest.raises(LookupError):
        pymr.map_reduce(lambda x: [(0, x)] * 5000, refuse, range(9), **how)


def test_an_error_from_the_input_is_not_an_items():
    def items():
        yield 1
        raise OSError("the disk has gone")

    with pytest.raises(OSError, match="the disk has gone"):
        pymr.map(share_of, items(), on_error="skip")


@pytest.mark.parametrize("exit", [KeyboardInterrupt, SystemExit])
def test_an_exit_is_not_skipped(exit):
    def leave(_):
        raise exit

    with pytest.raises(exit):
        pymr.map(leave, range(3), on_error="skip", retries=2)


@pytest.mark.parametrize("engine", ["native", "serial", "fork"])
def test_a_skipped_item_moves_no_other_items_seed(engine):
    def draw(x):
        return random.random() * share_of(x)

    every = pymr.serial.map(draw, range(60), seed=5, on_error="return")
    found = pymr.map(draw, range(60), seed=5, on_error="skip", engine=engine)
    assert found == [each for each in every if isinstance(each, float)]


@pytest.mark.parametrize("engine", ["native", "serial"])
def test_any_and_all_pass_over_failures(engine):
    how = {"on_error": "skip", "engine": engine}
    assert pymr.reduce("all", range(99), map=share_of, **how) is True
    assert pymr.reduce("any", range(99), map=lambda x: share_of(x) > 100, **how) is False


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"on_error": "ignore"}, ValueError, 'on_error must be "raise" or "skip"'),
        ({"on_error": "return"}, ValueError, 'on_error must be "raise" or "skip"'),
        ({"retries": -1}, ValueError, "retries must be at least 0"),
        ({"retries": 1.5}, TypeError, "retries must be an integer"),
        ({"timeout": 0}, ValueError, "more than 0 seconds"),
        ({"timeout": float("nan")}, ValueError, "more than 0 seconds"),
        ({"timeout": "1"}, TypeError, "a number of seconds"),
        ({"timeout": 1, "engine": "threads"}, ValueError, "a thread cannot be stopped"),
    ],
)
@pytest.mark.parametrize("module", [pymr, pymr.serial])
def test_a_bad_option_is_refused(module, options, error, message):
    with pytest.raises(error, match=message):
        module.filter(bool, [1], **options)
