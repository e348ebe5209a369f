import pytest

import pymr

pytest.importorskip("polars")


@pytest.fixture
def table(tmp_path):
    lines = [f"{n},{n / 4 if n % 3 else ''},{'é' * (n % 4)},{2**70 + n}" for n in range(40)]
    (tmp_path / "t.csv").write_text("\n".join(["n,x,s,big", *lines]))
    return pymr.table(tmp_path / "t.csv")


def changed(row):
    row["n"] += 1
    return row["n"]


def matched(row):
    match row:
        case {"n": 3}:
            return "three"
    return None


@pytest.mark.parametrize(
    "f",
    [
        lambda row: (row["n"], row["x"], row.get("s"), row.get("y", 1), "x" in row, row["big"]),
        lambda row: row["x"] if row["n"] != 7 else repr(row),
        lambda row: {**row, "m": len(row)},
        lambda row: row["x"] if row["n"] else changed(row),
        lambda row: row["x"] if row["n"] != 3 else matched(row),
    ],
)
def test_compiled_rows_are_those_of_the_loop(table, f):
    assert repr(pymr.map(f, table, engine="native")) == repr([f(row) for row in table])
    assert pymr.last_run().native >= 38


def test_filters_and_reductions_read_rows_natively(table):
    rows = list(table)
    assert pymr.filter(lambda row: row["x"], table, engine="native") == [r for r in rows if r["x"]]
    how = {"map": lambda row: row["n"], "where": lambda row: row["s"], "engine": "native"}
    assert pymr.reduce("sum", table, **how) == sum(row["n"] for row in rows if row["s"])
    groups = pymr.map_reduce(lambda row: [(row["s"], row["n"])], "max", table, engine="native")
    assert dict(groups) == {row["s"]: row["n"] for row in rows}
    assert pymr.last_run().native == 40


def test_a_filter_keeps_the_row_that_it_tested(table):
    assert [row["n"] for row in pymr.filter(changed, table)] == list(range(1, 41))


def test_a_column_that_is_not_read_is_not_parsed(tmp_path):
    (tmp_path / "t.csv").write_text("n,m\n1,2\n3,many\n")
    table = pymr.table(tmp_path / "t.csv", types={"m": int})
    assert pymr.map(lambda row: row["n"], table) == [1, 3]
    with pytest.raises(pymr.InputError, match="many"):
        pymr.map(lambda row: row["m"], table)


def test_a_column_that_only_a_formula_names_is_read(tmp_path):
    pd = pytest.importorskip("pandas")
    (tmp_path / "t.csv").write_text("a,b\n1,3\n2,5\n")
    limits = pd.DataFrame({"v": range(10)})

    def f(row):
        return row["a"], len(limits.query("v < @row.get('b', 0)"))

    assert pymr.map(f, pymr.table(tmp_path / "t.csv")) == [(1, 3), (2, 5)]
