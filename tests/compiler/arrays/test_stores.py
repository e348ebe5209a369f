"""Stores into arrays that the item did not make leave them as the plain loop would."""

import contextlib
import functools
import io
import random
import signal
import threading

import numpy as np
import pytest

import pymr
from pymr._compiler.runtime import rounds
from pymr._compiler.runtime.running import Run
from pymr._native import journal

N = 600


def outcome(run, make, xs):
    """`make()` gives a function, and then the arrays that it may change."""
    f, *arrays = make()
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            result = repr(run(f, xs))
        except Exception as error:
            result = type(error), str(error)
    return result, printed.getvalue(), [array.tobytes() for array in arrays]


def native(f, xs, **how):
    return pymr.map(f, xs, **{"engine": "native", "workers": 3} | how)


def loop(f, xs):
    return [f(x) for x in xs]


def check(make, xs=range(N), ours=native, theirs=loop):
    assert outcome(ours, make, xs) == outcome(theirs, make, xs)
    return pymr.last_run()


@pytest.fixture
def paces(monkeypatch):
    """Those of the steps that the test runs."""
    found, start = [], rounds.Pace.__init__
    monkeypatch.setattr(rounds.Pace, "__init__", lambda *a: found.append(a[0]) or start(*a))
    return found


def check_parallel(paces, make, xs=range(N)):
    assert check(make, xs).native == len(xs)
    assert not any(pace.is_in_order for pace in paces)


# ---- Items that are independent ----


@pytest.mark.parametrize("form", ["scalar", "lockstep", "refill"])
def test_single_elements_of_each_dtype_in_each_form(monkeypatch, form):
    monkeypatch.setenv("PYMR_FORM", form)

    def make():
        a, b, c, d, e = (np.ones(N, code) for code in ("f8", "f4", "i4", "u2", "?"))
        last = np.zeros(3, np.int8)

        def f(i):
            n, steps = i + 1, 0
            while n > 1:
                n, steps = 3 * n + 1 if n % 2 else n // 2, steps + 1
            a[i], b[-1 - i], c[i] = steps / 7, steps / 7, -steps
            if steps % 2:
                d[i], e[i] = steps, steps > 50
                return steps
            last[i % 3] = steps % 100
            return None

        return f, a, b, c, d, e, last

    assert check(make).native == N


def test_a_symmetric_matrix(paces):
    def make():
        near, ranks = np.zeros((N, N)), np.zeros((N, N), np.uint8)

        def f(i):
            for j in range(i, N):
                near[i, j] = near[j, i] = abs(i - j) ** 0.5
                ranks[i, j] = (i * j) % 251
                ranks[j, i] = ranks[i, j]

        return f, near, ranks

    check_parallel(paces, make)


def test_rows_slices_and_views(paces):
    def make():
        source = np.random.default_rng(0).random((N, 37))
        a, b, c = np.zeros((N, 37)), np.zeros((37, N), np.float32), np.zeros((N, 37))[::-1]
        flat, triples = np.zeros(3 * N, np.int16), np.zeros((N, 3))

        def f(i):
            a[i] = source[i]
            b[:, i] = a[i, ::-1]
            row = c[i]
            for j in range(len(row)):
                row[j] = b[j, i]
            row[1:] = row[:-1]
            flat[3 * i : 3 * i + 3] = i
            triples[i] = i, row[2], 1.5
            return row[3]

        return f, a, b, c, flat, triples

    check_parallel(paces, make)


def test_cells_that_only_their_own_item_reads(paces):
    def make():
        total, table = np.arange(N, dtype=float), np.ones((N, 5), np.int32)

        def add(row, k):
            row[k % 5] += k
            return add(row, k - 1) if k else row[0]

        def f(i):
            for k in range(20):
                total[i] += k / 3
                table[i, k % 5] += k
            return add(table[i], 6)

        return f, total, table

    check_parallel(paces, make)


def test_rows_that_c_changes_and_reads_are_undone_too(paces):
    def make():
        table = np.random.default_rng(1).random((N, 40))

        def f(i):
            row = table[i]
            row /= row.sum()
            np.exp(-row, out=row)
            row.sort()
            table[i, row > 0.98] = 0
            np.random.default_rng(i).shuffle(row[5:])
            return np.dot(row, row), 1 / (i - 500)

        return f, table

    assert check(make).native == 500
    assert not any(pace.is_in_order for pace in paces)


@pytest.mark.parametrize("given", [np.asarray, list, np.asfortranarray])
def test_an_item_changes_its_own_row(given):
    def f(row):
        row[1:] = row[0]
        row[0] += 1

    ours, theirs = (given(np.arange(N * 20.0).reshape(N, 20)) for _ in range(2))
    pymr.map(f, ours, engine="native")
    assert pymr.last_run().native == N
    loop(f, theirs)
    assert np.array_equal(ours, theirs)


class Filler:
    def __init__(self, out):
        self.out = out

    def fill(self, i):
        for j in range(4):
            self.out[i, j] = i + j


def test_an_attribute_a_partial_and_a_memmap(paces, tmp_path):
    def make():
        filler = Filler(np.memmap(tmp_path / str(len(paces)), "i8", "w+", shape=(N, 4)))

        def f(i, out):
            filler.fill(i)
            out[i] = filler.out[i, 3]

        return functools.partial(f, out=(out := np.zeros(N))), filler.out, out

    check_parallel(paces, make)


# ---- Items that depend on each other ----


def histogram():
    counts = np.zeros(7, np.int64)

    def f(i):
        for k in range(200):
            counts[(i + k) % 7] += 1
        return counts[0]

    return f, counts


def recurrence():
    a = np.ones(N)

    def f(i):
        # Out of turn, this would never end.
        while i and a[i - 1] == 1:
            pass
        a[i] = a[i - 1] * 0.5 + i + 2

    return f, a


def shared_cells():
    table = np.zeros((N // 2 + 3, 300), np.uint8)

    def f(i):
        table[i // 2 : i // 2 + 3] = i % 256

    return f, table


def overlapping_views():
    a = np.arange(N + 1.0)
    later, as_integers = a[1:], a.view(np.int64)

    def f(i):
        later[i] = a[i] * 1.01 + as_integers[i] % 3

    return f, a


def products_of_earlier_rows():
    table = np.ones((N, 40))

    def f(i):
        table[i, 0] = np.dot(table[i - 1], table[i - 1]) % 7

    return f, table


def sums_of_earlier_rows():
    table = np.ones((N, 40))

    def f(i):
        table[i, 0] = np.sum(table[i - 1] * 2) % 7

    return f, table


def through_a_list():
    a, b = np.ones(N), np.ones(N)

    def f(i):
        both = [a, b]
        both.append(a)
        a[i] = both[i % 3][i - 1] + 1
        both[i % 2][i] += 0.5

    return f, a, b


@pytest.mark.parametrize(
    "make",
    [
        histogram,
        recurrence,
        shared_cells,
        overlapping_views,
        products_of_earlier_rows,
        sums_of_earlier_rows,
        through_a_list,
    ],
)
def test_dependent_items_run_natively_in_order(make):
    assert check(make).native == N


def test_the_input_is_read_as_it_was_at_the_call():
    a = np.arange(N * 1.0)

    def f(x):
        a[(int(x) + 1) % N] = -x
        return x

    assert native(f, a).tolist() == list(range(N))
    assert a[1:].tolist() == [-x for x in range(N - 1)]


def test_rows_of_the_input_show_what_earlier_items_stored():
    def run(mapper):
        table = np.ones((N, 2))

        def f(row, i):
            table[(i + 1) % N, 0] = row[0] + 1

        mapper(f, table, range(N))
        return table.tolist()

    assert run(functools.partial(pymr.map, engine="native")) == run(lambda *a: list(map(*a)))


def test_memory_that_is_also_read_under_another_guise(tmp_path):
    def f(i, out, source):
        out[i] = source[i - 1] + 1

    mapped = np.memmap(tmp_path / "a", float, "w+", shape=N)
    for source in (memoryview(mapped), np.memmap(tmp_path / "a", float, "r")):
        with pytest.raises(TypeError, match="stores into"):
            native(functools.partial(f, out=mapped, source=source), range(N))


# ---- Jobs that stop, or leave native code ----


def failing(in_a_loop):
    """The two ways of storing. Some items raise, and others outgrow 64 bits, between two stores."""
    out = np.ones((N, 4))

    def single(i):
        out[i, 0] = i
        out[i, 1] = (1 << 70 * (i % 97 == 5)) % 1000 / (i % 200 - 150)
        return i == 140

    def looping(i):
        for j in range(4):
            out[i, j] += 1
        return single(i)

    return looping if in_a_loop else single, out


def keeping_errors(f, xs):
    return list(pymr.serial.map(f, xs, on_error="return"))


@pytest.mark.parametrize("in_a_loop", [False, True])
def test_a_job_that_stops_has_the_stores_of_the_items_so_far(in_a_loop):
    make = functools.partial(failing, in_a_loop)
    how = {"engine": "native", "workers": 3}
    assert check(make).failed == 1
    assert check(
        make, range(N), functools.partial(native, on_error="return"), keeping_errors
    ).native
    check(make, [*range(50), 50.0, None, *range(51, 99)])
    check(make, range(N), lambda f, xs: list(pymr.imap(f, xs, **how)))
    check(
        make,
        ours=lambda f, xs: pymr.linear_search(xs, where=f, **how).position,
        theirs=lambda f, xs: next(x for x in xs if f(x)),
    )
    check(
        make,
        ours=lambda f, xs: pymr.reduce("any", xs, map=f, **how),
        theirs=lambda f, xs: any(map(f, xs)),
    )


@pytest.mark.parametrize("in_a_loop", [False, True])
def test_explain_stores_nothing(in_a_loop):
    f, out = failing(in_a_loop)
    assert pymr.explain(f, range(N)).compiled
    assert (out == 1).all()


def test_timing_the_forms_stores_nothing():
    out = np.zeros(50, np.int64)

    def f(i):
        out[i % 50] = i

    native(f, range(N))
    timed, run = [], Run.run

    def timing_first(self, *args):
        self.time(self._kernel.tuner.scalar, [range(N)], 1.0)
        timed.append(out.any())
        return run(self, *args)

    out[:] = 0
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Run, "run", timing_first)
        native(f, range(N))
    assert timed == [False]


def test_a_read_only_array_raises_and_may_be_written_later():
    f, out = failing(in_a_loop=True)
    native(f, range(100))
    out.flags.writeable = False
    with pytest.raises(TypeError, match="read-only"):
        native(f, range(100))
    with pytest.raises(ValueError, match="read-only"):
        pymr.map(f, range(N))
    out.flags.writeable = True
    native(f, range(100))
    assert pymr.last_run().native > 90
    assert (out[:100, 3] == 3).all()


def test_an_interpreted_item_may_replace_the_array():
    def make():
        first = out = np.zeros(N)
        second = np.zeros(N)

        def f(i):
            nonlocal out
            if i == 0:
                out = second
            out[i] = i

        return f, first, second

    check(make)


def test_prints_and_draws_are_not_repeated_with_a_round():
    def make():
        out, rng = np.zeros(9), random.Random(1)

        def f(i):
            print(i, out[i % 9])
            out[i % 9] += rng.random() + (1 << 70 * (i % 250 == 200)) % 3
            return 1 / (i - 500)

        return f, out

    assert check(make).native > 400


def test_a_journal_that_fills_up(monkeypatch):
    monkeypatch.setattr(journal, "_FIRST_CAPACITY", 64)
    monkeypatch.setattr(journal, "_LARGEST_CAPACITY", 256)
    monkeypatch.setattr(journal, "_spare", type(journal._spare)(maxlen=1))

    def make():
        out = np.zeros((40, 20_000))

        def f(i):
            for j in range(20_000 if i == 30 else 100 * i):
                out[i, j] += j

        return f, out

    assert check(make, range(40)).native == 39


def test_ctrl_c_leaves_the_stores_of_a_prefix():
    out = np.zeros((N, 3), np.int64)

    def f(i):
        for j in range(3):
            out[i, j] += 1
        while i == 400:
            out[i, 0] += 1

    def interrupt():
        while out[400, 0] < 10:
            pass
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        native(f, range(N))
    done = out[:, 0].sum()
    assert done <= 400
    assert (out[:done] == 1).all()
    assert not out[done:].any()
