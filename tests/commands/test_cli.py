"""The command line: in this process, except where the process itself is the subject."""

import csv
import io
import json
import os
import pty
import random
import signal
import sqlite3
import subprocess
import sys
from collections import Counter
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pytest

from pymr._commands import output
from pymr.cli import main

COMMAND = [sys.executable, "-m", "pymr"]
SALES = "city,zip,amount\nOslo,02134,10\nRome,2134,-4\nOslo,10001,3.5\nRome,2134,\n"


@pytest.fixture(autouse=True)
def in_a_folder_with_files(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.chdir(tmp_path)
    Path("sales.csv").write_text(SALES)
    Path("book.txt").write_text("To be, or not to be\nto be")


@pytest.fixture
def printed(capsys):
    def run(*argv):
        status = main(argv)
        out, err = capsys.readouterr()
        assert (status, err) == (0, "")
        return out

    return run


@pytest.fixture
def rows(printed):
    def run(*argv):
        found = json.loads(printed(*argv, "--format", "json"), parse_constant=pytest.fail)
        return [tuple(row.values()) for row in found]

    return run


@pytest.fixture
def refusal(capsys):
    def run(*argv):
        try:
            status = main(argv)
        except SystemExit as exit:
            status = exit.code
        out, err = capsys.readouterr()
        assert status in (1, 2) and out == "" and err.count("\n") == 1
        return err

    return run


def formatted(name, header, rows):
    return "".join(output.FORMATS[name](output.Result(header, rows)))


def test_wordcount_equals_counter(rows):
    counts = Counter(Path("book.txt").read_text().split())
    assert rows("wordcount", "book.txt") == counts.most_common()
    assert rows("--workers", "1", "wordcount", "*.txt", "--top", "2") == counts.most_common(2)


def test_a_word_is_looked_up_as_it_was_counted(rows):
    assert rows("wordcount", "book.txt", "--word", "To", "x") == [("To", 1), ("x", 0)]
    assert rows("wordcount", "book.txt", "--word", "To", "--normalize") == [("to", 3)]


def test_group_equals_sql(rows):
    rng = random.Random(1)
    data = [(rng.choice("abc"), rng.randrange(4), rng.choice([None, -3, 8])) for _ in range(300)]
    with open("t.csv", "w", newline="") as file:
        csv.writer(file).writerows([("k", "j", "v"), *data])
    database = sqlite3.connect(":memory:")
    database.execute("create table t (k, j, v)")
    database.executemany("insert into t values (?, ?, ?)", data)
    query = (
        "select k, j, sum(v), count(*), avg(v), count(v) from t group by k, j order by min(rowid)"
    )
    expected = database.execute(query).fetchall()
    database.close()
    assert rows(*"group t.csv --by k j --sum v --count --mean v --count v".split()) == expected


def test_group_counts_by_default_and_keeps_codes_apart(rows):
    assert rows("group", "sales.csv", "--by", "ZIP") == [("02134", 1), ("2134", 2), ("10001", 1)]


@pytest.mark.parametrize(
    ("cells", "query", "expected"),
    [
        ("9|10|-2|100", ["--between", "-2e0", "10.5"], [0, 1, 2]),
        ("9|10", ["--equals", "9.5"], []),
        ("9|10", ["--between", "-inf", "1e40"], [0, 1]),
        (f"{2**53}|{2**53 + 1}", ["--equals", f"{2**53 + 1}"], [1]),
        ("02134|2134", ["--equals", "2134"], [1]),
        ("02134|2134", ["--equals", "02134"], [0]),
        ("2134|7", ["--equals", "02134"], []),
        ("02134|2134|02500", ["--between", "02000", "03000"], [0, 2]),
        ("-1,5|2,25|1234,0|1,234", ["--between", "-1,5", "1,234"], [0, 3]),
        ("-1.5|2.25|1234.0|1.234", ["--equals", "1,234"], [2]),
        ("fig|Fig|plum", ["--between", "a", "g"], [0]),
        ("fig||plum", ["--equals", ""], [1]),
        ("9|10|x", ["--between", "1", "5", "--type", "v=text"], [1]),
        ("2024-01-31 23:00|2024-02-01 00:00", ["--between", "2024-1-5", "31 Jan 2024"], [0]),
        ("25.12.2023|13.01.2024", ["--between", "2024-01-01", "2024-12-31"], [1]),
        ("01/02/2024|02/01/2024", ["--equals", "2024-02-01", "--date-format", "%d/%m/%Y"], [0]),
        ("01/02/2024|02/01/2024", ["--equals", "01/02/2024"], [0]),
        ("9:30|10:15|8:00", ["--between", "9:00", "11:00"], [0, 1]),
    ],
)
def test_search_compares_cells_as_what_they_are(rows, cells, query, expected):
    lines = [f"{i};{cell}\n" for i, cell in enumerate(cells.split("|"))]
    Path("t.csv").write_text("i;v\n" + "".join(lines))
    assert [row[0] for row in rows("search", "t.csv", "--column", "v", *query)] == expected


@pytest.mark.parametrize(
    ("cells", "query"),
    [
        ([date(2024, 1, 9), date(2024, 1, 10)], ["--equals", "2024-01-10"]),
        ([datetime(2024, 1, 9), datetime(2024, 1, 10, 15)], ["--equals", "2024-01-10"]),
        ([Decimal("1.10"), Decimal("1.11")], ["--between", "1.101", "5"]),
        ([float("nan"), 2.0], ["--between", "1", "inf"]),
        ([False, True], ["--equals", "TRUE"]),
    ],
)
def test_search_compares_the_types_of_parquet(rows, cells, query):
    pytest.importorskip("polars").DataFrame({"i": [0, 1], "v": cells}).write_parquet("t.parquet")
    assert [row[0] for row in rows("search", "t.parquet", "--column", "v", *query)] == [1]


def test_a_table_is_aligned_and_harmless():
    cells = [("東京", -4), ("e\u0301", 0.1 + 0.2), ("\x1b\n", None)]
    assert formatted("table", ("key", "total"), cells).splitlines() == [
        "key     total",
        "------  -----",
        "東京       -4",
        "e\u0301         0.3",
        "\\x1b\\n",
    ]


def test_csv_keeps_formulas_as_text_and_numbers_as_numbers():
    cells = ["=1+1", " @A1", "-2+3", "+x", "-4.5", -3, -1e-9, "a\rb"]
    text = formatted("csv", ["=name"], [[cell] for cell in cells])
    read = [cell for (cell,) in csv.reader(io.StringIO(text, newline=""))]
    assert read == ["'=name", "'=1+1", "' @A1", "'-2+3", "'+x", "-4.5", "-3", "-1e-09", "a\rb"]


@pytest.mark.parametrize("count", [0, 1, 2, 5])
def test_json_is_valid_at_any_length(count, monkeypatch):
    monkeypatch.setattr(output, "ROWS_AT_ONCE", 2)
    text = formatted("json", "abc", [(float("nan"), [float("-inf")], '="')] * count)
    assert json.loads(text) == [{"a": None, "b": [None], "c": '="'}] * count


@pytest.mark.parametrize(
    ("content", "command", "cause"),
    [
        (b"", "wordcount gone.txt", "gone.txt"),
        (b"", "wordcount *.none", "*.none"),
        (b"", "wordcount book.txt --top 0", "--top"),
        (b"", "wordcount book.txt --encoding klingon", "klingon"),
        (b"a\ncaf\xe9\n", "wordcount t.csv", "t.csv:2"),
        (b"a\ncaf\xe9\n", "wordcount t.csv", "--encoding"),
        (b"", "group sales.csv --by town", "town"),
        (b"1,2\n3,4\n", "group t.csv --by 1", "--header no if"),
        (b"k;v\na;1.234\n", "group t.csv --by k --sum v", '--decimal ","'),
        (b"k,v\na,x header=1\n", "group t.csv --by k --sum v", "'x header=1'"),
        (b"k,v\na,1\nb,2,3\nc,4\n", "group t.csv --by k", "t.csv:3"),
        (b"k,v\na,1\nb,lots\n", "group t.csv --by k --sum v", "t.csv:3"),
        (b"k,v\na,1\nb,2,3\nc,4\n", "search t.csv --column k --equals a", "t.csv:3"),
        (b"k,v\na,1\nb,lots\n", "search t.csv --column v --between 0 5", "--type"),
        (b"k,v\na,01/02/2024\n", "search t.csv --column v --equals 2024-02-01", "--date-format"),
        (b"", "search sales.csv --column amount --between 5 1", "lower bound first"),
        (b"", "bench --plot gone/plot.png", "gone"),
    ],
)
def test_bad_input_gets_one_line_and_no_table(refusal, content, command, cause):
    Path("t.csv").write_bytes(content)
    assert cause in refusal(*command.split())


def test_bench_sweeps_the_threads_and_saves_a_plot(rows):
    pytest.importorskip("matplotlib")
    timings = rows(*"bench --items 300 --repeat 1 --workers 3 --plot plot.svg".split())
    assert [row[:3] for row in timings] == [
        (kernel, 300, threads) for kernel in ("slow_twice", "is_prime") for threads in (1, 2, 3)
    ]
    assert Path("plot.svg").read_text().rstrip().endswith("</svg>")


def test_a_plot_that_cannot_be_saved_leaves_nothing(refusal):
    pytest.importorskip("matplotlib")
    os.mkdir("plot.svg")
    assert "plot.svg" in refusal(*"bench --items 9 --plot plot.svg".split())
    assert sorted(os.listdir()) == ["book.txt", "plot.svg", "sales.csv"]


def test_wordcount_reads_standard_input_without_heavy_imports():
    command = [sys.executable, "-X", "importtime", "-m", "pymr", "wordcount", "-"]
    done = subprocess.run(command, input="a b a", capture_output=True, text=True, check=True)
    assert done.stdout.split()[4:] == ["a", "2", "b", "1"]
    assert "numpy" in done.stderr and " polars" not in done.stderr and "tqdm" not in done.stderr


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*COMMAND, "wordcount", "book.txt"], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_long_job_shows_progress_on_a_terminal_and_ctrl_c_is_quiet():
    screen, terminal = pty.openpty()
    pytest.importorskip("termios").tcsetwinsize(terminal, (24, 80))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": terminal}
    with subprocess.Popen([*COMMAND, "group", "-", "--by", "k"], **pipes) as process:
        shown = b""
        while b"00:0" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        assert (process.wait(10), process.stdout.read()) == (130, b"")
    os.write(terminal, b"the end")
    while b"the end" not in shown:
        shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"\n" not in shown


def test_group_has_a_flag_for_every_reducer_and_percentile(rows):
    flags = ["--median", "amount", "--nunique", "zip", "--p25", "amount", "--p99.5=amount"]
    assert rows("group", "sales.csv", "--by", "city", *flags) == [
        ("Oslo", 6.75, 2, 5.125, 9.9675),
        ("Rome", -4.0, 1, -4.0, -4.0),
    ]


def test_top_keeps_the_largest_groups_and_ranks_a_missing_result_last(rows, refusal):
    Path("t.csv").write_text("k,v\na,\nb,-1\nc,7\nd,-1\n")
    assert rows("group", "t.csv", "--by", "k", "--sum", "v", "--top", "3") == [
        ("c", 7),
        ("b", -1),
        ("d", -1),
    ]
    assert "p101" in refusal("group", "t.csv", "--by", "k", "--p101", "v")
