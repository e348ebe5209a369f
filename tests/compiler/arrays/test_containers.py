"""Arrays that an item makes, and keeps in its own objects."""

from tests.compiler.cases import check_exact, check_native

MODULE = """
import heapq
import numpy as np

TABLE = np.arange(30.0)

class Lattice:
    def __init__(self, size):
        self.spins = np.ones((size, size), np.int8)
        self.edge = self.spins[0]

    def flip(self, i, j):
        self.spins[i, j] = -self.spins[i, j]

@dataclasses.dataclass
class Pair:
    first: np.ndarray
    second: int

def halves(a, depth):
    if not depth:
        return [a]
    np.zeros(100_000)
    return halves(a[: len(a) // 2], depth - 1) + halves(a[len(a) // 2 :].copy(), depth - 1)

def states(n):
    y = np.zeros(20)
    for step in range(n):
        y[step] = step
        yield y.copy()
"""


def test_arrays_in_containers_outlive_collections():
    check_native(
        """
        lattice = Lattice(n + 2)
        for k in range(30):
            lattice.flip(0, k % (n + 2))
            np.zeros(50_000)
        return lattice, lattice.edge.tolist()

        recent, named = collections.deque(maxlen=3), {}
        for k in range(40):
            recent.append(np.full(20_000 + n, k)[-2:])
            named[k % 3] = (k, np.full(30, k))
        return [each.tolist() for each in recent], named

        y, history = np.array([1.0, n]), []
        for _ in range(n):
            history.append(y)
            y = np.array([y[1], y[0] + 1])
        for each in history:
            each[0] += 1
        return history, y

        halves(np.arange(20 + n), 3)
        list(states(n))
        """,
        MODULE,
    )


def test_copies_and_identity():
    check_native(
        """
        a = np.arange(20 + n)
        b, c = copy.copy(a), copy.deepcopy({"a": [a], "t": TABLE})
        a[0] = 5
        return a, b, c, c["t"] is TABLE

        lattice = Lattice(n + 1)
        twin, clone = copy.copy(lattice), copy.deepcopy(lattice)
        lattice.flip(0, 0)
        return twin.spins.tolist(), clone

        a, b = np.zeros(3), np.zeros(3)
        c = a if n % 2 else b
        return c is a, c is not b, a[:] is a, a is TABLE, [TABLE][0] is TABLE, a[1:] is a[2:]

        scored = [(k * 5 % 11, np.full(20, k)) for k in range(n)]
        heapq.heapify(scored)
        return sorted(scored)
        """,
        MODULE,
    )


def test_what_would_hash_compare_or_show_an_array():
    check_exact(
        """
        a = np.full(1 + n % 2, np.nan); a in [a], [a] == [a], [a].index(a), Pair(a, 1) == Pair(a, 1)
        a = np.ones(1 + n % 2); a in [a.copy()]
        a = np.ones(1 + n % 2); Pair(a, 1) == Pair(a.copy(), 1)
        a = np.ones(1 + n % 2); v = a[:]; v in [v], v is v, a[:] is a[:]
        a = np.ones(20); v = a[1:]; copy.deepcopy([a, a, v, v])
        sorted([np.full(1 + n % 2, -k) for k in range(3)])
        sorted([(1, np.full(1 + n % 2, -k)) for k in range(3)])
        max([np.ones(1), np.full(1, n)])
        {np.ones(n): 1}
        {(1, np.ones(n))}
        np.ones(n) in {1: 2}
        hash(np.ones(n))
        f"{np.ones(n)} {[np.arange(n)]} {Pair(np.ones(n), 1)}"
        import json; json.dumps([np.ones(n)])
        """,
        MODULE,
    )
