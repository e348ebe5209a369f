"""The user's classes, dataclasses and enums."""

import pymr
from tests.compiler.cases import check_exact, check_native, combined
from tests.compiler.oracle import define

MODULE = """
class Suit(enum.Enum):
    CLUBS = 1
    HEARTS = 2
    LOVE = 2

    @property
    def is_red(self):
        return self is Suit.HEARTS

class Level(enum.IntEnum):
    LOW = 1
    HIGH = 2

class Tag(str, enum.Enum):
    A = "a"
    B = "b"

@functools.total_ordering
class Version:
    def __init__(self, number):
        self.number = number
    def __eq__(self, other):
        return self.number == other.number
    def __lt__(self, other):
        return self.number < other.number

TEAM = [Agent(1), Hunter(2), Agent(3, "b")]
"""
RANKS = """
class Rank(enum.IntEnum):
    LESS = -1
    ONE = 1

class Odd(enum.IntEnum):
    ONE = 1
    def __hash__(self):
        return 99

COSTS = {Rank.ONE: 5, 2: 6}
"""
CIRCLES = """
class Circle:
    def __init__(self, r):
        self.r, self.calls = r, 0
    @functools.cached_property
    def area(self):
        self.calls += 1
        return 3 * self.r**2

CIRCLES = [Circle(k) for k in range(8)]
"""


def test_classes():
    check_native(
        """
        a = Hunter(n, state="b"); a.level = n; a.step(3).score(bonus=1), a(2), a.level, a
        Agent.fresh(), Hunter.fresh().clamp(n), isinstance(Hunter(n), (int, Agent))
        a = Agent(n); setattr(a, "age", 2); hasattr(a, "kills"), getattr(a, "age", 0), a.RATE
        TEAM[n % 3].score(), TEAM[n % 3], min(TEAM) is TEAM[0], type(TEAM[n % 3]) is Hunter
        Version(n) >= Version(3), Version(n) != Version(2), max(Version(n), Version(4)).number
    """,
        MODULE,
    )


def test_dataclasses():
    check_native("""
        v = Vec(n, 1.5); -v + 2 * v, abs(v), bool(v), v < Vec(3, 0), v == Vec(2, 1.5)
        v = Vec(n, 1); replace(v, y=2), {v: 1, Vec(1, 1): 2}, sorted([v, Vec(3, 0)])
        b = Box(n); b += 4; b[0] += 1; len(b), list(b), 5 in b, b == Box(2, [5], "z"), b

        v = Vec(n, 1)
        try:
            v.x = 2
        except AttributeError:
            return v
    """)


def test_enums():
    check_native(
        """
        s = Suit(n % 2 + 1); s, s.name, s.value, s.is_red, s == Suit.CLUBS, s in (Suit.LOVE,)
        list(Suit)[n % 2], len(Suit), {suit: n for suit in Suit}, Suit["LOVE"], Suit(Suit.LOVE)
        level = Level(n % 2 + 1); level == Level.LOW, level < n, 0.5 * level, numbers(3)[level]
        tag = list(reversed(Tag))[n % 2]; tag == "a", tag != Tag.B, tag.value, tag

        try:
            return Suit(n)
        except ValueError:
            return None
    """,
        MODULE,
    )


def test_what_a_class_does_not_allow():
    check_exact(
        """
        Suit(n)
        Suit["SPADES"]
        {Level.LOW: 1, n: 2}, {Tag.A, "a"}, sorted([Level.HIGH, n])
        {Version(n)}
        Node(n).other
    """,
        MODULE,
    )


def test_a_hand_written_method_is_not_taken_for_a_dataclasses_own():
    source = """
from dataclasses import dataclass

@dataclass
class Reversed:
    rank: int
    def __lt__(self, other):
        return self.rank > other.rank

def f(n):
    return [each.rank for each in sorted([Reversed(n), Reversed(3)])]
"""
    # Both have the file name "<string>", as has all that `python -c` runs.
    namespace = {"__name__": __name__}
    exec(source, namespace)
    assert pymr.map(namespace["f"], [1, 5], engine="native") == [[3, 1], [5, 3]]


def test_members_that_are_ints_are_keys_and_have_an_order():
    check_native(
        """
        d = {Level.LOW: n, Level.HIGH: 0}; d[Level(n % 2 + 1)] += 1; d
        {Level.LOW: 1, n: 2}, {n, 2.0, Level.HIGH, Level.LOW}, {(Level.LOW, 1): 2}.get((n, 1))
        sorted([Level.HIGH, n, Level.LOW, 1.5]), sorted([(Level.HIGH, n), (Level.LOW, 9), (2, 3)])
        COSTS[Level(n % 2 + 1)], COSTS.get(n), {Level.LOW: 1, Rank.ONE: 2, Rank.LESS: n}
    """,
        MODULE + RANKS,
    )
    check_exact("{Odd.ONE: 1, n: 2}, sorted([Odd.ONE, n])", RANKS)


def test_a_cached_property_is_computed_once_and_never_by_copying():
    check_native("c = Circle(n); before = c.area; c.r = 9; before, c.area, c", CIRCLES)
    check_exact("c = CIRCLES[n]; c.calls, c.area, c.calls", CIRCLES + "[c.area for c in CIRCLES]")
    f = define(combined(["return CIRCLES[n].r if n else Circle(2).area"], CIRCLES))
    assert pymr.map(f, [0] * 3, range(3), engine="native") == [12, 1, 2]
    assert not any(circle.calls for circle in f.__globals__["CIRCLES"])


def test_int_and_float_call_a_class_s_own_conversions():
    module = """
        class Amount:
            def __init__(self, value): self.value = value
            def __index__(self): return self.value
            def __float__(self): return self.value / 2
    """
    check_native("int(Amount(n)), float(Amount(n))", module)
    check_exact("int(Amount(n / 2))", module)
