import numpy as np
import pytest

import pymr
from tests.compiler.arrays.edges import check
from tests.compiler.cases import check_exact, check_native
from tests.compiler.oracle import check_against_interpreter

DATA = """
import numpy as np
A = np.random.default_rng(0).random(600) * 3
M = A.reshape(20, 30)
def bits(a): return [x for x in a.ravel()]
"""


@pytest.mark.parametrize("x", ["python d", "scalar f", "small d", "array d"])
def test_numpys_own_loops_give_its_bits_and_warnings(x):
    check("np.exp(x) | np.log(x) | np.tanh(x) | np.arctan2(x, y) | np.frexp(x)[1]", x, "python ?")


@pytest.mark.parametrize("x", ["array d", "scalar d"])
def test_exact_ufuncs_keep_the_signs_of_zeros(x):
    check(
        "np.sqrt(x) | np.rint(x) | np.sign(x) | np.maximum(x, y) | np.minimum(x, y) | np.isinf(x)"
        " | np.logical_xor(x, y) | np.fmax(x, y)",
        x,
        "scalar d",
        # Where two zeros meet, some loops choose by position.
        may_leave=["-0.0", "np.fmax"],
    )


def test_a_loop_sees_the_strides_that_numpy_would_give_it():
    check_native(
        """
        bits(np.exp(A[n::-1])), bits(np.exp(A[::-3] + n)), bits(np.log(A[n::2]))
        bits(np.exp(M[:, n:])), bits(np.exp(M.T)), bits(np.exp(M[::-1]))
        bits(np.power(M, M[n])), bits(np.hypot(M[:, n, None], M[0]))
        bits(np.subtract.outer(M[n], A[:5])), bits(np.power.outer(M[:2], [n, 0.5]))
        z = A + n; np.exp(z, out=z); np.log(A[:300], out=z[::2]); bits(z)
        z = np.ones(600); np.divide(n, A // 1, out=z, where=A >= 1); bits(z)
        """,
        DATA,
    )


def test_layouts_that_depend_on_numpys_buffering_are_exact():
    check_exact(
        """
        bits(np.exp(M[::-1, ::-1])), n
        bits(np.power(M, np.full((20, 30), 0.5)[:, :1])), n
        z = A + n; np.exp(z[1:], out=z[:-1]); bits(z)
        z = A + n; np.exp(A, out=z[::-1]); bits(z)
        z = M + n; np.exp(z[:, 0], out=z[:, 1]); bits(z)
        """,
        DATA,
    )


@pytest.mark.parametrize("form", ["scalar", "lockstep"])
def test_a_comparison_with_exp_or_log_is_exact_at_the_threshold(form, monkeypatch):
    monkeypatch.setenv("PYMR_FORM", form)
    source = """import numpy as np
def f(u, x): return u < np.exp(x), np.exp(x + 0.0) <= u, np.log(u) < x, x >= np.log(u * 1.0)"""
    xs = np.random.default_rng(0).uniform(-30, 30, 60).tolist()
    factors = (0.9, 0.995, 1 - 2**-52, 1, 1 + 2**-52, 1.005, 1.1)
    rows = [(float(np.exp(x)) * factor, x) for x in xs for factor in factors]
    rows += [(u, x) for u in (5e-324, 1.0, np.inf, np.nan) for x in (-np.inf, -745.0, np.nan)]
    assert check_against_interpreter(source, rows) == len(rows)


def test_scipys_special_functions_compile_unless_they_would_report():
    special = pytest.importorskip("scipy.special")

    def f(x):
        return special.erf(x), special.gammaln(x), special.expit(np.array([x, 1.0]))[0]

    xs = [-1.0, 0.0, 0.3, 40.0]
    assert pymr.map(f, xs, engine="native") == [f(x) for x in xs]
    assert pymr.last_run().native == len(xs)
    with special.errstate(singular="raise"), pytest.raises(special.SpecialFunctionError):
        pymr.map(f, xs)


@pytest.mark.parametrize("form", ["scalar", "array"])
@pytest.mark.parametrize("ignored", ["all", "divide", "invalid"])
def test_an_errstate_block_ignores_only_what_it_names(form, ignored):
    block = f"with np.errstate({ignored}='ignore'):\n    z = "
    check(f"{block}x / y; z | {block}np.log(x); z | {block}x; z * y", f"{form} d", "scalar d")


def test_an_exception_leaves_an_errstate_block():
    def f(n):
        try:
            with np.errstate(divide="ignore"):
                return np.float64(1) / (n - 1) + 1 // n
        except ZeroDivisionError:
            return np.float64(1) / n

    assert pymr.map(f, [1, 2], engine="native") == [np.inf, 1]
    assert pymr.last_run().native == 2
    with pytest.warns(RuntimeWarning, match="divide by zero"):
        pymr.map(f, [0], engine="native")


def test_a_kernel_follows_the_callers_errstate():
    def f(x):
        return (np.full(40, x) * 1e300)[0]

    with np.errstate(over="ignore"):
        assert pymr.map(f, [1e300], engine="native") == [np.inf]
        assert pymr.last_run().native == 1
    with np.errstate(over="raise"), pytest.raises(FloatingPointError):
        pymr.map(f, [1e300], engine="native")


def test_the_form_for_finite_floats_leaves_the_others_to_the_scalar_one(monkeypatch):
    monkeypatch.setenv("PYMR_FORM", "finite")
    check("1 / (x * y) + x | z = x.copy(); z -= y; z", "array d", "scalar d")


@pytest.mark.parametrize("x", ["array f", "scalar d"])
def test_underflow_is_reported_where_it_is_watched(x):
    extremes = ["e-324", "e-45", "e+308", "e+38"]
    with np.errstate(all="raise"):
        check("x * y | x / y - y | x ** 3 | np.exp(-x) | np.float32(x)", x, x, may_leave=extremes)
