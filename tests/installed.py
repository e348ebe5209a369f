"""Checks an installed wheel, from a folder that has README.md. It needs no pytest."""

import contextlib
import datetime
import io
import re
import sys
from pathlib import Path

import pymr


def check_the_readme():
    text, namespace = Path("README.md").read_text(encoding="utf-8"), {"__name__": "__main__"}
    examples = re.findall(r"```python\n(.*?)```\n\n```output\n(.*?)```", text, re.DOTALL)
    assert examples
    for code, shown in examples:
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(code, namespace)
        assert output.getvalue() == shown


def check_the_counts_of_constants():
    """Newer headers take no reference to them, and Python 3.11 aborts once they run out."""
    table, day = {"a": [1]}, datetime.date(2024, 1, 1)

    def mixed(x):
        return [None, x > 1, len(table["a"]), day, {"k": None}][x % 5]

    def counts_after(calls):
        for _ in range(calls):
            assert pymr.map(mixed, range(50), engine="native") == list(map(mixed, range(50)))
        return [sys.getrefcount(each) for each in (None, True, False)]

    before = counts_after(100)
    assert all(now > then - 500 for now, then in zip(counts_after(1000), before, strict=True))


if __name__ == "__main__":
    assert "site-packages" in pymr.__file__
    check_the_readme()
    check_the_counts_of_constants()
