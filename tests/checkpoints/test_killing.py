"""Finished work reaches the file whatever holds the job up, and outlasts SIGKILL."""

import subprocess
import sys

import pytest

from tests.checkpoints.support import saved
from tests.engines.support import eventually

# Item 30 never ends while the environment says so. Then it is told apart from saved results.
SCRIPT = """
import os, sys, time, numpy as np, pymr

def waiting(x):
    time.sleep(600 if x == 30 and "STUCK" in os.environ else 0.004 if QUICK else 0.06 * (x > 27))
    return x * x

def spinning(x):
    n = x
    while n == 30 and STUCK:
        n = n * n % 870
    return x * x

def bailing(x):
    return waiting(x) if x % 2 == 0 else x * x

STUCK, QUICK = "STUCK" in os.environ, "serial" not in sys.argv[2]
how = {"checkpoint": sys.argv[1], "checkpoint_key": 1, "workers": 2}
print(eval(sys.argv[2]) == [x * x for x in range(100)], pymr.last_run().items)
"""
BEFORE, FAR_AFTER = set(range(28)), set(range(90, 100))
CASES = {
    "pymr.map(waiting, range(100), engine='serial', **how)": BEFORE | {28, 29},
    "pymr.map(waiting, range(100), engine='fork', **how)": FAR_AFTER,
    "pymr.map(spinning, range(100), engine='native', chunksize=1, **how)": BEFORE | FAR_AFTER,
    "pymr.map(spinning, range(100), engine='threads', chunksize=50, **how)": FAR_AFTER,
    "[time.sleep(600 * STUCK) or x for x in pymr.imap(abs, np.arange(100)**2, **how)]": {0},
}


@pytest.mark.parametrize("call", CASES)
def test_a_job_that_is_held_up_and_killed_resumes(call, path):
    command = [sys.executable, "-c", SCRIPT, path, call]
    with subprocess.Popen(["env", "STUCK=1", *command]) as job:
        try:
            assert eventually(lambda: CASES[call].issubset(saved(path)))
        finally:
            job.kill()
    left = 100 - len(saved(path))
    command[-1] = call.replace("'serial'", "'threads'")
    assert subprocess.check_output(command, text=True) == f"True {left}\n"
