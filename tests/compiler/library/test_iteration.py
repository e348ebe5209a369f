"""The built-ins that make or consume iterators, and `itertools`."""

import sys

from tests.compiler.cases import check_native


def test_built_ins():
    check_native("""
        xs = numbers(n); list(enumerate(xs, 1)), list(zip(xs, "abc", range(9))), any(xs), all(xs)
        xs = numbers(n); list(map(mix, xs, xs[1:])), list(filter(None, xs)), reduce(mix, xs, 1)
        xs = numbers(n); min(xs, default=None), max(xs + [1], key=lambda x: x % 3), max(n, 2, 3.0)
        list(zip(*[numbers(n), numbers(n + 1)])), sum([[1], numbers(n)], [])
    """)


def test_streams():
    check_native("""
        list(islice(count(n, 2), 1, 6, 2)), list(islice(cycle(numbers(n)), 9)), list(repeat(1, n))
        xs = numbers(n); list(chain(xs, (1,))), list(chain.from_iterable([xs, xs]))
        xs = numbers(n); list(accumulate(xs)), list(accumulate(xs, max, initial=4))
        xs = numbers(n); list(takewhile(lambda x: x < 6, xs)), list(dropwhile(lambda x: x < 6, xs))
        xs = numbers(n); list(compress(xs, xs[1:])), list(itertools.filterfalse(None, xs))
        xs = numbers(n); list(starmap(mix, pairwise(xs))), list(zip_longest(xs, "ab", fillvalue=0))
        [(key, list(run)) for key, run in groupby(numbers(n), key=lambda x: x % 2)]
    """)
    if sys.version_info >= (3, 12):
        check_native("list(itertools.batched(numbers(n), 3))")


def test_combinatorics():
    check_native("""
        list(product(range(n), "ab")), list(product((0, 1), repeat=n % 4))
        list(permutations(range(n % 5))), list(permutations(numbers(n), 2))
        list(combinations(numbers(n), 3)), list(combinations_with_replacement(range(3), n % 4))
        list(product(*[range(k + 1) for k in range(n % 4)]))
    """)
