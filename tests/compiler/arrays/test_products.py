"""Products, norms and LAPACK have NumPy's bits, whatever the strides."""

import numpy as np
import pytest

import pymr
from tests.compiler.cases import check_exact, check_native

ARRAYS = """
import numpy as np
from numpy.linalg import det, inv, norm, solve

rng = np.random.default_rng(0)
M, N = rng.normal(size=(2, 40, 40))
V, W = rng.normal(size=(2, 120))
F, S = np.asfortranarray(N), M.astype(np.float32)
I = rng.integers(-100, 100, (40, 40), dtype=np.int8)
POINTS, TURN = rng.normal(size=(20, 3)), rng.normal(size=(3, 3))
ODD = np.array([0.0, -0.0, 1e200, -1e-200, np.inf, np.nan, 1.5, -2.5, 0.0, 1e-200])

def listed(x):
    return x.tolist() if isinstance(x, np.ndarray) else x
"""


@pytest.mark.parametrize("product", ["np.dot({}, {})", "({} @ {})"])
def test_products_follow_the_strides(product):
    pairs = [
        ("V[n:]", "W[n:]"),
        ("V[: 3 * n : 3]", "W[:n][::-1]"),
        ("M[n:, ::2]", "V[:40:2]"),
        ("V[39::-1]", "F[:, n:]"),
        ("F", "M[n]"),
        ("M[: n + 2]", "M[: n + 2].T"),
        ("M[::-2, n:]", "F[n:, :1]"),
        ("S[n:]", "S[n]"),
        ("I[n]", "I"),
        ("I.T", "M[n]"),
    ]
    check_native("\n".join(f"listed({product.format(*pair)})" for pair in pairs), ARRAYS)


def test_tiny_products_are_summed_in_the_order_of_blas():
    table = """
    POINTS[n] @ POINTS[n + 1], POINTS[n].dot(TURN).tolist(), (TURN @ POINTS[n]).tolist()
    (TURN @ POINTS[n:][:3]).tolist(), (TURN.T @ POINTS[n]).tolist(), norm(POINTS[n])
    (M[:4, :4].copy() @ np.array([V[n], V[9], W[n], 0.3])).tolist(), np.dot([V[n], 2], [W[n], 0.1])
    np.cross(POINTS[n], POINTS[9]).tolist()
    np.inner(M[n:], N[n]).tolist(), np.vdot(V[::-1], W), np.vdot(M, N)
    """
    check_native(table, ARRAYS)


def test_norms():
    table = """
    norm(V[n::2]), norm(M[n:, 1:]), norm(S[n]), norm(I[n]), norm([n, 2.5]), norm(M[n:], "fro")
    """
    check_native(table, ARRAYS)


def test_norms_along_an_axis_and_outer_products():
    table = """
    norm(V[n:], 1), norm(V[n:], 2), norm(V[n:], np.inf), np.outer(POINTS[n], V[:n]).tolist()
    norm(POINTS - POINTS[n], axis=1).tolist(), norm(M[n:], axis=0, keepdims=True).tolist()
    """
    check_native(table, ARRAYS)


def test_systems_of_equations():
    table = """
    solve(M, V[:40]).tolist(), solve(F[n:, n:], M[n:, :3]).tolist()
    inv(POINTS[n : n + 3]).tolist(), det(M[n:, n:]), det([[n, 2], [3, 4]])
    """
    check_native(table, ARRAYS)


@pytest.mark.filterwarnings("error")
def test_zeros_overflow_and_errors_are_numpys():
    table = """
    np.dot(ODD[n : n + 1], ODD[7:8]), ODD[n : n + 1] @ ODD[7:8]
    np.dot(ODD[n : n + 1, None], ODD[None, 4:8]).tolist()
    np.array([ODD[n], -0.0]) @ np.array([ODD[n + 2], 1.0])
    ODD[n : n + 2] @ ODD[n : n + 2]
    V[:3] @ V[:n]
    inv(np.array([[1.0, 2.0], [2.0, n]])).tolist()
    norm(F[n:])
    """
    check_exact(table, ARRAYS)


def test_a_product_that_blas_would_share_among_threads_is_left_to_numpy():
    matrix = np.random.default_rng(0).random((200, 200))

    def corner(n):
        return (matrix[:n] @ matrix)[0, 0]

    assert pymr.map(corner, [2, 3, 200], engine="native") == [corner(2), corner(3), corner(200)]
    assert pymr.last_run().native == 2


def test_filters_and_interpolation():
    table = """
    np.convolve(V, W[: 2 * n + 1]).tolist(), np.convolve(V[: n + 1], W[::9], "same").tolist()
    np.correlate(S[n], S[0, : 3 * n + 1], "same").tolist(), np.correlate(V[:4], W[: n + 1]).tolist()
    np.correlate(I[n, :6], I[0, : 2 * n + 1], mode="full").tolist(), np.convolve(V, [1, n]).tolist()
    np.interp(V[n], np.sort(W), V), np.interp(n, [1, 3, 3, 6], [2.5, 0, 7, 1], left=-1, right=9)
    np.interp(ODD, np.arange(n + 2), V[: n + 2]).tolist()
    """
    check_native(table, ARRAYS)
    check_exact("np.interp(V[n], W, V)\nnp.convolve(V[:n], W[:n]).tolist()", ARRAYS)
