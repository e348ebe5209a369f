"""Sorting, `heapq` and `bisect`, down to how ties fall."""

import pytest

import pymr
from tests.compiler.cases import check_exact, check_native
from tests.compiler.oracle import define

MODULE = """
class Logged:
    def __init__(self, rank, log):
        self.rank, self.log = rank, log
    def __lt__(self, other):
        self.log.append((self.rank, other.rank))
        return self.rank // 2 < other.rank // 2

class Meddler:
    def __init__(self, owner):
        self.owner = owner
    def __lt__(self, other):
        return len(self.owner) == 0
"""


def test_sorting():
    check_native(
        """
        xs = numbers(n); sorted(xs), sorted(xs, key=lambda x: x % 3, reverse=True)
        xs = [(x % 2, -x, "a") for x in numbers(n)]; xs.sort(); xs, sorted(xs, key=itemgetter(1))
        team = [Agent(x) for x in numbers(n)]; team.sort(reverse=True); team
        log = []; sorted([Logged(x, log) for x in numbers(3 * n)]); log
        log = []; sorted([Logged(-x, log) for x in range(3 * n)], reverse=n > 4); log
        heapq.nsmallest(2, numbers(n)), heapq.nlargest(n, numbers(6), key=lambda x: x % 2)
        sorted(numbers(n), key=functools.cmp_to_key(lambda a, b: b % 4 - a % 4))
    """,
        MODULE,
    )


def test_heaps_and_bisection():
    check_native("""
        h = numbers(n + 1); heapq.heapify(h); heapq.heappush(h, 2.5); heapq.heappop(h), h
        h = sorted(numbers(n + 1)); heapq.heapreplace(h, 5), heapq.heappushpop(h, 3), h
        h = []; [heapq.heappush(h, (x % 2, Agent(x))) for x in numbers(n)]; h
        xs = sorted(numbers(n)); bisect.insort(xs, 4.0); bisect.bisect_left(xs, 4), xs
        bisect.bisect(range(20), n, 1, 15, key=lambda x: x // 2)
    """)


def test_a_list_is_empty_while_it_is_sorted():
    check_exact(
        """
        xs = []; xs += [Meddler(xs), Meddler(xs)]; first = xs[0]; xs.sort(); xs[0] is first
        xs = numbers(n); xs.sort(key=lambda x: x * len(xs)); xs
        sorted([n, math.nan, 1, 0]), sorted([{n}, {1, 2}, {1}])
    """,
        MODULE,
    )


def test_comparisons_that_were_never_followed_keep_their_effects_in_order():
    f = define("""
LOG = []
class Loud:
    def __lt__(self, other):
        LOG.append(1)
        return True
def f(n):
    return len(LOG) if n % 2 else len(sorted([[Loud()], [Loud()]]))
""")
    assert pymr.map(f, range(6), engine="native") == [2, 1, 2, 2, 2, 3]


@pytest.mark.parametrize("select", ["heapq.nlargest", "heapq.nsmallest"])
def test_the_first_few_of_a_class_with_its_own_order(select):
    check_native(
        f"""
        log = []; [x.rank for x in {select}(n, [Logged(x, log) for x in numbers(6)])], log
        {select}(n, (Agent(x % 3, "abcdef"[i]) for i, x in enumerate(numbers(6))))
        {select}(n, range(6), key=lambda i: Agent(i * i % 3))
    """,
        MODULE,
    )
