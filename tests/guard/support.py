"""Jobs that are slow enough for `auto` to fork, and ways to judge them."""

import os
import textwrap
import time
from contextlib import suppress
from pathlib import Path

import pytest

import pymr
from tests.support import run_script

N = 60
ITEMS = range(N)
# Well past the items that the caller tries before it forks.
LATE = 40

# A trial in the caller sees an effect of every item. Only a worker sees the late ones.
EVERY_ITEM = pytest.param(ITEMS, id="every item")
ONE_LATE_ITEM = pytest.param(range(LATE, LATE + 1), id="one late item")
LATE_ITEMS = pytest.param(range(LATE // 2, N, 3), id="late items")
often_or_once = pytest.mark.parametrize("chosen", [EVERY_ITEM, ONE_LATE_ITEM])
early_or_late = pytest.mark.parametrize("chosen", [EVERY_ITEM, LATE_ITEMS])

_PRELUDE = """
import os, sys
import pymr
from tests.guard.support import ITEMS, LATE, N, burn, run
run(lambda i: burn(i), range(100))  # The first fork needs a longer job than later ones.
"""


def burn(value=None, seconds=0.0025):
    """Spends CPU time, since a sleeping item looks like one that waits for the outside world."""
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass
    return value


def run(f, items=ITEMS):
    return pymr.map(f, items, workers=2)


def from_workers(pairs):
    """The values of `(value, pid)` pairs, of which a fair share must have left the caller."""
    values, pids = zip(*pairs)
    assert pids.count(os.getpid()) < 0.7 * len(pids), "the job stayed in the caller"
    return list(values)


def unless_refused():
    """Where a worker has left a trace that cannot be undone, a clear error is right too."""
    return suppress(pymr.SideEffectError)


def in_new_process(source):
    """The output of a script that has this module's main names, and has forked before."""
    paths = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]
    path = os.pathsep.join(filter(None, paths))
    return run_script(_PRELUDE + textwrap.dedent(source), timeout=15, PYTHONPATH=path)
