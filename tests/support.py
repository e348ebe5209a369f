"""Helpers that many test modules share."""

import gc
import os
import signal
import subprocess
import sys
import textwrap
import threading
from contextlib import contextmanager

import numpy as np
import pytest

where_auto_forks = pytest.mark.skipif(sys.platform != "linux", reason="auto does not fork here")


def run_script(source, *args, timeout=60, **environment):
    """The standard output of `source` in a new interpreter, which must succeed."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(source), *map(str, args)],
        capture_output=True,
        text=True,
        timeout=timeout,
        env=os.environ | environment,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@contextmanager
def interrupted(after=0.1):
    """Press Ctrl-C during the block, which must end with KeyboardInterrupt."""
    # Python drops a Ctrl-C that lands in a finalizer, such as those of earlier tests' garbage.
    gc.collect()
    timer = threading.Timer(after, os.kill, (os.getpid(), signal.SIGINT))
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            yield
    finally:
        timer.cancel()
        timer.join()


def numpys_quantile(xs, q):
    if xs.dtype.kind == "f" and xs.itemsize < 8 and np.lib.NumpyVersion(np.__version__) < "2.4.1":
        pytest.skip("this NumPy rounds q to the type of the values")
    return np.quantile(xs, q)


def typed(values):
    """Compares equal only where the types match too."""
    return [(type(value), repr(value)) for value in values]


def is_prime(n):
    if n < 2:
        return False
    for divisor in range(2, n):
        if n % divisor == 0:
            return False
    return True


def collatz_steps(n):
    steps = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps
