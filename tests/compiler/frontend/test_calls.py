"""Stars, keywords, closures and comprehensions."""

from tests.compiler.cases import check_exact, check_native


def test_stars_and_keywords():
    check_native("""
        weigh(*numbers(2 * n + 1), scale=2), weigh(n, 1, **{"extra": 2}, more=3), mix(*(n, 2))
        options = {"b": n}; mix(1, **options), max(*numbers(n + 2)), Vec(**{"x": n, "y": 1})
        (lambda a=1, *args: (a, args))(*range(n)), Agent(n).score(*numbers(n % 2))
        xs = [1, 2.5, True]; x = xs[n % 3]; weigh(x, scale=x), max(x, 2, key=lambda y: -y)
        (lambda *args, **named: (args, named))(n, *(1, 2), a=n)
        (lambda a, *, b=2, c=n: a + b + c)(1, c=5), (lambda a, *, b=n: a + b)(1)
    """)


def test_keywords_that_are_computed():
    check_exact("""
        dict(**{"ab"[n % 2]: 1})
        dict(**{1: n, 2: n})
        dict(**{n: 1})
        mix(n, **{n})
    """)


def test_closures():
    check_native("""
        total = 0
        def add(k: int) -> None:
            nonlocal total
            total += k
        for k in range(n):
            add(k)
        return total

        def adder(k):
            return lambda x: x + k
        return [f(1) for f in [adder(k) for k in range(n)]]

        try:
            step = 6 // n
        except ZeroDivisionError:
            pass
        def down(k):
            yield k
            if k:
                yield from down(k - 1)
        return list(down(n))

        import math
        from heapq import nlargest
        return math.isqrt(n), nlargest(1, [n, 3])
    """)


def test_a_comprehension_has_its_own_variables():
    check_native("""
        k = n; [k for k in range(3)], k, [[k for k in range(k)] for k in range(n)]
        k = n; get = lambda: k; [get() + k for k in range(3)], k
        k = 5; [sum(k * j for j in range(n)) for k in range(3)], (lambda: k)()
        early = [k is None for k in (n, None)]; k = 2; early, (lambda: k)()
        (lambda: ([n for n in range(3)], n))()
        [[sum(k for _ in range(n)) for k in range(k)] for k in range(3)]
        [last := k for k in range(n + 1)], last
    """)


def test_a_closure_sees_later_assignments():
    check_exact("""
        [f() for f in [lambda: k for k in range(n)]]
        k = 1; fs = [lambda: k]; k = n; fs[0]()
    """)
