import contextvars
import decimal
import os
import warnings

import numpy as np
import pytest

import pymr
from tests.engines.support import INHERITING, WARM, N, left_the_caller, on, slow, slow_pid
from tests.support import run_script, where_auto_forks

request_id = contextvars.ContextVar("request_id")


@on(INHERITING)
def test_decimal_precision_applies(how):
    def seventh(x):
        return slow(decimal.Decimal(x) / 7)

    with decimal.localcontext(prec=5):
        assert pymr.map(seventh, range(N), **how) == [decimal.Decimal(x) / 7 for x in range(N)]


@on(INHERITING)
def test_errstate_applies(how):
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        pymr.map(lambda x: slow(np.float64(1) / (x - 30)), range(N), **how)


@on(INHERITING)
def test_a_warnings_filter_applies_inside_the_function(how):
    def is_raised(x):
        try:
            warnings.warn(str(slow(x)), UserWarning)
        except UserWarning:
            return True
        return False

    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        assert pymr.map(is_raised, range(N), **how) == [True] * N


@on(INHERITING)
def test_context_variables_directory_and_environment_apply(how, tmp_path, monkeypatch):
    def look(_):
        return slow((request_id.get(), os.getcwd(), os.environ["PYMR_TEST_FLAG"]))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYMR_TEST_FLAG", "set")
    request_id.set(7)
    assert pymr.map(look, range(N), **how) == [look(0)] * N


@on(WARM)
def test_a_second_call_sees_a_changed_global_and_helper(how):
    namespace = {"slow": slow, "K": 1}
    exec("helper = lambda x: x\nf = lambda x: slow(helper(x) + K)", namespace)
    assert pymr.map(namespace["f"], range(N), **how) == [x + 1 for x in range(N)]
    exec("K = 2\nhelper = lambda x: -x", namespace)
    assert pymr.map(namespace["f"], range(N), **how) == [2 - x for x in range(N)]


@where_auto_forks
def test_mpmath_precision_applies():
    mpmath = pytest.importorskip("mpmath")
    with mpmath.workdps(50):
        roots, pids = zip(*pymr.map(lambda x: (mpmath.sqrt(x), slow_pid(x)), range(100), workers=2))
        assert list(roots) == [mpmath.sqrt(x) for x in range(100)]
    assert left_the_caller(pids)


def test_a_function_that_sets_mpmath_precision_gives_the_loops_result():
    mpmath = pytest.importorskip("mpmath")

    def digits(n):
        with mpmath.workdps(slow(20 + n)):
            return str(mpmath.sqrt(2))

    assert pymr.map(digits, range(N), workers=2) == [digits(n) for n in range(N)]


def test_a_function_that_uses_polars_gives_the_loops_result():
    pytest.importorskip("polars")
    source = """
        import time, polars as pl, pymr
        frame = pl.DataFrame({"x": range(50_000)})
        def f(k):
            time.sleep(0.005)
            return frame.group_by(pl.col("x") % k).agg(pl.len()).sort("x")["len"].to_list()
        print(pymr.map(f, range(1, 40), workers=2) == [f(k) for k in range(1, 40)])
    """
    assert run_script(source) == "True"


def test_a_function_that_uses_scikit_learn_gives_the_loops_result():
    source = """
        import time, numpy as np, pymr
        from sklearn.cluster import KMeans
        points = np.random.default_rng(0).normal(size=(2000, 4))
        def f(seed):
            time.sleep(0.02)
            return KMeans(3, n_init=1, max_iter=5, random_state=seed).fit_predict(points).tolist()
        expected = [f(seed) for seed in range(12)]
        print(pymr.map(f, range(12), workers=2) == expected)
    """
    assert run_script(source) == "True"
