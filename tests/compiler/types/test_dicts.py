"""dict and its views, defaultdict, OrderedDict and Counter."""

from tests.compiler.cases import check_exact, check_native

MODULE = """
PRICES = {"tea": 2, "jam": 3.5}
GRAPH = {k: [k + 1, k * 2] for k in range(40)}
RECENT = OrderedDict.fromkeys(range(5), 0)
RECENT.move_to_end(1)

def squares(n):
    return {k: k * k for k in numbers(n)}
"""


def test_dicts():
    check_native(
        """
        d = squares(n); d.get(4), d.pop(0, None), d.setdefault(5, -1), 3 in d, len(d), d
        d = squares(n + 1); d.popitem(), d | {1: 2}, {**d, 9: n}, d.copy(), d == squares(2)
        d = dict(zip("abc", range(n)), z=1); d.update([("a", 5)], y=2); del d["z"]; d
        d = {1: n, 1.0: 2, True: 3, (1, n): 4, None: 5}; d |= {n: 6}; d
        d = squares(n); list(d.items()), list(reversed(d)), sum(d.values()), (0, 0) in d.items()
        dict.fromkeys(numbers(n)), max(squares(n + 1), key=squares(n + 1).get)
        PRICES["tea"] * n, PRICES.get("jam"), GRAPH[n], [k for k in PRICES], list(RECENT)
    """,
        MODULE,
    )


def test_keys_as_sets():
    check_native(
        """
        keys = squares(n).keys(); keys & {0, 4}, keys | {20}, keys - {0}, keys ^ {0, 30}
        keys = squares(n).keys(); {0, 4} & keys, {20} | keys, {0, 1} - keys, {0, 30} ^ keys
        keys = squares(n).keys(); keys == {0}, keys <= squares(5).keys(), keys.isdisjoint([4])
        squares(n).items() == squares(2).items(), squares(n).items() <= squares(4).items()
    """,
        MODULE,
    )


def test_subclasses():
    check_native(
        """
        d = defaultdict(list); [d[k % 3].append(k) for k in range(n)]; d, d.copy(), {0: 1} | d
        d = defaultdict(lambda: defaultdict(int)); d[n][1] += 2; {k: dict(d[k]) for k in d}
        d = OrderedDict(squares(n + 1)); d.move_to_end(0); d[20] = 1; d.popitem(last=False), d
        d = OrderedDict(squares(n + 1)); d.move_to_end(0); d == OrderedDict(squares(n + 1))
        d = OrderedDict(a=n, b=2); d.move_to_end("b", last=False); d != {"a": 1, "b": 2}, d | d
        c = Counter(numbers(n)); c[99], c.most_common(2), c.total(), sorted(c.elements()), c
        c = Counter(numbers(n)); c.update({0: 2}); c.subtract([4]); c + Counter([4]), c & c, +c
        c = Counter(numbers(n)); c -= Counter([0]); del c[77]; c == Counter([4]), c.copy()
        Counter(Box(1, numbers(n)))
    """,
        MODULE,
    )


def test_keys_of_several_types():
    check_native(
        """
        Counter([None, 0, "a", (0, 1), (0, None), (0,), int, n, (n, 1), None, (0, None)])
        Counter([(k % 2 == 0, k % 3) for k in range(n)] + [None, (True, 0)])
        Counter([True, 1, n, False, (n, True), (n, 1), 1.0])
        d = {(k, k % 2, "a", k > 2): k for k in range(n)}; d.get((3, 1, "a", True)), d
        Counter(tuple(numbers(k % 3)) for k in range(n)), Counter(tuple([-k] * k) for k in range(n))
        a, b = frozenset([None, n, "a"]), frozenset([None, 2.0, "a"]); Counter([a, b, a, b])
        a, b = frozenset([n > 2, None]), frozenset([None, True, None]); Counter([a, b, a])
        c = Counter(numbers(n)); c[0] = 0.5; c.update([0, 4, 77]); c
    """,
        MODULE,
    )


def test_changes_that_python_objects_to():
    check_exact(
        """
        d = squares(n); [d.pop(k) for k in d]
        d = squares(n); d[[n]] = 1; d
        nan = n * math.inf; {nan: 1, nan: 2, -nan: 3}
        dict.copy(defaultdict(int, a=n)), dict.copy(OrderedDict(a=n))
    """,
        MODULE,
    )
