from tests.compiler.arrays.support import check_exact, check_native


def test_pieces_are_joined_in_their_common_type():
    check_native("""
        np.concatenate([V[:n], [0.5], C[0, 0]]), np.concatenate((P[n], P[0])), np.hstack([n, P[1]])
        np.concatenate([M, M[:, :n]], axis=1), np.vstack([M, M[0]]), np.stack([P[n], P[1]], axis=1)
        np.column_stack((V[:20], V[n : n + 20])), np.append(V[:n], n), np.append(M, M[:1], axis=0)
        np.concatenate([V[:k] for k in range(n + 1)]), np.stack([M[k % 5] for k in range(n + 1)])

        grown = np.array([])
        for k in range(3 * n):
            grown = np.append(grown, k)
        return grown
    """)


def test_elements_are_rearranged_as_numpy_does():
    check_native("""
        np.roll(V, n - 3), np.roll(P[n], 1), np.roll(M, -n, axis=0), np.roll(M, (1, n), (0, 1))
        np.repeat(V[:3], n), np.tile(V[:3], n + 2), np.tile(P[0], (n + 2, 1)), np.delete(V, -n)
        np.pad(M, n), np.pad(V, (1, n), "edge"), np.pad(M, 2, mode="wrap"), np.pad(V, n, "reflect")
        np.meshgrid(V[:n], C[0, 0]), np.meshgrid(P[0], P[n], indexing="ij")
    """)


def test_pieces_that_do_not_fit_raise_as_in_the_loop():
    check_exact("""
        np.concatenate([M, M[:, :n]]), np.concatenate([F, F])
        np.stack([V[:k] for k in range(n)])
        np.pad(V[:3], n, "wrap"), np.roll(V[:n], 1), np.tile(V[:2], n), np.repeat(V, n - 2)
    """)
