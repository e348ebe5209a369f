import os
import signal

import pytest

from pymr._plan import payoff

# A shell's background job ignores Ctrl-C, and so would every process that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Otherwise a fault in the compiler only leaves the function to the interpreter.
os.environ["PYMR_RAISE_FAULTS"] = "1"


@pytest.fixture(autouse=True)
def a_small_process(monkeypatch):
    """Whether a job is worth a fork must not depend on the memory that earlier tests have used."""
    monkeypatch.setattr(payoff, "FORKING_A_GIGABYTE", 0.0)
