"""Lists, tuples, named tuples, ranges and deques."""

from tests.compiler.cases import check_exact, check_native


def test_lists():
    check_native("""
        xs = numbers(n); xs[1:-1], xs[::-1], xs[::2], xs[n:1:-2], xs + [0.5], xs * 2, 2 * xs
        xs = numbers(n); xs[1:3] = xs; xs.insert(-2, 9); xs.extend(xs); del xs[::3]; xs
        xs = numbers(n + 2); xs[::2] = range(len(xs[::2])); xs.pop(1), xs.pop(0), xs
        xs = numbers(n + 1); xs.remove(0); xs.reverse(); xs *= 2; xs, xs.copy(), xs.count(4)
        xs = numbers(n) + [0, 4]; xs.index(4), xs.index(0, -2), xs.index(0, 0, 9), 5 in xs
        xs = numbers(n); xs < [0, 5], xs == [0], xs != xs[:], [xs] >= [[0, 6]]
        rows = [[0] * 2] * 2; rows[0][1] = n; rows, rows[0] is rows[1], copy.copy(rows)
        first, *middle, last = numbers(n + 2); first, middle, last, [*middle, *range(n)]
        xs = [n, None, 1.5, "a", (n, 2)]; xs[n % 5]
    """)


def test_tuples_and_ranges():
    check_native("""
        t = tuple(numbers(n)); t + (1,), t[1:], t * 2, t < (0, 5), len(t), 0 in t, (*t, n)
        t = tuple(numbers(n)); t == tuple(numbers(3)), t != (0,), t <= t[:2], [t].count(t[:])
        t = n, 2, 3.5; t[n % 3], t[::-1], t.index(2), t.count(n), tuple(x + 1 for x in t)
        tuple(k * k for k in range(n)), any(k > 4 for k in range(n)), all(k for k in numbers(n))
        p = Point(n); p.norm(), p._replace(y=2), p._asdict(), Point._make([1, n]), p == (n, 0)
        source, target, weight = Edge(n, target=2); Edge._fields, source + target + weight
        r = range(n, 20, 3); r[1], list(r[1:]), len(r), 8 in r, list(reversed(r)), r.step
    """)


def test_deques():
    check_native("""
        d = deque(numbers(n), 4); d.append(1); d.appendleft(2); d.rotate(n); d, d.maxlen
        d = deque([1, 2]); d.extendleft(range(n)); d += d; d.pop(), d.popleft(), d[0], d[-1], d
        d = deque(range(n + 2)); d.remove(1); d.insert(1, 7); d[0] = 5; del d[-1]; d.copy()
        d = deque(range(n)); d.reverse(); list(reversed(d)), 3 in d, d == deque([0]), bool(d)
    """)


def test_misuse_raises_as_in_python():
    check_exact(
        """
        [1, n].index(1, None)
        [1, n].index(1, 0, None)
        d = deque(range(n)); [d.append(k) for k in d]
        tuple.__new__(len, (n,))

        try:
            return ARRAY[n / 2]
        except TypeError:
            return -1

        try:
            return len(ARRAY[None])
        except TypeError:
            return -1
    """,
        "ARRAY = np.arange(9)",
    )


def test_built_ins_call_the_users_methods_only_where_python_does():
    check_exact(
        """
        7 in Odd(n, 1), Odd(n, 1).count(7)
        d = {}; d |= Eager(); d
        {n: 1}.keys() | Eager()
        xs = [n]; xs += Eager(); xs
        eager = Eager(); [].extend(eager); tuple(eager); eager.calls
        eager = Eager(); tuple([eager, 1]) == tuple([n]); eager.calls
        xs = []; xs.append(Eager(xs)); heapq.heappush(xs, Eager(xs)); len(xs)
        SHADOWED.get(n)
    """,
        """
        class Odd(namedtuple("Odd", "a b")):
            __slots__ = ()
            def __iter__(self):
                return iter([7, 8])

        class Eager:
            def __init__(self, owner=None):
                self.calls, self.owner = 0, owner
            def __len__(self, *_):
                self.calls += 1
                return 1
            def __lt__(self, other):
                self.owner.append(self)
            def __iter__(self):
                return iter([(1, 2)])
            __eq__ = __ror__ = __radd__ = __len__

        SHADOWED = OrderedDict()
        SHADOWED.get = abs
    """,
    )
