import csv
import gzip
import io
import os
import random
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter

import numpy as np
import polars as pl
import pytest

import pymr
from pymr._io.tables import delimited

CLEAN = [{"city": "Oslo", "kg": 1.5}, {"city": "Bern", "kg": 1200.25}, {"city": "Oslo", "kg": None}]


@pytest.fixture
def write(tmp_path):
    def write(text, name="t.csv"):
        path = tmp_path / name
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return write


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 512)


def rows_text(count):
    return "k,v,unused\n" + "".join(f"k{i % 3},{i},x\n" for i in range(count))


@pytest.mark.parametrize("size", [4, 5, 7, 16, 63, 64, 65, 500])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_rows_equal_csv_readers_at_every_block_size(write, monkeypatch, size, end):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", size)
    rng = random.Random(size)
    cells = ["x", '"x\n2,y"', '"a""b"', '5" pipe', '"é\r\n"', '"a,b"', "y z"]
    text = end.join(["a,b", *(",".join(rng.choices(cells, k=2)) for _ in range(25))])
    expected = list(csv.DictReader(io.StringIO(text, newline="")))
    assert list(pymr.table(write(text))) == expected


@pytest.mark.parametrize(
    "text",
    [
        "city,kg\nOslo,1.5\nBern,1200.25\nOslo,",
        "\ufeffcity;kg\r\nOslo;1,5\r\nBern;1.200,25\r\nOslo;NA\r\n",
        'Sales,\n\ncity,kg\nOslo,1.5\n,\n\nBern,"1,200.25"\nOslo,NA\n\n',
        "Sales, by city\ncity\tkg\nOslo\t1.5\nBern\t1200.25\nOslo\t\n",
        "city, kg\nOslo, 1.5\nBern, 1200.25\nOslo, \n",
    ],
)
def test_tables_as_people_save_them_give_the_clean_rows(write, text):
    table = pymr.table(write(text))
    assert list(table) == CLEAN
    totals = pymr.reduce_by_key("sum", table[" City"], table["KG"])
    assert totals == {"Oslo": 1.5, "Bern": 1200.25}


def test_groups_equal_sqlites(write, small_blocks):
    rng = random.Random(0)
    choices = [["a", "b", None], [1, 2], [None, 3, -7, 2**40], [None, 0.5, 1.25]]
    rows = [[*map(rng.choice, choices)] for _ in range(600)] + [["c", 1, None, None]]
    lines = (
        ",".join(rng.choice(["", "NA"][: 1 + i]) if c is None else str(c) for i, c in enumerate(r))
        for r in rows
    )
    table = pymr.table(write("j,k,n,x\n" + "\n".join(lines)))
    database = sqlite3.connect(":memory:")
    database.execute("create table t (j, k, n, x)")
    database.executemany("insert into t values (?, ?, ?, ?)", rows)
    query = "select j, k, count(*), count(n), sum(n), avg(x), min(n), max(j) from t group by j, k"
    expected = {row[:2]: row[2:] for row in database.execute(query)}
    database.close()
    wanted = [("count", None), *zip(["count", "sum", "mean", "min", "max"], "nnxnj")]
    assert table.group(["j", "k"], wanted) == expected
    for op in ["sum", ("count", "max"), ("list", "mean")]:
        ours = pymr.reduce_by_key(op, table["j"], table["n"])
        assert list(ours.items()) == list(
            pymr.serial.reduce_by_key(op, table["j"], table["n"]).items()
        )


def test_a_late_decimal_widens_the_column(write, small_blocks):
    table = pymr.table(write(rows_text(1500) + "k0,0.5,x\n"))
    assert {type(cell) for cell in table["v"]} == {float}
    assert pymr.reduce_by_key("sum", table["k"], table["v"])["k0"] == sum(range(0, 1500, 3)) + 0.5


def test_leading_zeros_keep_keys_apart(write, small_blocks):
    table = pymr.table(write("zip,n\n" + "2134,1\n" * 300 + "02134,1\n"))
    assert pymr.reduce_by_key("count", table["zip"]) == {"2134": 300, "02134": 1}
    assert pymr.reduce_by_key("count", table["n"]) == {1: 301}


def test_integer_sums_are_exact(write):
    table = pymr.table(write(f"k,v,w\na,{2**63 - 1},{10**25}\na,{2**63 - 1},1\n"))
    assert table.group(["k"], [("sum", "v"), ("sum", "w")]) == {"a": (2**64 - 2, 10**25 + 1)}


def test_float_sums_do_not_depend_on_the_workers(write, small_blocks):
    values = np.random.default_rng(0).normal(size=500).tolist()
    table = pymr.table(write("k,v\n" + "".join(f"a,{v!r}\n" for v in values)))
    sums = {pymr.reduce_by_key("sum", table["k"], table["v"], workers=n)["a"] for n in (1, 2, 5)}
    assert list(sums) == [pytest.approx(sum(values))]


@pytest.mark.parametrize("line", [2, 150, 302])
@pytest.mark.parametrize("row", ["k0,1,x,y", "k0,1", "k0,1,x,", "k0,oops,x"])
def test_a_bad_row_names_its_file_and_line(write, small_blocks, line, row):
    lines = rows_text(300).splitlines()
    lines.insert(line - 1, row)
    table = pymr.table(write("\n".join(lines)))
    with pytest.raises(pymr.InputError, match=rf"t\.csv:{line}: (expected 3|'oops')"):
        pymr.reduce_by_key("sum", table["k"], table["v"])


@pytest.mark.parametrize(
    "text, message",
    [
        ("k;v\na;1.234\n", ":2: .*decimal="),
        ("1,2\n3,4\n", ":1: .*header="),
        ("a;b,c\nd;e,f\n", "separator="),
        ('k,v\na,1\nb,"2\n', ":3: a quote"),
        (b"k,v\na,1\n\xe9,2\n", ":3: .*encoding="),
        ("", "no header"),
    ],
)
def test_what_is_ambiguous_or_damaged_names_the_cause(write, text, message):
    with pytest.raises(pymr.InputError, match=message):
        list(pymr.table(write(text)))


def test_options_settle_how_a_file_is_read(write):
    path = write("é;1.234;07\n".encode("utf-16"))
    how = {"header": False, "decimal": ",", "encoding": "utf-16", "types": {"column_3": int}}
    assert list(pymr.table(path, **how)) == [{"column_1": "é", "column_2": 1234, "column_3": 7}]


def test_an_unknown_or_ambiguous_name_lists_the_columns(write):
    table = pymr.table(write("Ab,aB\n1,2\n"))
    assert list(table.select(["aB"])) == [{"aB": 2}]
    for name in ["ab", "c"]:
        with pytest.raises(KeyError, match=r"t\.csv: .*'Ab', 'aB'"):
            table[name]


def test_files_of_several_formats_make_one_table(write, tmp_path):
    pl.DataFrame({"v": [4, None], "k": ["a", "b"]}).write_parquet(tmp_path / "c.parquet")
    packed = write(gzip.compress(b"V\tK\n2\tb\n"), "b.tsv.gz")
    table = pymr.table([write("k,v\na,1\n"), packed, tmp_path / "c.parquet"])
    assert list(table["v"]) == [1, 2, 4, None]
    assert pymr.reduce_by_key("sum", table["k"], table["v"]) == {"a": 5, "b": 2}


def test_standard_input_is_read_in_one_pass(monkeypatch, small_blocks):
    def piped(text):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        return pymr.table("-")

    table = piped(rows_text(2))
    assert pymr.map(lambda k, v: (k, v), table["k"], table["v"]) == [("k0", 0), ("k1", 1)]
    with pytest.raises(pymr.InputError, match="only once"):
        list(table)
    monkeypatch.setattr(delimited, "_SAMPLE_BYTES", 256)
    with pytest.raises(pymr.InputError, match=":202: .*types="):
        list(piped(rows_text(200) + "k0,0.5,x\n"))


def test_a_file_that_shrinks_is_an_error(write, small_blocks):
    # Longer than the buffer that `open` has on any Python.
    path = write(rows_text(100_000))
    cells = iter(pymr.table(path, types={"v": int})["v"])
    next(cells)
    os.truncate(path, 100)
    with pytest.raises(pymr.InputError, match="shrank"):
        list(cells)


def test_a_row_over_the_limit_is_refused(write, small_blocks, monkeypatch):
    monkeypatch.setattr(delimited, "LONGEST_ROW", 100_000)
    with pytest.raises(pymr.InputError, match=":3: .*limit"):
        list(pymr.table(write("k,v\na,1\nb," + "x" * 200_000)))


@pytest.mark.parametrize("engine", ["auto", "fork"])
def test_every_operation_takes_tables_and_columns(write, small_blocks, engine):
    table, values = pymr.table(write(rows_text(200))), list(range(200))
    assert pymr.map(lambda row: row["v"], table, engine=engine) == values
    assert list(pymr.imap(abs, table["v"], engine=engine)) == values
    assert pymr.filter(lambda v: v < 2, table["v"], engine=engine) == [0, 1]
    assert pymr.map_reduce(lambda r: [(r["k"], 1)], "sum", table, engine=engine)["k0"] == 67
    assert pymr.reduce_by_key(max, table["k"], table["v"], engine=engine)["k0"] == 198
    assert pymr.sort(table["v"], reverse=True) == values[::-1]
    assert list(pymr.argsort(table["v"])) == values
    assert tuple(pymr.linear_search(table["v"], 150)) == (150, 150)
    assert sum(pymr.partition(table["v"], 2).sizes) == 200


def test_reducers_and_quantiles_skip_missing_cells(write):
    column = pymr.table(write("k,v\na,1\nb,NA\nc,\nd,3\n"))["v"]
    for module in (pymr, pymr.serial):
        assert module.reduce(("count", "mean"), column) == (2, 2.0)
        assert module.quantile(column, 0.5) == 2
        assert module.quantile(column, 1, tolerance=0.01) == 3


@pytest.mark.parametrize("engine", ["auto", "fork"])
def test_an_exception_in_a_function_names_the_file_and_line(write, small_blocks, engine):
    table = pymr.table(write(rows_text(200)))
    with pytest.raises(ZeroDivisionError, match=r"t\.csv:152"):
        pymr.map(lambda row: 1 / (row["v"] - 150), table, engine=engine)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_keys_and_numbers_equal_pythons_however_they_are_written(write, small_blocks, end):
    rng = random.Random(1)
    keys = ["a", '"a"', "é", '"x,\n""y"', "", '""', "x^", "a rather long name", " a "]
    lines = []
    for i in range(900):
        real = rng.choice([f"{rng.uniform(-1e6, 1e6):.{rng.randrange(10)}f}", ""])
        real = rng.choice(["1e3", "NaN", "-nan", '"2.5"', repr(1 / 3)]) if i % 97 == 0 else real
        lines.append(f"{real},{rng.randrange(-(10**17), 10**17)},{rng.choice(keys)}")
    text = end.join(["x,n,k", *lines])
    groups = {}
    for x, n, k in list(csv.reader(io.StringIO(text, newline="")))[1:]:
        reals, integers = groups.setdefault(k.strip() or None, ([], []))
        reals += [float(x)] if x and "nan" not in x.lower() else []
        integers.append(int(n))
    expected = {k: (pytest.approx(sum(x)), min(x), len(x), sum(n)) for k, (x, n) in groups.items()}
    wanted = [("sum", "x"), ("min", "x"), ("count", "x"), ("sum", "n")]
    assert dict(pymr.table(write(text)).group(["k"], wanted)) == expected


def test_a_truncated_gzip_names_its_file_and_line(write, small_blocks):
    for count in (100, 20_000):
        path = write(gzip.compress(rows_text(count).encode())[:-8], "t.csv.gz")
        with pytest.raises(
            pymr.InputError, match=rf"t\.csv\.gz:({count + 1}|{count + 2}): .*truncated"
        ):
            list(pymr.table(path, types={"k": str})["k"])


@pytest.mark.parametrize("errors", ["replace", "ignore", "backslashreplace"])
def test_errors_means_what_it_means_to_open(write, errors):
    path = write(b"k,v\na\xe9,x\n")
    with open(path, encoding="utf-8", errors=errors) as file:
        assert list(pymr.table(path, errors=errors)) == list(csv.DictReader(file))


def test_surrogates_are_refused_only_in_the_columns_in_use(write):
    table = pymr.table(write(b"k,v\na\xe9,1\n"), errors="surrogateescape")
    assert list(table["v"]) == [1]
    with pytest.raises(pymr.InputError, match=":2: .*surrogates"):
        list(table["k"])


def test_a_nul_byte_is_data_except_in_the_first_line(write):
    assert list(pymr.table(write("k,v\na\0b,1\n"))["k"]) == ["a\0b"]
    with pytest.raises(pymr.InputError, match=":1: .*NUL.*encoding="):
        pymr.table(write("k,v\n".encode("utf-16-le")))


@pytest.mark.parametrize("count", [3, 300])
@pytest.mark.parametrize("after", ["", "\n", "\r\n,,\n" + "\n" * 1200])
def test_a_last_row_of_totals_is_refused_until_footer_settles_it(write, small_blocks, count, after):
    total = sum(range(count))
    path = write(f"{rows_text(count)}Total:,{total},{after}")
    with pytest.raises(pymr.InputError, match=rf"t\.csv:{count + 2}: .*footer="):
        pymr.reduce("sum", pymr.table(path)["v"])
    assert list(pymr.table(path, footer=True)["v"]) == list(range(count))
    assert pymr.reduce("sum", pymr.table(path, footer=False)["v"]) == 2 * total
    path = write(f"{rows_text(count)}Total,1,{after}")
    assert pymr.reduce("sum", pymr.table(path)["v"]) == total + 1


def test_ctrl_c_ends_a_wait_for_standard_input():
    script = "import pymr._io.tables.reader; print(flush=True); pymr.table('-')"
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as child:
        child.stdout.readline()
        time.sleep(0.3)
        child.send_signal(signal.SIGINT)
        assert child.wait(10) == -signal.SIGINT


def test_keys_that_a_block_lists_more_than_once_are_one_group(write):
    rng = random.Random(2)
    keys = [rng.choice(["k{}", '"k{}"']).format(rng.randrange(1500)) for _ in range(150_000)]
    table = pymr.table(write("k,v\n" + "".join(f"{key},1\n" for key in keys)))
    expected = Counter(key.strip('"') for key in keys)
    groups = pymr.reduce_by_key("sum", table["k"], table["v"])
    assert list(groups.items()) == list(expected.items())
