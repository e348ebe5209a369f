"""Forked children, and what a process holds."""

import faulthandler
import os
import random
import signal
import sys
import time
import traceback

import psutil

_HANG_SECONDS = 30


def in_a_child(action, rng, seconds=_HANG_SECONDS):
    """Starts `action(rng)` in a fork, with a generator of its own, and returns the process id."""
    own = random.Random(rng.random())
    if pid := os.fork():
        return pid
    try:
        faulthandler.register(signal.SIGALRM, chain=True)
        signal.alarm(seconds)
        action(own)
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
    finally:
        os._exit(1)


def expect_success(pid):
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert status == 0, f"a forked child ended with status {status}"


def workers():
    """The resource trackers, which loky starts once, stay until this process ends."""
    return [child for child in psutil.Process().children() if not _is_a_tracker(child)]


def _is_a_tracker(process):
    try:
        return "resource_tracker import main" in " ".join(process.cmdline())
    except psutil.NoSuchProcess:
        return False


def expect_no_workers():
    children = workers()
    assert not children, f"left behind: {children}"


def holdings():
    # A thread outlives its `join` by a moment.
    time.sleep(0.3)
    process = psutil.Process()
    return process.memory_info().rss, process.num_threads(), process.num_fds()
