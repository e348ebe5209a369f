"""Caches, partial functions, getters and copies."""

from tests.compiler.cases import check_exact, check_native


def test_callables():
    check_native(
        """
        functools.partial(weigh, n, scale=2)(1, extra=3), itemgetter(1, 0)([n, 2])
        attrgetter("value", "next.value")(Node(1, Node(n))), SECOND((1, n)), INNER(Node(1, Node(n)))
        operator.is_(n, None), operator.is_not(n, None), operator.abs(-n)
        grid = [numbers(n), [1]]; other = copy.deepcopy(grid); other[0].append(1); grid, other
        state = {"rows": [(n, [1])], "turn": None}; state, copy.deepcopy(state)

        @cache
        def fib(k):
            return k if k < 2 else fib(k - 1) + fib(k - 2)
        return fib(5 * n)

        calls = []
        @lru_cache(maxsize=2)
        def noted(k):
            calls.append(k)
            return [k]
        return [noted(k % 3) for k in numbers(n)], calls
    """,
        "SECOND, INNER = itemgetter(1), attrgetter('next.value')",
    )


def test_getters_that_are_only_passed_on():
    check_exact("GETTERS[n](numbers(50))", "GETTERS = [itemgetter(k) for k in range(40)]")


def test_a_deep_copy_shares_what_its_original_does():
    check_exact(
        """
        copy.deepcopy([numbers(n)] * 2)
        xs = [n]; xs.append(xs); copy.deepcopy(xs)
        copy.deepcopy([ROWS, ROWS[n % 2]])
    """,
        "ROWS = [[1], [2]]",
    )


def test_a_cache_tells_calls_apart_as_functools_does():
    body = """
        calls = []
        @lru_cache({})
        def noted(a, b=0):
            calls.append((a, b))
            return a
        ones = [noted(1), noted(1.0), noted(n, 1), noted(n, 1.0), noted(n, b=1), noted(n, b=True)]
        return ones, noted(a=n, b=1), noted(b=1, a=n), noted(n, b=1), calls
    """
    for options in ("None", "3", "typed=True"):
        check_native(body.format(options))


def test_a_method_caller():
    check_native("""
        operator.methodcaller("count", 4)(numbers(n))
        operator.methodcaller("score", bonus=n)(Hunter(n))
    """)
