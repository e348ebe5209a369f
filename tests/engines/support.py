"""Slow functions and engine lists for the tests of running a function."""

import os
import time

import pytest

# At PAUSE seconds each, this many items make `auto` leave the caller.
N = 40
PAUSE = 0.002

# "processes" starts new interpreters for each call, so most tests use the warm "process pool".
INHERITING = ["auto", "threads", "fork", "thread pool"]
WARM = [*INHERITING, "process pool"]
EVERY = [*WARM, "processes"]
ISOLATED = ["auto", "fork", "process pool", "processes"]


def on(engines):
    """Run a test with `how`, the options that select each of these engines."""
    return pytest.mark.parametrize("how", engines, indirect=True)


def slow(value):
    time.sleep(PAUSE)
    return value


def slow_pid(_):
    return slow(os.getpid())


def left_the_caller(pids):
    return bool(set(pids) - {os.getpid()})


def described(error):
    return "\n".join([str(error), *getattr(error, "__notes__", [])])


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True
