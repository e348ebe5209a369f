"""NumPy's generators give NumPy's draws and types, and are left in NumPy's states."""

import numpy as np
import pytest

import pymr
from benchmarks.exactness import fingerprint
from pymr._compiler.library.numpy_random import samplers, table
from pymr._guard.generators import get_state
from tests.compiler.cases import check_exact, check_native

MODULE = """
import numpy as np
from numpy.random import PCG64, Generator, RandomState, SeedSequence, default_rng

DATA = np.arange(40.0) ** 1.5
GRID = np.arange(60, dtype=np.int16).reshape(20, 3)
WEIGHTS = DATA / DATA.sum()
ROOT = 0x8C3C010CB4754C905776BDAC00007501
SEEDS = SeedSequence(ROOT).spawn(8)

class Walker:
    def __init__(self, seed):
        self.rng = default_rng(seed)

    def step(self):
        return self.rng.normal()
"""
KINDS = pytest.mark.parametrize("kind", ["default_rng", "RandomState"])


def drawing(kind, expressions):
    """Each is followed by more draws, which show the state that it has left."""
    method = "integers" if kind == "default_rng" else "randint"
    lines = [each.replace("integers", method) for each in expressions.strip().splitlines()]
    return "\n".join(f"r = {kind}(n); {line.strip()}, r.random()" for line in lines)


def test_every_kind_of_seed_gives_numpys_stream():
    seeds = """
        n, n << 40, 2**64 - 1, np.int32(n), n > 3, ROOT, [n, 7], (ROOT, n), range(n), GRID[n]
        default_rng(n), PCG64(n), SeedSequence(n), SEEDS[n], SeedSequence(n, spawn_key=(n, 2**40))
    """
    listed = [line.strip() for line in seeds.strip().splitlines()]
    table = [f"[default_rng(seed).random() for seed in [{line}]]" for line in listed]
    check_native("\n".join(table), MODULE)


def test_generators_are_made_spawned_kept_and_seeded_as_numpys_are():
    check_native(
        """
        Generator(PCG64(n)).random()
        s = SeedSequence(n); s.spawn(2); [default_rng(c.spawn(1)[0]).random() for c in s.spawn(n)]
        r = default_rng((n,) * 6); [c.random() for c in r.spawn(2) + r.spawn(1)], r.random()
        SeedSequence(n).generate_state(5), SEEDS[n].generate_state(20, np.uint64)
        w = [Walker(k) for k in range(n)]; [each.step() for each in w + w]
        r = default_rng(n); default_rng(r) is r, type(r) is Generator
        RandomState(n).rand(), RandomState([n]).rand(2, 3), RandomState(GRID[n]).randn(20)
        r = RandomState(); r.randn(); r.seed(n); r.randn(), r.random_sample()
        default_rng().random() != default_rng().random(), RandomState().rand() < 1
        """,
        MODULE,
    )


@KINDS
def test_every_distribution_gives_numpys_draws(kind):
    interpreted = "noncentral", "wald", "vonmises", "zipf", "logseries", "negative", "hyper"
    calls = [
        f"r.{each.name}(*{each.example})"
        for each in table.DISTRIBUTIONS
        if kind == "default_rng" or not each.name.startswith(interpreted)
    ]
    check_native(f"r = {kind}(n); [({', '.join(calls)}) for _ in range(100)]", MODULE)


@KINDS
def test_each_branch_of_a_distribution_gives_numpys_draws(kind):
    expressions = """
        r.gamma([0, 0.1, 1, 7.5], 2, (300, 4)), r.beta([0.001, 0.5, 3], [0.002, 0.9, 1], (300, 3))
        r.poisson([0, 0.5, 10, 80, 1e9], (900, 5)), r.geometric([1, 0.4, 1e-5], (300, 3))
        r.binomial(10**n, [0, 1e-3, 0.2, 0.5, 0.97, 1], (2000, 6)), r.weibull(n)
    """
    check_native(drawing(kind, expressions), MODULE)


@KINDS
def test_arrays_of_draws_have_numpys_shapes_and_order(kind):
    expressions = """
        r.random(n * 171), r.standard_normal((n, 700)), r.exponential(2, 3000), r.uniform(-1, n, 3)
        r.normal(DATA, n), r.lognormal(GRID.T, np.ones((3, 1))), r.poisson(GRID, (2, 20, 3))
    """
    check_native(drawing(kind, expressions), MODULE)


@KINDS
def test_integers_of_every_range_and_dtype_are_numpys(kind):
    expressions = """
        r.integers(n + 1), r.integers(-n, 9, n * 301), r.integers(0, 3 << 30, 999), r.integers(5, 6)
        r.integers(1 << 29 + n, size=(2, 3)), r.integers(-(2**63), 2**62 + n, 20)
        r.integers(0, 2**64, dtype=np.uint64), r.integers(9, dtype=int), r.integers(2, dtype=bool)
        r.integers(-9, 99, 50, np.int8), r.integers(n + 1, size=31, dtype="u2")
        r.integers(0, 2, 70, bool)
    """
    check_native(drawing(kind, expressions), MODULE)


@KINDS
def test_shuffles_and_choices_are_numpys(kind):
    expressions = """
        r.permutation(n * 40), r.permutation(DATA), r.permutation(GRID), r.permutation([1, 2, n])
        xs = [(k, str(k)) for k in range(n * 5)]; r.shuffle(xs), xs
        a, b = DATA.copy(), GRID.copy(); r.shuffle(a[::-3]), r.shuffle(b), a, b
        r.choice(n + 1), r.choice(DATA), r.choice([-1, 1], (n, 9)), r.choice(DATA, n * 5, False)
        r.choice(["up", "down"]) == "up", str(r.choice(("é", "b", "c"), p=[0.5, 0.25, 0.25]))
        r.choice(3, p=[0.2, 0, 0.8]), r.choice(DATA, 99, p=WEIGHTS)
        r.choice(40, n * 5, False, WEIGHTS), r.choice(20_000, 100 * n, replace=False)
        r.multinomial(n * 99, WEIGHTS[::-1][:9], 3), r.dirichlet([0.5, n + 1])
    """
    check_native(drawing(kind, expressions), MODULE)


def test_generators_own_options_compile():
    expressions = """
        r.integers(1, 6, endpoint=True), r.integers(n, size=9, endpoint=True), r.choice(GRID, 2)
        r.random(dtype=np.float32), r.standard_normal(33, np.float32), r.choice(GRID)
    """
    check_native(drawing("default_rng", expressions), MODULE)


@KINDS
def test_what_numpy_refuses_or_treats_oddly_is_left_to_it(kind):
    expressions = """
        r.normal(0, [1, -1, -0.0, np.nan, np.inf, 0, 1, 1][n]), r.uniform(n, 6)
        r.poisson(DATA - n, (0, 40))
        r.normal(DATA[:n], 1, 3)
        r.binomial(n - 1, n / 6), r.triangular(2, n, 5)
        r.integers(3, n), r.integers(n * 50, dtype=np.int8)
        r.integers(n - 3, 9, dtype=np.uint64), r.random(n - 5)
        r.choice(n, 3, replace=False)
        r.choice(2, p=[n / 4 - 0.5, 0.75])
        r.choice(3, n, False, [0.5, 0, 0.5])
        r.multinomial(5, [n / 4, 0.5, 0]), r.dirichlet([n / 50, 0.01])
        r.random(n > 3)
        r.choice(["a", "bc"])
        {"a": 1, "bc": 2}[r.choice(["a", "bc"])], repr(r.choice(["a"]))
    """
    check_exact(drawing(kind, expressions), MODULE)


def test_odd_seeds_and_other_bit_generators_are_left_to_numpy():
    check_exact(
        """
        default_rng(n - 3).random(), RandomState(n << 30).rand()
        default_rng(n / 2).random()
        RandomState(DATA[:n].astype(int)).rand()
        Generator(np.random.Philox(n)).random()
        b = PCG64(n); g, h = Generator(b), Generator(b); g is h, g.random(), h.random()
        s = SeedSequence(n); s.spawn(1); default_rng(s).spawn(1)[0].random()
        key = [n]; r = default_rng(key); key[0] = 9; r.spawn(1)[0].random()
        b = PCG64(n); Generator(b) is b, b == b, copy.copy(b) is b
        r = default_rng(n); copy.deepcopy(r).random(), r.random()
        s = copy.copy(SEEDS[n]); s is SEEDS[n], SEEDS[n].entropy, repr(SEEDS[n])
        default_rng(SeedSequence(n, pool_size=8)).random()
        """,
        MODULE,
    )


def mixed_draws(rng):
    return rng.normal(), rng.choice(9, 3), rng.choice(50), rng.permutation(70)


def states(rngs):
    return fingerprint([get_state(rng) for rng in rngs])


@pytest.mark.parametrize("kind", [np.random.default_rng, np.random.RandomState])
def test_generators_as_items_and_captures_end_as_the_loop_leaves_them(kind):
    def job(run):
        shared, *items = rngs = [kind(seed) for seed in range(12)]
        results = run(mixed_draws, items) + run(lambda _: mixed_draws(shared), range(9))
        return fingerprint(results), states(rngs)

    assert job(natively) == job(lambda f, xs: [f(x) for x in xs])


def natively(f, xs, **options):
    results = pymr.map(f, xs, engine="native", **options)
    assert pymr.last_run().native == len(xs), pymr.last_run().reason
    return results


def test_seed_sequences_are_read_as_items():
    def draw(seeds):
        return np.random.default_rng(seeds).random()

    items = np.random.SeedSequence(2**100).spawn(20)
    assert natively(draw, items) == [draw(each) for each in items]
    items.append(np.random.SeedSequence(1, pool_size=8))
    assert pymr.map(draw, items, engine="native") == [draw(each) for each in items]


def test_the_modules_functions_share_one_state():
    def draw(n):
        if n % 3 == 0:
            np.random.seed(n)
        return np.random.rand(), np.random.normal(0, 2), np.random.randint(9)

    expected = [draw(n) for n in range(20)], np.random.randn()
    assert (natively(draw, range(20)), np.random.randn()) == expected


def test_seed_gives_the_same_draws_natively():
    rng = np.random.default_rng()

    def draw(n):
        return rng.normal(), rng.integers(9), np.random.rand()

    assert natively(draw, range(9), seed=3) == pymr.map(draw, range(9), seed=3, engine="serial")


def test_a_distribution_that_numpy_draws_otherwise_is_interpreted(monkeypatch):
    monkeypatch.setattr(samplers, "_SAMPLERS", {})
    monkeypatch.setitem(samplers._ZIGGURATS[table.NORMAL], "magnitude_shift", 10)

    def draw(n):
        return np.random.default_rng(n).normal()

    assert "computes in another way" in str(pymr.explain(draw, range(9)))
