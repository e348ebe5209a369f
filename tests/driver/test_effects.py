"""What compiled code prints or appends is what the loop would, in the loop's order."""

import contextlib
import io
import sys

import pytest

import pymr
from pymr._native import log

LISTED = []


def overflows(n):
    return [(n % 7 == 3) * 2**40 * 2**40][0] >> 80


def both(make, run, capsys):
    """`make(out)` gives the function. Returns how many items ran natively."""
    seen = []
    for module, how in [(pymr.serial, {}), (pymr, {"engine": "native"})]:
        out = []
        try:
            result = run(module, make(out), **how)
        except Exception as error:
            result = type(error), error.__notes__
        seen.append((repr(result), repr(out), capsys.readouterr()))
    assert seen[1] == seen[0]
    return pymr.last_run().native


def noisy(out):
    def f(n):
        out.append(n)
        row = [n]
        print(n, "caf\xe9"[: n % 5], row, None, n / 3, sep="|")
        row.append(overflows(n))
        out.extend((row, k) for k in range(n % 3))
        row.append(0)
        if n % 2:
            print(end="-", file=sys.stderr, flush=True)
        return 100 // (n - 150) == 5

    return f


@pytest.mark.parametrize(
    "run",
    [
        lambda p, f, **how: p.map(f, range(140), **how),
        lambda p, f, **how: p.map(f, range(400), **how),
        lambda p, f, **how: p.map(f, range(400), on_error="return", **how),
        lambda p, f, **how: list(p.imap(f, range(400), **how)),
        lambda p, f, **how: p.starmap(f, [(n,) for n in range(151, 400)], **how),
        lambda p, f, **how: p.filter(f, range(151, 400), **how),
        lambda p, f, **how: p.linear_search(range(151, 400), where=f, **how),
        lambda p, f, **how: p.reduce("sum", range(151, 400), map=f, **how),
    ],
)
def test_effects_are_the_loops_whatever_ends_the_job(run, capsys):
    both(noisy, run, capsys)


def test_only_the_items_that_bail_out_are_interpreted(capsys, monkeypatch):
    monkeypatch.setattr(log, "BYTES_FOR_A_THREAD", 300)
    assert both(noisy, lambda p, f, **how: p.map(f, range(140), **how), capsys) == 120


def test_effects_are_logged_only_once_they_prove_common(capsys):
    def make(out):
        return lambda n: out.append(n) if n % 1000 == 0 or n > 5000 else n

    assert both(make, lambda p, f, **how: p.map(f, range(5000), **how), capsys) == 4995
    assert both(make, lambda p, f, **how: p.map(f, range(9000), **how), capsys) == 8999


def test_a_search_that_ends_at_a_repaired_item_commits_nothing_after_it(capsys):
    def make(out):
        return lambda n: out.append(n) or overflows(n) > 0

    both(make, lambda p, f, **how: p.linear_search(range(4, 400), where=f, **how), capsys)


def test_a_mapper_has_effects_beside_its_pairs(capsys):
    files = []

    def make(out):
        files.append(file := io.StringIO())

        def mapper(n):
            yield n % 3, n
            out.append((n, overflows(n)))
            yield 4, file.write("ab\xe9"[: n % 4])

        return mapper

    assert both(make, lambda p, f, **how: p.map_reduce(f, "sum", range(70), **how), capsys) == 60
    assert files[0].getvalue() == files[1].getvalue()


def test_adding_in_place_extends_the_list(capsys):
    def make(out):
        def f(n):
            nonlocal out
            global LISTED
            out += [n, -n]
            LISTED += (n,)

        return f

    assert both(make, lambda p, f, **how: p.map(f, range(70), **how), capsys) == 70
    assert LISTED[-140:] == [*range(70)] * 2


def test_a_list_that_is_read_under_any_name_is_changed_at_once():
    def runs(p):
        a, b, c, d, e = [], [0], [0, 0], [0], [0]
        nested, table = {"b": b}, [c, *([1, 1] for _ in range(40))]
        return [
            p(lambda n: (n > 8 and a.append(n), len(a)), range(20)),
            p(lambda n: (n > 8 and b.append(n), len(nested["b"])), range(20)),
            p(lambda n: (n > 8 and c.append(n), len(table[n % 2])), range(20)),
            p(lambda row: (row[0] == 0 and d.append(1), len(row)), [[1], d, [2], d] * 5),
            p(lambda row: (row["n"] and e.append(1), len(row["e"])), [{"n": 1, "e": e}] * 5),
        ]

    native = runs(lambda f, xs: pymr.map(f, xs, engine="native"))
    assert native == runs(lambda f, xs: [f(x) for x in xs])


def test_an_object_that_is_appended_and_returned_is_one_object():
    out = []

    def f(n):
        out.append(row := [n])
        return row

    assert pymr.map(f, range(5), engine="native")[3] is out[3]


def test_a_print_that_raises_is_its_items_error():
    out, file = [], io.TextIOWrapper(io.BytesIO(), "ascii")

    def f(n):
        out.append(n)
        print("\xe9" if n == 5 else overflows(n), file=file)
        out.append(-n)

    with pytest.raises(UnicodeEncodeError) as raised:
        pymr.map(f, range(20), engine="native")
    assert raised.value.__notes__[0].endswith("index 5")
    assert out == [0, 0, 1, -1, 2, -2, 3, -3, 4, -4, 5]
    assert type(pymr.map(f, range(20), engine="native", on_error="return")[5]) is UnicodeEncodeError
    assert out[11:][9:13] == [-4, 5, 6, -6]


def test_plain_lines_are_written_as_print_writes_them():
    def printed(module, **how):
        def f(n):
            print(n, overflows(n), n / 8, n > 4, None, "caf\xe9"[: n % 5], sep="\0", end="!")
            print()
            print("x" * (n % 50 == 0) * 9000, file=other)
            sys.stdout.write("ab")
            return 1 // (n - 990)

        with contextlib.redirect_stdout(io.StringIO()) as out, io.StringIO() as other:
            with pytest.raises(ZeroDivisionError):
                module.map(f, range(1000), **how)
            return out.getvalue(), other.getvalue()

    assert printed(pymr.serial) == printed(pymr, engine="native")
    assert pymr.last_run().native > 800


def test_a_closed_file_fails_the_first_item_that_writes():
    (file := io.StringIO()).close()
    with pytest.raises(ValueError, match="closed") as raised:
        pymr.map(lambda n: n > 4 and print(n, file=file), range(20), engine="native")
    assert raised.value.__notes__[0].endswith("index 5")


def test_explain_commits_nothing():
    out = []
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert pymr.explain(noisy(out), range(100)).compiled
    assert (out, printed.getvalue()) == ([], "")


def test_an_output_with_code_of_its_own_is_written_to_as_the_items_run():
    seen = []

    class Raw(io.RawIOBase):
        def writable(self):
            return True

        def write(self, data):
            seen.append(data)
            return len(data)

    def f(n):
        if n % 2:
            print(n)
        return len(seen)

    for make in Raw, lambda: io.TextIOWrapper(Raw(), write_through=True):
        with contextlib.redirect_stdout(make()):
            expected = list(map(f, range(50)))
            seen.clear()
            assert pymr.map(f, range(50), engine="native") == expected
            seen.clear()


def test_two_writes_do_not_make_one_line_end():
    def f(n):
        file.write("a\r")
        file.write("\nb")

    file = io.StringIO(newline=None)
    pymr.map(f, range(9), engine="native")
    assert file.getvalue() == "a\n\nb" * 9
