from tests.compiler.arrays.support import check_exact, check_native

WINDOWS = "from numpy.lib.stride_tricks import sliding_window_view as windows\n"


def test_values_are_described_as_numpy_describes_them():
    check_native("""
        np.size(V[n:]), np.size(M, -1), np.shape(n), np.shape([V, V]), np.ndim(C), np.real(n)
        np.isscalar(V[n]), np.isscalar(V), V.real is V, np.iinfo(C.dtype).min + n
        np.finfo(np.float32).eps * n, np.finfo(float).max, np.iinfo(np.uint64).max
        [np.abs(complex(k / 7, n / 3)) for k in range(50)]
    """)


def test_diagonals_and_triangles():
    check_native("""
        np.diag(P[n], n - 3), np.diag(M).sum(), F.diagonal(n - 5) * 2, np.triu(F, n - 2), np.tril(M)
        np.triu_indices(n, 1), np.tril_indices(3, -1, n)

        a, b = M * n, np.zeros((4, 3), int)
        np.fill_diagonal(a, np.inf)
        np.fill_diagonal(b, P[n])
        return a, b
    """)


def test_axes_are_dropped_added_and_cut():
    check_native("""
        M[:n].squeeze(), np.squeeze(P[n, None], 0), np.atleast_1d(n), np.atleast_2d(V[:n])
        np.insert(C[0, 0], n - 4, 2.5), np.split(V, [n, 9]), np.array_split(M, n + 1, axis=-1)
    """)


def test_elements_are_located():
    check_native("""
        np.argwhere(M > n), np.unravel_index(n * 7, C.shape), np.isin(C, [1, n])
        np.digitize(V[:9], [n, -1, -2], right=True), np.isin(C, C[1:] * n, invert=True)

        counts, table = np.zeros(3, np.int32), np.zeros((2, 3), np.float32)
        np.add.at(counts, C[0, 0] * n % 3, 1)
        np.add.at(table, ([0, 1, 0], [n % 3, 1, 0]), P[n] / 7)
        return counts, table
    """)


def test_loops_go_over_elements_in_c_order():
    check_native("""
        sum(F[:n].flat), C.T.flat[-n], list(np.ndindex(2, n)), list(np.ndenumerate(F[:n]))
        np.fromiter((k / 2 for k in range(n)), int), np.fromiter(V, "float32", count=n), len(M.flat)
    """)


def test_formulas_round_as_numpys_do():
    check_native("""
        np.polyval([1, 2, n], V), np.polyval(P[1], n), np.logspace(0, n, 20)
        np.gradient(F * n, 0.3, 2), np.gradient(C[0, 0], V[n : n + 5] ** 3)
        np.cov(F[:, n % 3 :], rowvar=False), np.corrcoef(V[n : n + 20] ** 2, V[:20])
    """)


def test_creation_takes_the_usual_keywords():
    check_native("""
        np.array(F, order="C"), np.array(V, copy=False) is V, np.asarray(V, copy=True) is V
        np.arange(start=1, stop=n), np.arange(stop=n), np.linspace(-n, 3, 9, dtype=int)
        np.zeros(shape=n, order="C"), np.ones_like(M, shape=(n, 2)), F.ravel(order="C")
    """)


def test_read_only_views_are_read():
    table = """
        windows(V, n + 5).mean(axis=1), windows(M, (2, 3))[1, n % 4].sum()
        kept = list(windows(V * n, 30)) + list(windows(V, 38)); [(w * 2).sum() for w in kept]
        np.frombuffer(bytes([n, 200]), np.int8) + 1, (np.frombuffer(b"ACGT", np.uint8) > n).sum()
    """
    check_native(table, WINDOWS)


def test_read_only_views_are_never_changed():
    table = """
        np.diag(M * n), [windows(V, n + 1)]
        a = M * n; np.diag(a)[0] = 1; a
        a = V * n; windows(a, 3)[n].T[1:] += 1; a
        a = np.frombuffer(b"ab", np.uint8); a.fill(n); a.sum()
        a = [np.diag(M * n)]; a[0][0] = 1; n
        a = np.diag(M * n) if n % 2 else V * n; a[0] = 1; a.sum()
    """
    check_exact(table, WINDOWS)


def test_arrays_as_sets():
    check_native("""
        np.union1d(V[:n], C[0]), np.intersect1d(C * n, [2, 4, 9]), np.setdiff1d(M, np.arange(n))
    """)


def test_axes_are_moved_and_turned():
    check_native("np.moveaxis(C * n, 0, -1), np.moveaxis(C, 2, 1), np.rot90(M, n), np.rot90(C, -n)")


def test_elements_are_chosen_by_conditions_and_by_lines_of_indices():
    check_native("""
        np.select([V < 0, V < n], [V * 2, 1]), np.select([M > n], [M[0].astype("f4")], np.nan)
        M[np.ix_([3, 1], [n % 7, 2])], M[np.ix_(M[:, 0] > 1, range(1 + n % 7))]
        np.take_along_axis(M, np.argsort(M * n), -1), np.take_along_axis(P, C[0, :2, :3] % 9, 0)
    """)
    check_exact("np.select([C < 9], [C.astype('i1')], 50 * n), np.select([F > n], [F]).strides")


def test_differences_with_ends_added():
    check_native("""
        np.diff(V * n, prepend=0), np.diff(V > n, append=False), np.diff(C[0, 0], 2, 0, 0.5, [n])
    """)


def test_a_power_of_a_matrix_multiplies_in_numpys_order():
    check_native("[np.linalg.matrix_power(M[:, :5] / 7, k) for k in (n + 1, 3 * n + 2)]")
    check_exact("np.linalg.matrix_power(M[:, :5], n - 3)")
