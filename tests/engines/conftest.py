import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

import pymr
from pymr._plan import payoff
from tests.engines.support import slow_pid


@pytest.fixture(scope="session", autouse=True)
def past_the_first_fork():
    """The first fork needs a longer job than later ones, and any test may be first."""
    pymr.map(slow_pid, range(150), workers=2)


@pytest.fixture(autouse=True)
def cheap_forks(monkeypatch):
    """These tests are of what is safe, so their short jobs pay even on a busy machine."""
    monkeypatch.setattr(payoff, "FORKING", 0.001)


@pytest.fixture(scope="session")
def process_pool():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        yield executor


@pytest.fixture
def how(request):
    if request.param == "thread pool":
        with ThreadPoolExecutor(2) as executor:
            yield {"engine": executor, "workers": 2}
    elif request.param == "process pool":
        yield {"engine": request.getfixturevalue("process_pool"), "workers": 2}
    else:
        yield {"engine": request.param, "workers": 2}


@pytest.fixture(autouse=True)
def no_spinning_threads():
    """BLAS threads spin for a while after an earlier test, and `auto` waits until they stop."""
    while True:
        before = time.process_time()
        time.sleep(0.005)
        if time.process_time() - before < 0.002:
            return
