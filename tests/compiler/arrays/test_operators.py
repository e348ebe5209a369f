import pytest

from tests.compiler.arrays.edges import check
from tests.compiler.arrays.support import check_exact, check_native

ARITHMETIC = "x + y | x - y | x * y | x / y | x // y | x % y | x < y | x == y | -x | abs(x)"


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ("array d", "array d"),
        ("scalar d", "python d"),
        ("python d", "array l"),
        ("small f", "scalar f"),
        ("array b", "python l"),
        ("scalar B", "scalar h"),
        ("array l", "array L"),
    ],
)
def test_only_what_warns_leaves_native_code(x, y):
    check(ARITHMETIC, x, y)


@pytest.mark.parametrize("form", ["scalar", "array"])
@pytest.mark.parametrize("code", "ilL")
def test_integers_wrap_in_arrays_and_warn_as_scalars(form, code):
    bits = "x << y | x >> y | x & ~y | x ** 3 | x ** y"
    check(f"x + y | x - y | x * y | x // y | x % y | {bits}", f"{form} {code}", f"scalar {code}")


@pytest.mark.parametrize("form", ["scalar", "small", "array"])
def test_an_error_inside_a_chain_is_not_lost(form):
    chains = "(x * y + x) * 0.5 - y | 1 / (x * y) | (x - y) * 0 > 1 | np.minimum(x + y, 1)"
    check(chains, f"{form} d", "scalar d")


@pytest.mark.parametrize("base", ["array d", "array f", "array l", "scalar d", "scalar l"])
def test_powers_take_this_numpys_short_cuts(base):
    # Some versions of NumPy have short cuts in the operator alone.
    special = [f"x ** y of {base}"]
    powers = "x ** 2 | x ** 2.0 | x ** 0.5 | x ** -1.0 | x ** 1.5 | x ** y | 2.0 ** x"
    check(powers, base, "python l", may_leave=special)


def test_a_power_of_a_bool_is_the_ufuncs():
    check("x ** y", "scalar ?", "scalar f")


@pytest.mark.parametrize(("x", "y"), [("array f", "array d"), ("small l", "scalar d")])
def test_in_place_operators_cast_only_within_a_kind(x, y):
    check("z = x.copy(); z += y; z | z = x.copy(); z *= y; z | z = x.copy(); z **= 2; z", x, y)


def test_an_in_place_operand_may_overlap():
    check(
        "z = x + np.arange(19); z[1:] += z[:-1]; z"
        " | z = x + np.arange(19); z -= z[::-1]; z"
        " | z = x + np.arange(19); w = z; z *= y; w",
        "array l",
        "scalar l",
    )


def test_lists_and_tuples_become_arrays():
    sequences = "x + [1, 2] | (0.5, 2) * x | [1, 2] + y | [1, 2] == x | np.exp([y, 1])"
    check(sequences, "small i", "scalar d")


def test_a_reflected_method_is_handed_a_python_number():
    module = """
    import numpy as np
    class Scaled:
        def __rmul__(self, factor): return type(factor) is float
    """
    check_exact("np.float64(n) * Scaled()", module)


def test_an_operand_is_computed_before_a_special_method_changes_what_it_reads():
    check_native(
        """
        a = V * n; (a + 1) + Meddler(a).count
        a = V * n; meddler = Meddler(a); (a + 1) * (meddler + 1), (a - 1) * (2 + meddler)
        a = V * n; meddler = Meddler(a); (a + 1) * (meddler == 1), (a / 2) * len(str(meddler))
        """,
        """
        class Meddler:
            def __init__(self, array):
                self.array = array
                self.count = self + 1

            def __add__(self, other):
                self.array[0] += 100
                return 2

            __radd__ = __eq__ = __add__

            def __str__(self):
                return str(self + 1)
        """,
    )


def test_a_large_temporary_gives_its_order_to_the_result():
    module = "B = np.random.default_rng(0).normal(size=(200, 200))\nS = B[:50, :50]\n"
    check_exact(
        """
        (B.T * n + B).sum(0), (B + B.T * n).sum(1), (B - B.T * n).sum(0)
        (np.sort(B.T * n) + B).sum(0)
        """,
        module,
    )
    check_native("(S.T * n + S).sum(0), (B * n + B.T).sum(0), (B.T * n + B.T).sum(0)", module)
