"""Where a guess could lose or change data, a table is read as written, or refused."""

import csv
import gzip
import io
import json
import random
import sys
from collections import Counter

import polars as pl
import pytest

import pymr
from pymr._io.tables import delimited
from pymr.cli import main


@pytest.fixture(params=[1, 7, 30, 1 << 20])
def table(request, tmp_path, monkeypatch):
    """At several sizes of block."""
    monkeypatch.setattr(delimited, "BLOCK_BYTES", request.param)
    monkeypatch.chdir(tmp_path)

    def table(text, **how):
        (tmp_path / "t.csv").write_bytes(text.encode())
        return pymr.table("t.csv", **how)

    return table


@pytest.fixture
def printed(capsys):
    def printed(command, *arguments, form="csv"):
        status = main([command, "t.csv", "--format", form, *arguments])
        out, err = capsys.readouterr()
        assert (status, err) == (0, "")
        return (
            json.loads(out) if form == "json" else [*csv.reader(io.StringIO(out, newline=""))][1:]
        )

    return printed


def sums(table, key, value):
    totals = pymr.reduce_by_key("sum", table[key], table[value])
    assert totals == pymr.serial.reduce_by_key("sum", table[key], table[value])
    return dict(totals)


def cells(table):
    return [list(row.values()) for row in table]


@pytest.mark.parametrize(
    "keys",
    [
        ["NA", "NE", None],
        ["NA", "null", None],
        ["3.1", "3.10"],
        ["12E3", "12000", "47E590003"],
        ["9007199254740993", "9007199254740992", "7.0"],
        ["2", "2.0"],
        ["05", "5"],
        ["(1)", "-1"],
    ],
)
def test_keys_and_items_that_would_merge_stay_as_written(table, printed, keys):
    rows = table("k,n\n" + "".join(f"{key or ''},{n}\n" for n, key in enumerate(keys)))
    assert sums(rows, "k", "n") == {key: n for n, key in enumerate(keys)}
    assert list(rows["k"]) == keys
    assert pymr.reduce("nunique", rows["k"]) == len(set(keys) - {None})
    assert printed("group", "--by", "k") == [[key or "", "1"] for key in keys]


def test_keys_are_numbers_only_where_that_keeps_their_spelling(table, printed):
    rows = table("a,b,c,n\n7,2.5,1.50,1\n-3,2,2.25,2\nNA,0.1,1.50,4\n")
    assert repr(sums(rows, "a", "n")) == "{7: 1, -3: 2, None: 4}"
    assert sums(rows, "b", "n") == {2.5: 1, 2: 2, 0.1: 4}
    assert sums(rows, "c", "n") == {"1.50": 5, "2.25": 2}
    assert list(rows["c"]) == [1.5, 2.25, 1.5]
    assert printed("group", "--by", "a", "b", "c")[1:] == [
        ["-3", "2", "2.25", "1"],
        ["NA", "0.1", "1.50", "1"],
    ]


@pytest.mark.parametrize(
    ("written", "items"),
    [
        (["1.5", "2.50", "3"], [1.5, 2.5, 3.0]),
        (["0.00", "-0.00", "1.25"], [0.0, -0.0, 1.25]),
        (["1.000000000000000056e-01", "0.30000000000000004"], [0.1, 0.1 + 0.2]),
        (["$1,250.50", "($15.40)", "NA"], [1250.5, -15.4, None]),
        (["0.12345678901234567890", "1"], None),
        (["1e999", "1"], None),
        (["$5", "€6"], None),
        (["1,234", "many"], None),
    ],
)
def test_items_are_numbers_where_no_digit_is_lost(table, written, items):
    rows = table("k\tv\n" + "".join(f"x\t{cell}\n" for cell in written))
    assert repr(list(rows["v"])) == repr(items or written)


def test_spaces_round_a_key_count_only_in_a_column_of_type_str(table, printed):
    text = "k,n\nOslo,1\n Oslo ,2\n"
    assert sums(table(text), "k", "n") == {"Oslo": 3}
    assert sums(table(text, types={"k": str}), "k", "n") == {"Oslo": 1, " Oslo ": 2}
    assert printed("search", "--column", "k", "--equals", "Oslo")[1] == [" Oslo ", "2"]


def test_numbers_that_are_spelled_unevenly_are_still_reduced_as_numbers(table):
    rows = table("k,v\na,10\na,10.00\na,9\n")
    assert pymr.reduce("max", rows["v"]) == 10
    assert pymr.reduce_by_key("sum", "aaa", rows["v"]) == sums(rows, "k", "v") == {"a": 29}


def test_na_is_missing_only_among_numbers_unless_it_is_listed(table):
    text = "iso,n\nNA,NA\nNE,3\n,NA\n"
    assert cells(table(text)) == [["NA", None], ["NE", 3], [None, None]]
    assert [pymr.reduce("count", table(text)[name]) for name in ("iso", "n")] == [2, 1]
    assert sums(table(text, missing=["NA"]), "iso", "n") == {None: None, "NE": 3}
    assert cells(table(text, missing=[]))[0] == ["NA", "NA"]


@pytest.mark.parametrize("mark", [":", r"\N", "-999"])
def test_missing_and_skip_give_a_way_out(table, printed, mark):
    text = f"k,v\n,kg\na,{mark}\r\na,2.5\nb,1\n"
    with pytest.raises(pymr.InputError, match=":2: 'kg' .*missing=.*skip="):
        sums(table(text), "k", "v")
    assert sums(table(text, missing=mark, skip=2), "k", "v") == {"a": 2.5, "b": 1}
    flags = ["--by", "k", "--sum", "v", f"--missing={mark}", "--skip", "2", "5"]
    assert printed("group", *flags) == [["a", "2.5"]]


@pytest.mark.parametrize(
    ("text", "total"),
    [
        ('k,v\na,"1,783"\na,2.5\n', 1785.5),
        ('k,w,v\na,0.5,"1,783"\n', 1783),
        ("k,v\na,1.250\n", 1.25),
        ("k;w;v\na;0.5;1,25\n", 1.25),
        ("k,v\na,$1250.50\na,(15.40)\na,15.40-\na,-$0.50\n", 1250.5 - 15.4 - 15.4 - 0.5),
        ("k;v\na;5,-\na;1,5\n", 6.5),
        ('k,v\na,"$1,250"\na,$500\n', 1750),
        ("k,v\na,1,\na,2,\n", 3),
        ("k;v\na;1.250,50 €\na;-0,25 €\n", 1250.25),
        ('k,v\na,1\'234\na,"12,34,567.5"\n', 1235801.5),
    ],
)
def test_each_column_has_its_own_number_format(table, text, total):
    assert sums(table(text), "k", "v") == {"a": pytest.approx(total, 1e-15)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('k,sizes,v\nbolt,"8,10",1.250\n', ":2: .*decimal="),
        ("k,v\na,$5\na,€6\n", "mixes the currencies"),
        ('k\tv\n1\t"Wait\n2\tHello\n3\the replied"\n', ":2: .*quote="),
        ('k\tv\n1\t"Wait\n2\tHello\n', ":2: .*quote="),
        ("k,v,c\nx,1,z,w\np,2,r,s\n", ":2: expected 3"),
        ("k,v\n" + "a,1\n" * 100 + "k,v,w\n" + "a,1,2\n" * 300, ":102: expected 2"),
        ("k,v\na,1\n\nk,v,w\n" + "a,1,2\n" * 30, ":4: expected 2"),
        ("ann,3\nbo,4\ncy,5\n", ":1: .*header=False"),
        ("2024-01-02,Coffee,-3.50\n2024-01-03,Rent,-900\n", ":1: .*header=False"),
        ("02/01/2024;Coffee\n03/01/2024;Rent\n", ":1: .*header=False"),
        ("ann,1985,1990\nbo,1970,1999\n", ":1: .*header=False"),
    ],
)
def test_what_could_be_misread_is_refused(table, text, message):
    with pytest.raises(pymr.InputError, match=message):
        sums(table(text), "k", "v")


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (
            'id\ttitle\n1\t"Go on" teacher\n2\t"a\tb"\n',
            ["id", "title"],
            [[1, '"Go on" teacher'], [2, "a\tb"]],
        ),
        ("tag\nred\nblue;green\n", ["tag"], [["red"], ["blue;green"]]),
        ("tag\nred\nblue,green\n", ["tag"], [["red"], ["blue,green"]]),
        ("Country,1960,1961\nChad,3,4\n", ["Country", "1960", "1961"], [["Chad", 3, 4]]),
        ("Place,1/22/20\nChad,3\n", ["Place", "1/22/20"], [["Chad", 3]]),
        ("k,v\na,1\nk,v\nb,2\n\ufeffk,v\nc,3\n", ["k", "v"], [["a", 1], ["b", 2], ["c", 3]]),
        ("city,year,v,year\na,1,2,3\n", ["city", "year", "v", "year_2"], [["a", 1, 2, 3]]),
        ('"say ""hi""",v\na,1\n', ['say "hi"', "v"], [["a", 1]]),
        ("Sales, May\nk,v,w\na,1,2\n", ["k", "v", "w"], [["a", 1, 2]]),
        (
            "# a, b\n# c, d\nk,v,w\na,1,2\nb,3,4\nc,5,6\n",
            ["k", "v", "w"],
            [["a", 1, 2], ["b", 3, 4], ["c", 5, 6]],
        ),
        ("Account:,12,\nFrom:,May,\n,,\nk,v,w\na,1,2\n", ["k", "v", "w"], [["a", 1, 2]]),
    ],
)
def test_every_row_and_name_is_kept(table, text, names, rows):
    assert (table(text).columns, cells(table(text))) == (names, rows)


def test_the_header_of_a_joined_file_is_no_key_and_no_number(table):
    rows = table("k,1960,1961\na,1,2\nk,1960,1961\nb,3,4\n")
    assert pymr.reduce("sum", rows["1960"]) == 4
    assert pymr.reduce_by_key("count", rows["k"]) == {"a": 1, "b": 1}
    with pytest.raises(pymr.InputError, match=":3: .*repeats the header"):
        list(table("k\na\nk\nb\n"))


def test_quote_settles_what_a_quote_is(table):
    text = 'id\ttext\n1\t"Wait\n2\tHello\n3\the replied"\n'
    assert list(table(text, quote=False)["text"]) == ['"Wait', "Hello", 'he replied"']
    assert sums(table(text, quote=False), "text", "id")['"Wait'] == 1
    assert len(list(table(text, quote=True))) == 1


def test_a_pipe_gives_the_files_cells(monkeypatch):
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a,b,c\n3.1,NA,1.50\n3.10,x,NA\n"))
    )
    assert cells(pymr.table("-")) == [["3.1", "NA", 1.5], ["3.10", "x", None]]


def test_search_prints_cells_as_written_and_applies_every_test(table, printed):
    table("a,b,price,iso\n1,2,2300.10,NA\n1,3,1'234,NE\n4,2,NA,NO\n")
    first = ["1", "2", "2300.10", "NA"]
    assert printed("search", *"--column a --equals 1 --column b --equals 2".split()) == [first]
    assert printed("search", *"--column b --between 0 2 --between 2 9".split())[1][2] == "NA"
    assert printed("search", "--column", "price", "--equals", "1'234") == [
        ["1", "3", "1'234", "NE"]
    ]
    found = printed("search", "--column", "iso", "--equals", "NA", form="json")
    assert found == [{"a": 1, "b": 2, "price": 2300.1, "iso": "NA"}]


AWKWARD = [
    *("", " ", "NA", "null", "nan", "inf", "007", "7", "7.0", "7.00", " 7", "7 ", "1e3", "1000"),
    *("-0", "0", "0.0", "-0.0", "3.1", "3.10", "1,234", "1.234", "$5", "(5)", "5-", "é", "e\u0301"),
    *('"', '""', 'a"b', '"a" b', "a,b", "a;b", "a\nb", "a\r\nb", "a\tb", "#", "True", "2024-01-05"),
    *("9007199254740993", "9007199254740992", "47E590003", "Total", "\ufeff", "\xa0"),
]


@pytest.mark.parametrize("seed", range(10))
def test_awkward_cells_are_printed_back_and_never_merged(table, printed, seed):
    rng = random.Random(seed)
    pools = [rng.sample(AWKWARD, rng.choice([1, 2, 3, 20])) for _ in range(3)]
    rows = [["x", *map(rng.choice, pools)] for _ in range(rng.choice([1, 5, 25]))]
    text = io.StringIO(newline="")
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=rng.choice(",;\t"), quoting=quoting).writerows(
        [["all", *"abc"], *rows]
    )
    table(text.getvalue())
    assert printed("search", "--column", "all", "--equals", "x") == rows
    counts = Counter((row[1].strip(" \xa0"), row[2].strip(" \xa0")) for row in rows)
    assert printed("group", "--by", "a", "b") == [[*key, str(n)] for key, n in counts.items()]


@pytest.mark.parametrize(
    ("text", "first_name", "count"),
    [
        ("price\n1,5\n2,5\n3,25\n", "price", 3),
        ("#channel,users\n#general,5\n#random,6\ndm,7\n", "#channel", 3),
        ("email,\n" + "a@x.org,\n" * 20 + "b@x.org,bounced\n" + "c@x.org,\n" * 9, "email", 30),
        ("name,\nann,x\nbo,y\ncy,z\n", "name", 3),
        ("Full name\nSmith, John\nDoe, Jane\nRoe, Ann\n", "Full name", 3),
        ("my tags\nred;blue\nblue;green\nx;y\n", "my tags", 3),
        ("Title,,\nCountry,2020,2021\nNO,5,1\nSE,6,2\n", "Country", 2),
        ("# exported today\n# units: m, s\nx,y\n1,2\n3,4\n", "x", 2),
        ("Report, May 2024\n\nname,n\nann,1\nbo,2\n", "name", 2),
        ("Report, May 2024\nname,city,job\nann,Oslo,x\nbo,Rome,y\n", "name", 2),
        (
            "Account:,123\nFrom:,2024-01-01\nDate,Text,Amount\n2024-01-02,a,5\n2024-01-03,b,6\n",
            "Date",
            2,
        ),
        ("Account:,123\nFrom:,2024-01-01\n\nDate,Amount\n2024-01-02,5\n", "Date", 1),
        ("k,v\n\na,none\nb,2\nc,3\n", "k", 3),
        ("Staff\nname,city\nann,Oslo\nbo,Rome\n", "name", 2),
        ("Staff list,,\nname,city,job\na,b,c\nd,e,f\n", "name", 2),
        (
            "Konto;123\nZeitraum;Mai\n\nDatum;Text;Betrag\n01.05.2024;a;1,50\n02.05.2024;b;2\n",
            "Datum",
            2,
        ),
        ("Report,2024\nname,city,n\nann,Oslo,3\nbo,Rome,4\n", "name", 2),
        ("sep=;\nname;city\na;b\n", "name", 1),
        ("# id,name,score\n1,ann,absent\n2,bo,7\n3,cy,8\n", "# id", 3),
        ("# made by x, v2\n# date: 2024\nname,city\nann,Oslo\n", "name", 1),
        ("name\n\nSmith, J\nLee, K\nWu, X\n", "name", 3),
        (
            "Source,WDI,\n\nUpdated,2024-01-01,\n\nLand,Code,1960,1961,\nA,B,1.5,2,\nC,D,3,4,\n",
            "Land",
            2,
        ),
        (",0,1\n0,5,6\n1,7,8\n", "column_1", 2),
        ("area,<18,65+,25%\nx,1,2,3\n", "area", 1),
    ],
)
def test_only_what_cannot_be_data_is_a_title(table, text, first_name, count):
    assert (table(text).columns[0], len(cells(table(text)))) == (first_name, count)


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-01,Opening balance,-\n2024-01-02,Shop,5\n2024-01-03,Shop,6\n",
        "2024-01-01,REF1,4\n2024-01-02,77,5\n2024-01-03,78,6\n",
        "x,100 CHF\ny,200 CHF\nz,1 CHF\n",
        "ann,NA\nbo,3\ncy,4\n",
        "rent,1800,1900\nfood,300,400\ncar,100,120\n",
        "1,\n2,\n3,5\n",
        "#a,1\n#b,2\nd,4\n",
    ],
)
def test_a_file_with_no_header_loses_no_row(table, text):
    with pytest.raises(pymr.InputError, match=":1: .*header=False"):
        table(text)
    assert len(cells(table(text, header=False))) == 3


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("name,n\nann,1\nbo,2\n\ncity,x,y\n" + "a,1,2\n" * 5, 5),
        ("name,city\nann,Oslo\n\nitem,kg,n\nx,1,2\ny,3,4\n", 4),
        ("a,b\nx,y,z\np,q,1\nr,s,2\n", 2),
        ("name,city\n\nann,Oslo,x\nbo,Rome,y\n", 3),
    ],
)
def test_what_could_be_a_table_is_no_title(table, text, line):
    with pytest.raises(pymr.InputError, match=f":{line}: .*header={line}"):
        list(table(text))


def test_commands_print_every_digit_of_a_time(tmp_path, capsys):
    path = str(tmp_path / "t.parquet")
    pl.DataFrame({"k": [0, 0], "v": pl.Series([1, 2]).cast(pl.Datetime("ns"))}).write_parquet(path)
    for command in (
        ["group", path, "--by", "v"],
        ["search", path, "--column", "k", "--equals", "0"],
    ):
        assert main([*command, "--format", "json"]) == 0
        times = [row["v"] for row in json.loads(capsys.readouterr().out)]
        assert times == [f"1970-01-01T00:00:00.00000000{n}" for n in (1, 2)]


def test_commands_compare_numbers_in_any_spelling(table, printed):
    table("k,v\n1,5\nNA,5.00\n,(15)\n1,NA\n")
    assert len(printed("search", "--column", "v", "--equals", "5")) == 2
    assert printed("search", "--column", "v", "--between", "-20", "0") == [["", "(15)"]]
    found = printed("group", "--by", "k", "--min", "v", "--count", "k")
    assert found == [["1", "5.0", "2"], ["NA", "5.0", "0"], ["", "-15.0", "0"]]


def test_a_cell_that_missing_lets_through_is_no_formula(table, printed):
    table("k,v\na,+1\na,+A1\n")
    found = printed("search", "--column", "k", "--equals", "a", "--missing=+A1")
    assert found == [["a", "+1"], ["a", "'+A1"]]


def test_json_columns_of_mixed_and_nested_values(tmp_path, capsys):
    path = tmp_path / "t.jsonl"
    path.write_text('{"k":1,"v":[1]}\n{"k":"a","v":{"b":2}}\n{"k":1,"v":null}\n')
    rows = pymr.table(path)
    assert pymr.reduce_by_key("count", rows["k"]) == {1: 2, "a": 1}
    with pytest.raises(pymr.InputError, match="'v' cannot be a key"):
        pymr.reduce_by_key("count", rows["v"])
    assert main(["search", str(path), "--column", "k", "--equals", "a", "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out) == [{"k": "a", "v": {"b": 2}}]


def test_compressed_json_in_a_pipe_is_not_taken_for_csv(monkeypatch):
    data = gzip.compress(b'{"k":1,"v":2}\n' * 3)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(data))))
    with pytest.raises(pymr.InputError, match="this is JSON"):
        pymr.table("-")
