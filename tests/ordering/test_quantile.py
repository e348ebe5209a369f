import functools
import pickle
import tracemalloc
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import pymr
from pymr._ordering import selection
from pymr._ordering.sketch import Sketch
from tests.support import numpys_quantile

HOWS = [{"workers": 1}, {"workers": 2, "chunksize": 1}, {"workers": 5, "chunksize": 777}]
QS = [0.5, 0, 1, 1.0, 0.999, np.float64(0.3), [0.9, 0.0, 0.25], np.linspace(0, 1, 41), []]
both_forms = pytest.mark.parametrize("form", [pymr, pymr.serial], ids=["parallel", "serial"])


def shapes(dtype, n):
    rng = np.random.default_rng(n)
    xs = rng.normal(0, 20, n).clip(-60, 60)
    xs = (xs if np.dtype(dtype).kind in "if" else np.abs(xs).astype(int)).astype(dtype)
    yield from (xs, np.sort(xs), xs.repeat(2)[::-2], xs[:1].repeat(n), np.resize(xs[:3], n))


@pytest.mark.parametrize("dtype", "i1 u2 i4 i8 u8 f2 f4 f8 >f8 >u8 M8[s] >m8[ms]".split())
def test_the_result_is_numpys_to_the_bit(dtype):
    for n in (1, 10, 40_001):
        for number, xs in enumerate(shapes(dtype, n)):
            for q in QS:
                expected = numpys_quantile(xs.astype(xs.dtype.newbyteorder("=")), q)
                result = pymr.quantile(xs, q, **HOWS[number % 3])
                assert type(result) is type(expected)
                np.testing.assert_array_equal(result, expected)
            np.testing.assert_array_equal(pymr.serial.quantile(xs, 0.3), np.quantile(xs, 0.3))


@pytest.mark.parametrize("tolerance", [None, 0.1])
@pytest.mark.parametrize("n", [5, 300_000])
@pytest.mark.parametrize("dtype, missing", [("f8", np.nan), ("f4", -np.nan), ("M8[s]", "NaT")])
def test_one_missing_value_makes_every_quantile_missing(dtype, missing, n, tolerance):
    xs = np.arange(n).astype(dtype)
    xs[3] = missing
    assert np.isnan(pymr.quantile(xs, [0, 0.5], tolerance=tolerance)).all()


def test_a_misleading_sample_does_not_change_the_answer(monkeypatch):
    xs = np.random.default_rng(0).permutation(50_000)
    for span in [(10, 20, 100), (0, 49_000, 100)]:
        monkeypatch.setattr(selection, "_spans_around", lambda *_: [span])
        assert pymr.quantile(xs, 0.5) == 24_999.5


@both_forms
def test_integers_neither_wrap_nor_round_early(form):
    assert form.quantile(np.array([-100, 100], np.int8), 0.5) == 0
    assert form.quantile(np.array([-(2**63), 2**63 - 1]), 0.5) == -0.5
    assert form.quantile([-(2**70), 2**70 + 2], 0.5) == 1
    assert form.quantile(np.arange(40_000, dtype=np.uint64) + 2**63, 1) == 2**63 + 39_999


@both_forms
def test_any_container_of_real_numbers_will_do(form):
    for xs in (range(1, 5), {1, 2, 3, 4}, iter([4, 2.0, 3, True]), pd.Series([1, 2, 3, 4])):
        assert form.quantile(xs, 0.5) == 2.5
    assert form.quantile([Fraction(1, 2), Decimal("1.5")], [0.5]) == [1.0]
    assert form.quantile(np.arange(6).reshape(2, 3), 0.5) == 2.5


@both_forms
@pytest.mark.parametrize("tolerance", [None, 0.01])
@pytest.mark.parametrize(
    "xs, q, error, message",
    [
        ([], 0.5, ValueError, "empty"),
        ([1], [0.5, 50], ValueError, r"\[0, 1\], not 50.0 at index 1"),
        ([1], float("nan"), ValueError, "not nan"),
        ([1], "half", TypeError, "q must be"),
        ([1, 2, None], 0.5, TypeError, "index 2 is of type NoneType"),
        (np.array([1j]), 0.5, TypeError, "complex"),
    ],
)
def test_bad_input_is_named(form, tolerance, xs, q, error, message):
    with pytest.raises(error, match=message):
        form.quantile(xs, q, tolerance=tolerance)


def test_a_failing_stream_raises_its_error():
    with pytest.raises(ZeroDivisionError):
        pymr.quantile((1 / x for x in range(-500, 1)), 0.5, tolerance=0.1)


@pytest.mark.parametrize("tolerance", [0.2, 0.01])
@pytest.mark.parametrize("pieces", [1, 7, 400])
def test_merged_sketches_stay_small_and_within_the_tolerance(tolerance, pieces):
    n, qs = 200_001, np.linspace(0, 1, 101)
    for xs in (np.arange(n), np.random.default_rng(1).permutation(n)):
        sketches = [Sketch.of(piece, tolerance) for piece in np.array_split(xs, pieces)]
        data = pickle.dumps(functools.reduce(Sketch.merge, sketches))
        found = pickle.loads(data).quantile(qs)
        assert np.abs(found / (n - 1) - qs).max() <= tolerance
        assert (found[0], found[-1]) == (0, n - 1)
        assert len(data) < xs.nbytes / 5


def test_a_tolerance_gives_one_answer_for_any_workers_and_container():
    xs = np.random.default_rng(2).random(600_000)
    answers = {float(pymr.quantile(xs, 0.3, tolerance=0.01, **how)) for how in HOWS}
    assert answers == {pymr.quantile(iter(xs.tolist()), 0.3, tolerance=0.01)}
    assert abs(np.mean(xs < answers.pop()) - 0.3) <= 0.01


def test_a_large_input_is_not_copied():
    xs, n = np.arange(4_000_000.0), 4_000_000
    tracemalloc.start()
    medians = [pymr.quantile(xs, 0.5), pymr.quantile(range(n), 0.5, tolerance=0.01)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert medians == pytest.approx([n / 2] * 2, rel=0.02)
    assert peak < xs.nbytes / 3
