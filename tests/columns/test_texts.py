import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pymr
from pymr._columns.containers import argument_column

TEXTS = [f"{i}é😀"[: i % 7] * (200 if i % 97 == 0 else 1) for i in range(600)]
WITH_NULLS = [None if i % 5 == 0 else text for i, text in enumerate(TEXTS)]
BYTES = [text and text.encode() for text in WITH_NULLS if text != ""]
COLUMNS = {
    "arrow": lambda: pa.array(["skipped", *WITH_NULLS])[1:],
    "chunks": lambda: pa.chunked_array([TEXTS[:9], [], [""], TEXTS[9:]], pa.large_string()),
    "binary": lambda: pa.array(BYTES),
    "polars": lambda: pl.Series(WITH_NULLS),
    "polars binary": lambda: pl.Series(BYTES),
    "pandas nan": lambda: pd.Series(WITH_NULLS, dtype=pd.StringDtype("pyarrow", np.nan)),
    "pandas na": lambda: pd.Series(WITH_NULLS, dtype="string[pyarrow]"),
    "pandas object": lambda: pd.Series(WITH_NULLS, dtype=object),
    "numpy": lambda: np.array(TEXTS, np.dtypes.StringDType()),
}


def as_list(xs):
    return getattr(xs, "to_pylist", None) or getattr(xs, "to_list", None) or xs.tolist


def middle(text):
    return text[len(text) // 2 :] if isinstance(text, (str, bytes)) else None


def size(text):
    return len(text) if isinstance(text, (str, bytes)) else -1


@pytest.mark.parametrize("name", COLUMNS)
def test_text_columns_and_their_nulls_run_natively(name):
    xs = COLUMNS[name]()
    items = as_list(xs)()
    assert list(pymr.imap(middle, xs, engine="native")) == list(map(middle, items))
    assert pymr.last_run().native == len(items)
    assert pymr.reduce("sum", xs, map=size, engine="native") == sum(map(size, items))
    assert pymr.last_run().native == len(items)
    assert as_list(pymr.map(size, xs, engine="fork"))() == list(map(size, items))
    assert list(pymr.imap(repr, xs, engine="serial")) == list(map(repr, items))
    kept = [item for item in items if size(item) > 0]
    assert as_list(pymr.filter(lambda text: size(text) > 0, xs))() == kept
    assert repr(as_list(pymr.sort(xs, key=size))()) == repr(sorted(items, key=size))
    assert pymr.linear_search(xs, where=lambda text: size(text) > 0).position == [
        size(item) > 0 for item in items
    ].index(True)


def test_a_part_is_pickled_without_the_rest():
    column = argument_column(pl.Series(WITH_NULLS))
    for part in slice(0, 1), slice(3, 12), slice(5, 5):
        assert list(pickle.loads(sent := pickle.dumps(column[part]))) == WITH_NULLS[part]
        assert len(sent) < 1000


def test_an_arrow_string_that_is_not_utf8_never_reaches_a_kernel():
    broken = pa.array([b"a\xf0"] * 300).view(pa.string())
    with pytest.raises(UnicodeDecodeError):
        pymr.map(size, broken, engine="native")


def test_a_column_of_a_table_runs_natively(tmp_path):
    cells = [text or None for text in WITH_NULLS]
    (tmp_path / "a.csv").write_text("n,t\n" + "".join(f"1,{c or ''}\n" for c in cells), "utf-8")
    column = pymr.table(tmp_path / "a.csv")["t"]
    assert pymr.map(middle, column, engine="native") == list(map(middle, cells))
    assert pymr.last_run().native == len(cells)


def reading(s):
    first = s[:1]
    return len(s), first, s[::-1], s.upper().split(), s == first, first in s, [c for c in s]


def itself_or_more(s):
    try:
        return s.partition(s[:0] + s[:1] * 2)[0] if len(s) % 2 else s + s[:1]
    except TypeError:
        return None


@pytest.mark.parametrize("dtype", ["U", ">U", "S"])
def test_fixed_width_text_keeps_its_class(dtype):
    texts = [text + "\0a \ud800"[: i % 5] for i, text in enumerate(TEXTS)]
    xs = np.array([t.encode(errors="ignore") for t in texts] if dtype == "S" else texts, dtype)[
        ::-1
    ]
    assert repr(list(pymr.imap(reading, xs, engine="native"))) == repr(list(map(reading, xs)))
    assert pymr.last_run().native == len(xs)
    f = lambda s: len(s) and itself_or_more(s)  # noqa: E731
    assert repr(list(pymr.imap(f, xs, engine="native"))) == repr(list(map(f, xs)))


def shouted(text):
    if not isinstance(text, str) or text == "1":
        return None
    return "same" if text == "2" else text[:3].encode() if text == "raw" else text.upper()


@pytest.mark.parametrize("make", [pa.array, lambda xs: pl.Series("name", xs), pd.Series])
@pytest.mark.parametrize("odd", ["1", "2", "a\0b", "한", "", "raw"])
def test_text_results_make_the_column_that_the_interpreters_do(make, odd):
    if odd == "raw" and make is pa.array:
        odd = None
    xs = make([*TEXTS, odd])
    found, expected = (pymr.map(shouted, xs, engine=engine) for engine in ("native", "serial"))
    for trait in "type", "dtype", "name":
        assert getattr(found, trait, None) == getattr(expected, trait, None)
    assert repr(as_list(found)()) == repr(as_list(expected)())


def test_a_result_with_a_surrogate_is_not_put_in_arrow():
    with pytest.raises(TypeError, match="no Arrow type"):
        pymr.map(lambda text: text + "\ud800", pa.array(TEXTS), engine="native")
