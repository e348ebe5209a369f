from tests.compiler.arrays.support import check_exact, check_native


def test_slices_and_other_views_show_the_right_elements():
    check_native("""
        V[n : n + 5][::-1], V[-n::3], V[30 : n : -(n + 1)], M[:, n % 7], C[..., 1]
        C[1, None, :, n:]
        M.T[1:3], F[n % 5, 2], C.transpose(2, 0, 1)[1], np.flip(M, 1), C.reshape(-1, 6)[n]
        M.ravel(), F.ravel(), F.flatten(), V[::2].reshape(4, 5), np.expand_dims(V, 0).shape
        x, y, z = P[n]; x, z, len(P), P.size, P.ndim, P.nbytes, [row[0] for row in M], 3.0 in P[1]
    """)


def test_masks_and_positions_select_as_numpy_does():
    check_native("""
        V[[1, 2, -n]], M[:, np.array([1, 0])], M[[0, 1], [n % 7, 3]], C[1, :, [0, n % 5]]
        V[np.array([[1, n], [2, 3]])], M[np.array(M[:, n % 7], bool)], M[np.array(M, bool)]
        np.nonzero(C[0]), np.flatnonzero(C[:, n % 4]), V.take([n, 0])
    """)


def test_assignments_are_right_where_views_overlap():
    check_native("""
        a = np.arange(30); a[n:] = a[: 30 - n]; a
        a = np.arange(30.0); a[:] = a[::-1]; a[:3] = a[1:4]; a
        a = np.arange(25).reshape(5, 5); a[...] = a.T; a[n % 5] = a[::-1, 0]; a
        a = np.array([(k * 7 + n) % 20 for k in range(20)]); a[a.copy()] = a[::-1] * 1; a
        a = np.ones((n + 2, 3), np.int8); a[0] = [1, 2, 3]; a[[1], 1] = 7.9; a
        a = np.ones((n + 2, 3), np.int8); a[:, [2, 2]] = (4, 5); a
        a = M.copy(); a[np.array(C[0, 0], bool)] = n; a[np.array(F, bool)] = 2; a[1].fill(3); a
    """)


def test_an_assignment_reads_what_it_has_just_stored_where_numpy_does():
    check_exact("""
        a = np.arange(137) + n; a[::2] = a[:69]; a
        a = np.arange(7) + n; a[::2] = a[:4]; a
        a = np.arange(36).reshape(6, 6); a[n % 6] = a[:, 1]; a[:, 4] = a[n % 6]; a
        a = np.arange(30) + n; a[np.arange(30) > 4] = a[:25]; a
        a = np.arange(30) + n; a[np.arange(5, 30)] = a[:25]; a
        a = np.arange(30) % 3 > 0; a[a[::-1]] = False; a
        a = (np.arange(30) + n) % 30; a[a] = 3; a[a] = a[::-1]; a
    """)


def test_a_small_array_is_one_object_under_all_its_names():
    check_native("""
        a = np.zeros(3); b = a; b[1] = n; a
        a = np.arange(1, 5); b = a[1:3]; c = a.reshape(2, 2); b[0] = n; c[1, 1] = 9; a.tolist()
        a = np.ones(2); b = np.zeros(2); c = a if n % 2 else b; c[0] = 5; a[0], b[0]
        a = np.ones(2); kept = [a]; kept[0][1] = n; a[1]
        a = np.ones(2); b = a.copy(); b[0] = n; a[0], b[0]
    """)


def test_a_view_keeps_its_memory_through_collections():
    check_native("""
        view = np.arange(n, n + 3000)[2000:]
        for k in range(400):
            other = np.full(3000, k)
        return view[5], other[0]
    """)


def test_a_bad_index_raises_as_in_the_loop():
    check_exact("""
        V[n * 9], np.array([1, 2, 3])[n - 4]
        V[[n * 9]]
        V[:: n - 2]
        V[np.ones(n * 10, bool)]
        a = np.zeros(20); a[:5] = V[:n]; a
        a = np.zeros(3, np.uint8); a[0] = 200 - 40 * n; a[1] = np.float64(60 * n); a
        V[:6].reshape(n, -1), M[True], bool(V[:n])
    """)


def test_a_loop_that_only_keeps_an_array_alive_may_skip_trips(monkeypatch):
    monkeypatch.setenv("PYMR_FORM", "skipping")
    check_native("a = np.cumprod(V); unused = np.array_equal(D, a); n", "D = np.ones((40, 3))")


def test_an_empty_array_is_contiguous_whatever_its_strides():
    check_exact("a = M[:n, ::2]; np.ascontiguousarray(a) is a")
    check_native("a = M[: n // 9, ::2]; np.asarray(a, order='C').shape")
