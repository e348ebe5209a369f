"""Generators and iterators, above all those that have two names or are the user's own."""

from tests.compiler.cases import check_exact, check_native

MODULE = """
class Rewinding:
    def __init__(self, stop):
        self.at, self.stop = 0, stop
    def __iter__(self):
        self.at = 0
        return self
    def __next__(self):
        if self.at >= self.stop:
            raise StopIteration
        self.at += 1
        return self.at

class Bare:
    def __init__(self, left):
        self.left = left
    def __next__(self):
        if not self.left:
            raise StopIteration
        self.left -= 1
        return self.left

class Source:
    def __init__(self, count):
        self.count = count
    def __iter__(self):
        return Bare(self.count)

def counted(n):
    yield from range(n)
    return n

def leaves(depth):
    if depth == 0:
        yield 0
        return 1
    return (yield from leaves(depth - 1)) + (yield from leaves(depth - 1))

def guarded(iterator):
    try:
        while True:
            yield next(iterator)
    except (KeyError, StopIteration):
        return

def tidy(log):
    try:
        yield 1
    finally:
        log.append(2)

def relayed(inner):
    yield (yield from inner)
"""


def test_iterators():
    check_native(
        """
        it = iter(numbers(n + 1)); next(it), next(it, None), list(it), list(it)
        it = evens(numbers(n)); list(zip(it, it))
        list(zip(*[iter(numbers(n))] * 2))
        list(Node(1, Node(n, Node(3))).walk())
        list(relayed(counted(n))), list(counted(n))
        list(guarded(iter(numbers(n)))), next(guarded(count(n)))
        list(relayed(leaves(n % 4)))
        list(iter(deque(numbers(n) + [99]).popleft, 99))
    """,
        MODULE,
    )


def test_built_ins_start_the_users_iterator_once():
    check_native(
        """
        it = Rewinding(n + 1); numbered = enumerate(it); next(it), list(numbered)
        list(zip(Source(n), Source(5))), list(map(abs, Source(n))), list(islice(Source(n), 2))
        a, b = Source(2); a, b, list(pairwise(Source(n))), list(zip_longest(Source(n), [1]))
    """,
        MODULE,
    )


def test_an_iterator_that_a_built_in_uses_twice_stays_one():
    check_exact(
        """
        list(max(iter([n, 1]), iter([3, 2]), key=next))
        [list(it) for it in accumulate([iter([n]), iter([2])], chain)]
        [list(it) for it in accumulate([[1]], chain, initial=iter([n]))]
        [list(b) for _, b in zip_longest([1, 2], [], fillvalue=iter([n]))]
        it = iter(range(n)); {0, 1}.issubset(it), list(it)
        d = deque([1]); rows = zip(*[d]); d.append(n); list(rows)
        log = []; next(tidy(log)); log
    """,
        MODULE,
    )


def test_stand_ins_do_not_show_their_own_types():
    check_exact("""
        isinstance(map(abs, [n]), map)
        isinstance(functools.partial(mix, n), functools.partial)
        list(map(type, [iter([n])]))
        type(itemgetter(n)) is itemgetter
        type([n].append) is type(len)
        hasattr(Agent(n).step, "__name__")
        getattr(Agent(n).step, "__name__", None)
    """)


def test_a_numpy_scalar_is_not_iterable_even_if_it_is_never_stepped():
    check_exact(
        """
        list(zip([], SCALARS[n % 2]))
        iter(SCALARS[n % 2]) and 1
        enumerate(SCALARS[n % 2]) and 1
    """,
        "import numpy\nSCALARS = [numpy.int32(3), [1]]",
    )
