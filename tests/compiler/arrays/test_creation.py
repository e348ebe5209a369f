from tests.compiler.arrays.support import check_exact, check_native


def test_constant_arrays_have_numpys_dtypes_and_shapes():
    check_native("""
        np.zeros(n + 20), np.ones((2, n), dtype=np.int8), np.full(3, n), np.full((n, 2), 0.5, "f4")
        np.zeros_like(M), np.ones_like(F, dtype=bool), np.full_like(C, n), np.empty((n, 3)).shape
        np.eye(3), np.eye(n, 4, 1, dtype=int), np.identity(n)
    """)


def test_evenly_spaced_arrays_have_numpys_bits():
    check_native("""
        np.arange(n), np.arange(9, n, -2), np.arange(0.5, n, 0.3), np.arange(n, dtype=float)
        np.linspace(0, n + 0.1, 30), np.linspace(n, -3, n + 2, endpoint=False), np.linspace(n, n, 3)
    """)


def test_sequences_become_arrays_of_their_common_type():
    check_native("""
        np.array([n, 2.5, 3]), np.array([[n, 2], [3, 4]]), np.array([n > 2, True]), np.array([])
        np.array([k * 0.5 if k % 3 else k for k in range(n + 1)])
        np.array([[k, n] for k in range(n + 1)]), np.array([(k, 0.5) for k in range(n + 1)], "f4")
        np.array([V[:20], V[n : n + 20]]), np.array([P[k] for k in range(n + 1)])
        np.array([np.float32(n), 2]), np.asarray(range(n + 1)), np.array([1, *range(n)])
        np.array(F), F.copy(), np.asarray(V, dtype=np.int16), np.ascontiguousarray(M.T)
        C[n % 3].tolist(), V[:n].tolist()
        np.mean([P[k] for k in range(n + 1)], axis=0)
    """)


def test_what_numpy_refuses_is_refused():
    check_exact("""
        np.zeros(n - 3)
        np.array([[1, 2], [3] * n])
        np.array([100 * n], dtype=np.int8)
        np.array([k for k in range(n)])
        np.arange(1, 5, n - 2), np.linspace(0, 1, n)
        np.array([2**63 + n]), np.full(2, -n, dtype=np.uint8)
    """)


def test_a_copy_of_repeated_rows_is_laid_out_as_numpy_lays_it_out():
    check_exact(
        """
        (ROWS * 2).sum()
        np.array(ROWS).sum()
        np.sort(ROWS, axis=0).sum()
        ROWS.astype(np.float32).sum()
        """,
        "ROWS = np.broadcast_to(np.sin(V), (23, 40))",
    )
