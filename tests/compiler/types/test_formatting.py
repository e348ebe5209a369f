import pytest

import pymr
from tests.compiler.cases import check_exact, check_native
from tests.compiler.test_forms import form_used

CLASSES = """
class Shade(enum.Enum):
    DARK = 1
    LIGHT = "light"

class Rank(enum.IntEnum):
    LOW = 1

class Tag(str, enum.Enum):
    A = "a"

@dataclasses.dataclass
class Pair:
    left: object
    right: object = "r"

Spot = collections.namedtuple("Spot", "x y")

class Money:
    def __init__(self, cents): self.cents = cents
    def __repr__(self): return "Money(%d)" % self.cents
    def __str__(self): return f"${self.cents / 100:.2f}"
    def __format__(self, spec): return format(str(self), spec)
    def __rmod__(self, other): return "reflected"

class Shy:
    def __init__(self): self.items, self.is_busy = [self], False
    def __repr__(self):
        if self.is_busy:
            return "busy"
        self.is_busy = True
        return repr(self.items)

class Refusal(Exception):
    def __init__(self, n): super().__init__(f"no {n}")

ROW = "{:>4}|{name!r}"
"""


def test_numbers_and_text_follow_the_mini_language():
    check_native("""
        str(n - 3), repr(n / 7), str(n > 3), str(None), bin(-n), oct(n), hex(n * 99), str(2**70)
        f"{n=} {n * 1234567:+,} {n:#010_b} {-n:é^7} {n + 65:c} {n > 2:>5} {n:.1%} {n:08,}"
        x = (n - 3) / 8; f"{x:.2f} {x:z.0f} {x:#.3g} {x * 1e20:E} {x * 1e6:012,.1f} {x:.1} {x!s:6}"
        s = "a'é\\n"[: n % 5]; f"{s:*^6.2}|{s!a}|{b'a' * n!r:>8}|{ascii([s])}"
        f"{n / 3:{n}.{n % 3}f}", format(n, "x" if n % 2 else "03"), f"{'ab':{'<^>'[n % 3]}{5}}"
    """)


def test_templates_are_filled():
    check_native(
        """
        "%d|%-4s|%+06.2f|%#x|%5.3d|%c%c|%r|%%" % (n / 2, n, n / 3, -n, n, n + 97, "é", "s")
        "%*d|%.*f" % (n - 4, n, n - 2, n / 7), "%(a)s %(b)03d" % {"a": [n], "b": n}, "%s" % n
        b"%s|%4d|%c|%a|%.1b" % (b"\\xff", n, n + 200, "é", b"xy"), "%s-%s" % tuple([n, n])
        "{} {:{}}{{}}".format(n, n / 2, n), ROW.format(n, name="x"), "{a[0]}".format_map({"a": [n]})
        "{0.cents} {0} {0!r} {1[1]}".format(Money(n), (0, n)), "%s" % Money(n), "%r" % Rank.LOW
        """,
        CLASSES,
    )


def test_containers_and_classes_show_themselves():
    check_native(
        """
        str([n, [0.5] * n, "a", None]), repr((n,)), str({n: (n, "b")}), str(set(numbers(n)))
        repr(Pair(n, Pair([n]))), str(Spot(n, "y")), f"{Money(n):>7} {[Money(n)]} {type(n)}"
        s = Shade.DARK if n else Shade.LIGHT; f"{s} {s!r} {Rank.LOW} {Rank.LOW:02}"
        f"{Tag.A} {Tag.A!r}", "%s" % Tag.A

        try:
            raise ValueError(f"bad {n}") if n % 2 else Refusal(n)
        except Exception as error:
            return str(error), repr(error), error.args

        try:
            return f"{n / 2:d}" if n % 2 else "%d" % "x"
        except (ValueError, TypeError) as error:
            return type(error).__name__
        """,
        CLASSES,
    )


def test_cycles_and_bad_formats_are_left_to_the_interpreter():
    check_exact(
        """
        items = [n]; items.append(items); str(items)
        repr(Shy().items)
        pair = Pair(n); pair.right = pair; repr(pair)
        format(n, ("n", ",x", ".2", "s", "5q", "", "z", "1_")[n]); 0
        f"{n - 3:c}"; 0
        "%d %d" % (n,) if n % 2 else "{}{0}".format(n)
        """,
        CLASSES,
    )


def test_the_collector_keeps_what_is_being_formatted():
    check_native("""
        text = ""
        for i in range(40_000):
            text = f"{i}{text[:40].upper()}{n:30}"
        return text
    """)


def _uncaught(x):
    if x < 0:
        raise ValueError("bad: " + f"{x!r:>4} of {(x, 0.5)}" + "%d" % x)  # noqa: UP031
    return x * x + 1


def _caught(x):
    try:
        if x < 0:
            raise ValueError(f"bad {x}")
    except ValueError:
        return 0
    return x * x + 1


@pytest.mark.parametrize("f", [_uncaught, _caught])
def test_a_message_that_is_never_read_leaves_the_vector_forms(f, monkeypatch):
    monkeypatch.setenv("PYMR_FORM", "lockstep")
    assert pymr.map(f, range(1000), engine="native") == [f(x) for x in range(1000)]
    assert form_used(f) == "lockstep"
