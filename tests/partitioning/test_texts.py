"""Text keys, which are found by their hashes."""

import pickle
import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pymr

FORMS = {
    "list": list,
    "array": lambda xs: np.array(xs, object if None in xs else str),
    "pandas": lambda xs: pd.Series(xs, dtype="str"),
    "polars": lambda xs: pl.Series(xs, dtype=pl.String),
    "arrow": lambda xs: pa.array(xs, pa.string()),
}


def texts(rng, count, odd):
    words = ("".join(rng.choices("aé𝄞", k=rng.randrange(1, 7))) for _ in range(count))
    return [rng.choice(odd) if odd and rng.random() < 0.05 else word for word in words]


@pytest.mark.parametrize("odd", [[], [""], [None], [None, ""]], ids=str)
@pytest.mark.parametrize("form", FORMS)
def test_they_are_split_and_found_as_by_the_baseline(form, odd):
    rng = random.Random(len(odd))
    # A missing text has the code of an empty one.
    keys, wanted = odd + texts(rng, 500, odd), texts(rng, 300, [*odd, ""])
    parts = pickle.loads(pickle.dumps(pymr.partition(FORMS[form](keys), 7)))
    expected = [keys.index(x) if x is not None and x in keys else -1 for x in wanted]
    assert parts.sizes == pymr.serial.partition(keys, 7).sizes
    assert [parts.find(x).position for x in wanted] == expected
    for make in FORMS.values():
        assert parts.find_many(make(wanted)).tolist() == expected
    assert parts.find_all("a").positions.tolist() == [i for i, x in enumerate(keys) if x == "a"]
    assert parts.find_many([b"a", 1]).tolist() == [-1, -1]


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame])
def test_a_column_of_them_is_a_key(table):
    parts = pymr.partition(table({"n": [1, 2, 3], "name": ["bo", "al", "bo"]}), 2, key="name")
    assert parts.find("al") == (1, {"n": 2, "name": "al"})
    assert parts.find_many(["bo", "cy"]).tolist() == [0, -1]
    assert parts.between("b", "c").positions.tolist() == [0, 2]
    assert not parts.find("al", column="n")
