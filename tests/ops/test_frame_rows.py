import decimal
import math
import random
import time

import numpy as np
import pytest

import pymr
from pymr._columns.pandas_rows import FrameRows
from pymr._columns.rows import RowColumn

pd = pytest.importorskip("pandas")

ROWS = 12
NUMBERS = ("int64", "int8", "uint64", "float64", "float32", "bool", "Int64", "Float64", "boolean")
OTHERS = ("str", "string", "string[python]", "object", "category", "M8[us]", "int64[pyarrow]")


def column(dtype, rng):
    if dtype in ("str", "string", "string[python]", "category"):
        choices = ["a", "né", "", None]
    elif dtype == "object":
        choices = ["a", 1, 2.5, None, math.nan, True]
    elif dtype == "M8[us]":
        choices = ["2024-02-29 13:14:15.000016", "1960-01-01", None]
    elif dtype.startswith("bool"):
        choices = [True, False] + [None] * (dtype == "boolean")
    else:
        is_float = dtype.lower().startswith("float")
        choices = [0, 1, 7] + [0.1] * is_float + [None] * (is_float or dtype[0] == "I")
    return pd.Series([rng.choice(choices) for _ in range(ROWS)], dtype=dtype)


def natively(f, frame):
    return pymr.map(f, RowColumn(FrameRows(frame), range(len(frame))), engine="native")


def by_pandas(f, frame):
    results = []
    frame.apply(lambda row: results.append(f(row)), axis=1)
    return results


def assert_same(frame, f, **how):
    found, expected = frame.apply(f, axis=1, engine=pymr, **how), frame.apply(f, axis=1, **how)
    compare = (
        pd.testing.assert_frame_equal if expected.ndim == 2 else pd.testing.assert_series_equal
    )
    compare(found, expected, check_exact=True)
    assert found.attrs == expected.attrs


def cells(row):
    return row["a"], row.b, pd.isna(row.get("a")), pd.notnull(row["b"]), row.name


def check_a_mix(seed):
    rng = random.Random(seed)
    dtypes = rng.choice([NUMBERS, NUMBERS + OTHERS, [rng.choice(NUMBERS + OTHERS)]])
    frame = pd.DataFrame({name: column(rng.choice(dtypes), rng) for name in "abc"})
    frame.index = rng.choice([range(5, 5 + 2 * ROWS, 2), list(range(ROWS)), list("xyz" * 4)])
    expected = repr(by_pandas(cells, frame))
    assert repr(list(map(cells, RowColumn(FrameRows(frame), range(ROWS))))) == expected
    picked = RowColumn(FrameRows(frame), np.array([1, 2, 7]))
    assert repr(list(map(cells, picked))) == repr([by_pandas(cells, frame)[i] for i in (1, 2, 7)])
    try:
        assert repr(natively(cells, frame)) == expected
    except TypeError as error:
        if "a dtype that compiled code cannot take" not in str(error):
            raise
    return pymr.last_run().native


def test_each_cell_has_the_type_that_pandas_gives_it():
    assert sum(map(check_a_mix, range(20))) > 12 * ROWS


def large_helper(row, depth):
    return row.x if depth == 0 else large_helper(row, depth - 1) + 1


LABELS = ["x", "size"]


@pytest.mark.parametrize(
    "f",
    [
        lambda row: (row["size"], row["name"], row[3], row.get("y", 5), "x" in row, 0 in row),
        lambda row: (sum(row[label] for label in LABELS), getattr(row, "y", 1), np.isnan(row.x)),
        lambda row: large_helper(row, 2),
    ],
)
def test_cells_are_found_by_label_natively(f):
    frame = pd.DataFrame({"x": [1.5, None], "size": [1, 2], "name": ["a", "b"], 3: [True, False]})
    assert repr(natively(f, frame)) == repr(by_pandas(f, frame))
    assert pymr.last_run().native == 2


@pytest.mark.parametrize(
    "rest",
    [
        lambda row: row.size,
        lambda row: row["twice"].sum(),
        lambda row: len(row),
        lambda row: [*row],
        lambda row: row[["x", "size"]].sum(),
    ],
)
def test_what_needs_a_series_gets_one(rest):
    frame = pd.DataFrame([[0, 7, 1, 2], [1, 8, 3, 4]], columns=["x", "size", "twice", "twice"])

    def f(row):
        return rest(row) if row.x else None

    assert repr(natively(f, frame)) == repr(by_pandas(f, frame))


def test_a_missing_number_stays_native_among_numpy_scalars():
    frame = pd.DataFrame({"a": [1, 2], "b": [None, 2.0]})
    found = natively(lambda row: abs(-row.a * row.b / 2), frame)
    assert repr(found) == repr([np.float64("nan"), np.float64(2)])
    assert pymr.last_run().native == 2


def relabelled(row):
    row["n"] += 1
    row["new"] = row.n
    return row


def test_results_are_packed_as_pandas_packs_them():
    frame = pd.DataFrame({"n": range(30), "s": ["a", None, "é"] * 10}, index=[*"xyz"] * 10)
    frame.attrs["unit"] = "kg"
    for f in (
        lambda row: row.n or None,
        lambda row: [row.n, str(row.s)],
        lambda row: {"n": row.n},
        lambda row: pd.Series({"p": row.n, "q": row.s}),
        lambda row: row,
        relabelled,
        "count",
    ):
        assert_same(frame, f)
    assert_same(frame, lambda row, a, b: row.n * a + b, args=(2,), b=0.5)
    assert frame.n.tolist() == list(range(30))


@pytest.mark.parametrize(
    "f",
    [
        lambda row: row.n * 2,
        lambda row: row.n > 5,
        lambda row: row.n / 2 if row.n % 3 else None,
        lambda row: row.s.upper() if pd.notna(row.s) else None,
        lambda row: (row.n, 1),
    ],
)
def test_native_results_are_packed_in_the_same_way(f):
    frame = pd.DataFrame({"n": range(3000), "s": ["a", None, "é"] * 1000})
    natively(f, frame)
    assert_same(frame, f)
    assert pymr.last_run().native


def test_rows_that_are_kept_stay_as_they_were_given():
    frame, kept = pd.DataFrame({"n": range(2000), "s": "a"}), []
    frame.apply(lambda row: kept.append(row) if row.n % 7 < 3 else None, axis=1, engine=pymr)
    assert [(row.name, row.n) for row in kept] == [(n, n) for n in range(2000) if n % 7 < 3]


def slow(row):
    time.sleep(0.002)
    return decimal.Decimal(row.n)


def test_a_change_to_a_cell_is_not_lost_in_a_worker():
    frame = pd.DataFrame({"n": range(100), "seen": [[] for _ in range(100)]})

    def note(row):
        return getattr(row.seen, "append" if row.n > 80 else "count")(slow(row))

    frame.apply(note, axis=1, engine=pymr)
    assert frame.seen.tolist() == [[n] if n > 80 else [] for n in range(100)]


def test_an_error_is_that_of_the_first_row_that_fails():
    frame = pd.DataFrame({"n": range(50_000), "s": "a"})
    with pytest.raises(KeyError, match="absent"):
        frame.apply(lambda row: row["absent"] if row.n == 40_000 else 1, axis=1, engine=pymr)


@pytest.mark.parametrize(
    "index",
    [
        lambda: pd.MultiIndex.from_arrays([[1] * 1199 + [None], range(1200)]),
        lambda: pd.Index(range(1200), dtype="Int32"),
    ],
)
def test_a_row_s_name_has_the_type_that_the_whole_index_gives(index):
    frame = pd.DataFrame({"c": 1}, index=index())

    def f(row):
        return repr(row.name), len(row.to_dict())

    assert frame.apply(f, axis=1, engine=pymr).tolist() == frame.apply(f, axis=1).tolist()


def test_no_row_has_what_was_noted_on_an_earlier_one():
    def f(row):
        seen = bool(row.attrs) or hasattr(row, "noted")
        if row.name % 3:
            row.attrs["noted"] = True
        else:
            row.noted = True
        return seen

    assert not pd.DataFrame({"c": range(20)}).apply(f, axis=1, engine=pymr).any()
