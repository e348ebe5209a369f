"""pymr inside other tools: pandas, SciPy, a type checker and a notebook."""

import re
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
from scipy import optimize

import pymr
from tests.support import where_auto_forks

SERIES = {
    "ints": pd.Series([3, 1, 2], index=list("cab"), name="n"),
    "small ints": pd.Series([100, 101], dtype="int8"),
    "floats": pd.Series([1.5, np.nan, -2.0]),
    "nullable": pd.Series([1, None, 3], dtype="Int64"),
    "categories": pd.Series([1, 2, 1, None], dtype="category"),
    "objects": pd.Series([1, None, 2.5], dtype=object),
    "strings": pd.Series(["a", None, "bb"]),
    "dates": pd.Series(pd.to_datetime(["2001-01-01", None])),
    "empty": pd.Series([], dtype=float),
}


@pytest.mark.parametrize("name", SERIES)
@pytest.mark.parametrize("na_action", [None, "ignore"])
@pytest.mark.parametrize("f", [repr, lambda x: len(str(x)) * 100, lambda x: (x, 1), lambda x: None])
def test_series_map_gives_what_pandas_gives(name, na_action, f):
    try:
        expected = SERIES[name].map(f, na_action=na_action)
    except NotImplementedError:
        pytest.skip("pandas cannot hold these results as categories")
    pd.testing.assert_series_equal(SERIES[name].map(f, na_action=na_action, engine=pymr), expected)


def test_series_map_passes_keywords_and_errors():
    def scaled(x, by):
        return x // by

    series = pd.Series(range(100_000))
    pd.testing.assert_series_equal(series.map(scaled, engine=pymr, by=3), series // 3)
    with pytest.raises(ZeroDivisionError):
        series.map(scaled, engine=pymr, by=0)


@pytest.mark.parametrize("axis", [0, 1, "columns"])
@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("f", [lambda row, k: row.sum() + k, lambda row, k: row * k])
def test_frame_apply_gives_what_pandas_gives(axis, raw, f):
    frame = pd.DataFrame({"a": [1, 2, 3], "b": [0.5, 1.5, 2.5]}, index=list("xyz"))
    how = {"axis": axis, "raw": raw, "args": (2,)}
    assert frame.apply(f, engine=pymr, **how).equals(frame.apply(f, **how))


@pytest.mark.parametrize(
    "solve",
    [
        lambda f, workers: (
            optimize.differential_evolution(
                f, [(-2, 2)] * 2, rng=1, maxiter=10, updating="deferred", workers=workers
            ).x
        ),
        lambda f, workers: optimize.brute(f, [(-2, 2)] * 2, workers=workers),
        lambda f, workers: (
            optimize.minimize(f, [0, 0], method="L-BFGS-B", options={"workers": workers}).x
        ),
    ],
)
def test_scipy_optimisers_take_map_as_their_workers(solve):
    assert solve(optimize.rosen, pymr.map).tolist() == solve(optimize.rosen, map).tolist()


TYPED_PROGRAM = """
from typing import Any, assert_type
import numpy as np
from numpy.typing import NDArray
import pymr

def pair(a: int, b: str) -> bytes: return b""

assert_type(pymr.map(lambda x: x * 0.5, range(3)), list[float])
assert_type(pymr.map(str.upper, ["a"], workers=2, seed=1), list[str])
assert_type(pymr.map(pair, [1], "a"), list[bytes])
assert_type(pymr.map(len, ["a"], on_error="return"), list[int | Exception])
assert_type(pymr.map(float, np.zeros(3, np.int8)), NDArray[Any])
pymr.sort([1])
pymr.sorted([1])  # type: ignore[attr-defined]
"""


def test_a_type_checker_infers_the_results():
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "-c", TYPED_PROGRAM]
    run = subprocess.run(command, cwd=Path(__file__).parent.parent, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout


@pytest.mark.parametrize("engine", ["auto", "fork"])
def test_a_notebook_shows_progress_and_prints(engine, tmp_path):
    source = f"""
import time, pymr
def slow(x):
    time.sleep(0.01)
    print("item", x)
    return x * x
sum(pymr.map(slow, range(40), progress=True, workers=2, engine={engine!r}))
"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    nbclient.execute(notebook, cwd=tmp_path, timeout=60)
    outputs = notebook.cells[0].outputs
    printed = "".join(output.text for output in outputs if output.get("name") == "stdout")
    assert printed == "".join(f"item {x}\n" for x in range(40))
    assert outputs[-1].data["text/plain"] == str(sum(x * x for x in range(40)))
    (widgets,) = notebook.metadata.widgets.values()
    states = [widget["state"] for widget in widgets["state"].values()]
    assert [state["value"] for state in states if "bar_style" in state] == [40]


@pytest.mark.parametrize("engine", ["auto", "fork", "processes"])
@where_auto_forks
def test_a_notebook_shows_the_line_that_raised_in_a_worker(engine, tmp_path):
    definitions = """
import os, time, pymr
caller = os.getpid()
def invert(x, table=os.environ):
    time.sleep(0.01)
    return 1 / (os.getpid() == caller)
"""
    call = f"pymr.map(invert, range(10**4), workers=2, engine={engine!r})"
    sources = [definitions, call, "%xmode Verbose", call]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    nbclient.execute(notebook, cwd=tmp_path, timeout=60, allow_errors=True)
    for cell in notebook.cells[1::2]:
        (output,) = cell.outputs
        shown = re.sub(r"\x1b\[[\d;]*m", "", "\n".join(output.traceback))
        assert output.ename == "ZeroDivisionError"
        assert re.search(r"-> \d +return 1 / \(os.getpid\(\) == caller\)", shown), shown
    assert re.search(r"in invert\(x=\d+, table=<_Environ left in the worker>\)", shown), shown


def test_every_public_name_loads_on_first_use():
    program = """
import sys, pymr
assert not {"llvmlite", "pymr.serial", "pymr._ops.keyed"} & set(sys.modules)
assert set(pymr.__all__) <= set(dir(pymr))
from pymr import *
"""
    subprocess.run([sys.executable, "-c", program], check=True)
