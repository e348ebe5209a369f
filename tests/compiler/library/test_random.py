"""The draws of `random`, from generators that an item makes."""

from tests.compiler.cases import check_exact, check_native

MODULE = """
import random
from random import Random

class Walker:
    def __init__(self, seed):
        self.rng = Random(seed)
    def step(self):
        return self.rng.choice((-1, 1))

class Loaded(Random):
    def random(self):
        return 0.25

def total(draw, count):
    return sum([draw() for _ in range(count)])
"""


def test_seeds_of_each_type_give_pythons_streams():
    check_native(
        """
        [Random(s).random() for s in (n, -n, n << 31, n << 59, -2**63 + n, n > 3)]
        [Random(2**32 - 20 * n + k * (n - 3)).getrandbits(40) for k in range(99)]
        Random().getrandbits(60) != Random(None).getrandbits(60)
        Random((n * 0x9E3779B97F4A7C15) & (2**64 - 1)).random()
        [Random(s).random() for s in ("", f"run-{n}", "é" * n, "x" * (108 + n), "y" * 500 * n)]
        r = Random(b"\\0" * n); a = r.gauss(); r.seed(a=n); (a, r.gauss(), r.gauss_next)
        """,
        MODULE,
    )


def test_integers_and_bits_are_pythons_across_refills():
    check_native(
        """
        r = Random(n); [r.getrandbits(k % 64) for k in range(900)], r.getrandbits(64)
        r = Random(n); r.getrandbits(n); total(r.random, 700)
        r = Random(n); [r.randrange(1 + (1 << k % 62) - k % 2) for k in range(900)]
        r = Random(n); r.randint(-3, n), r.randrange(n, 50, 7), r.randrange(9, -n - 1, -2)
        w = Walker(n); total(w.step, 1500)
        """,
        MODULE,
    )


def test_sequences_are_drawn_from_as_python_does():
    check_native(
        """
        r = Random(n); x = list(range(9 * n)); r.shuffle(x); x, r.choice("abc")
        r = Random(n); r.sample(range(20 * n + 8), n), r.sample(["a", "b", "c"], 2)
        r = Random(n); r.choices("abc", k=n), r.choices([1, 2, 3], [0.5, 2.0, 1.0], k=9)
        """,
        MODULE,
    )


def test_variates_have_pythons_bits():
    check_native(
        """
        r = Random(n); [(r.gauss(1, 2), r.uniform(0, n), r.expovariate(2.5)) for _ in range(99)]
        r = Random(n); r.lognormvariate(0, 1), r.triangular(0, 9, n), r.vonmisesvariate(1, n)
        r = Random(n); r.betavariate(n / 4 + 0.5, 2), r.paretovariate(3), r.weibullvariate(1, 2)
        """,
        MODULE,
    )


def test_what_is_left_to_the_interpreter_is_still_right():
    check_exact(
        """
        Random(n).randrange(n - 3), Random(n).randrange(0, 9, n - 4)
        Random(n).randrange(0, 9, None)
        Random(n).getrandbits(20 * n - 20)
        Random(n / 2).random()
        Random("\\ud800" * n).random()
        Loaded(n).uniform(0, 4), Loaded(n).randrange(9)
        Random(n).choice([0] * (n % 2))
        0 <= random.SystemRandom().random() < 1
        """,
        MODULE,
    )


def test_generators_survive_collections():
    check_native(
        """
        kept, r = [Walker(k) for k in range(5)], Random(n)
        for k in range(1500):
            kept[k % 5].rng.seed(Random(k).getrandbits(9) + r.getrandbits(9))
        return [w.step() for w in kept], r.random()
        """,
        MODULE,
    )
