"""Functions that fail on demand, and a look inside a checkpoint."""

import contextlib
import os
import sqlite3

import pytest

import pymr


def saved(path):
    """The indices of the items whose results are in the file."""
    if not os.path.exists(path):
        return []
    with contextlib.closing(sqlite3.connect(path)) as database:
        try:
            spans = database.execute("SELECT start, stop FROM blocks ORDER BY start").fetchall()
        except sqlite3.OperationalError:
            return []
    return [index for start, stop in spans for index in range(start, stop)]


def computed():
    return pymr.last_run().items


def fragile(x, flag):
    """It fails for every seventh item while the file `flag` exists, which no fingerprint shows."""
    if x % 7 == 3 and os.path.exists(flag):
        raise ValueError(x)
    return x * x


@contextlib.contextmanager
def refused(path, message):
    """With nothing changed, and nothing left behind."""
    before = {file: file.read_bytes() for file in path.parent.iterdir() if file.is_file()}
    with pytest.raises(pymr.CheckpointError, match=message):
        yield
    assert {file: file.read_bytes() for file in path.parent.iterdir() if file.is_file()} == before
