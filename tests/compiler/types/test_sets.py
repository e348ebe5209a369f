"""Sets, which must also have CPython's order."""

from tests.compiler.cases import check_exact, check_native

MODULE = """
ODD = set(range(1, 40, 2))

def spread(n):
    return {k * 37 % 101 for k in range(3 * n)}
"""


def test_sets():
    check_native(
        """
        a, b = spread(n), spread(9 - n); a | b, a & b, a - b, a ^ b, a <= b, a > b, a == b
        a = spread(n); a |= {5}; a -= {0}; a ^= {37, 8}; a &= spread(5); a
        a = spread(n + 1); a.discard(37); a.remove(0); a.add(n); a.pop(), list(a), a.copy()
        a = spread(n); a.union([1], (2,)), a.intersection(range(50)), a.difference([0], [37])
        a = spread(n); a.isdisjoint([74]), a.issubset(range(80)), a.issuperset([0]), sorted(a)
        {frozenset(spread(n)): 1, frozenset(): 2}, {(n, 1), (1, n)}, {n, 1.0, None}
        sets = [spread(k) for k in range(1, n + 2)]; set().union(*sets), set.intersection(*sets)
        n in ODD, n in {1, 2, 3}, ODD & spread(n), [k for k in {8, 16, 1}], {*numbers(n), 50}
    """,
        MODULE,
    )


def test_a_captured_set_is_never_changed():
    check_exact(
        """
        ODD.difference_update(set(numbers(0)))
        ODD.symmetric_difference_update(set(numbers(0)))
        [ODD][0].difference_update(numbers(0))
    """,
        MODULE,
    )


def test_characters_are_found_in_a_captured_alphabet():
    check_native(
        r"""
        [[c in keys for c in "a\0\x7fé?z" + chr(60 + n) + chr(0x141)] for keys in ALPHABETS]
        ALPHABETS[1].issuperset("a?" * n), [c in {"a", "bc"} for c in "abc"]
        """,
        'ALPHABETS = {"a", "A", "\\0", "\\x7f"}, frozenset("?@a"), {"z": 0}, {"é", "a"}',
    )
