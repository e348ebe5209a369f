"""Executors and fresh processes: the caller's settings, dead workers, and how a job ends."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np
import psutil
import pytest

import pymr
from tests.engines.support import eventually, on
from tests.support import run_script

PROCESSES = {"engine": "processes", "workers": 2}


class Log:
    def write(self, message):
        raise LookupError(message)


def complain(kind, flags):
    raise LookupError(kind)


@on(["threads", "thread pool", "fork", "process pool"])
@pytest.mark.parametrize(("mode", "handler"), [("call", complain), ("log", Log())])
def test_the_handler_of_float_errors_is_carried(how, mode, handler):
    with np.errstate(divide=mode, call=handler), pytest.raises(LookupError, match="divide by zero"):
        pymr.map(lambda x: np.float64(1) / x, [1, 0], **how)


@on(["process pool"])
def test_a_handler_that_cannot_be_pickled_matters_only_if_it_is_in_use(how):
    with np.errstate(call=threading.Lock().acquire):
        assert pymr.map(str, [1, 2], **how) == ["1", "2"]
        with np.errstate(over="call"), pytest.raises(pickle.PicklingError, match="np.errstate"):
            pymr.map(str, [1, 2], **how)


def test_a_dead_fresh_process_is_a_worker_error_with_its_exit_code():
    with pytest.raises(pymr.WorkerError, match=r"exit code 7\b") as caught:
        pymr.map(lambda x: x == 3 and os._exit(7), range(9), **PROCESSES)
    assert isinstance(caught.value.__cause__, BrokenExecutor)


def test_a_broken_pool_is_a_worker_error_then_and_afterwards():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for f in (os._exit, str):
            with pytest.raises(pymr.WorkerError) as caught:
                pymr.map(f, [1, 2], engine=pool)
            assert isinstance(caught.value.__cause__, BrokenExecutor)


def test_a_broken_thread_pool_is_a_worker_error():
    with ThreadPoolExecutor(1, initializer=lambda: 1 / 0) as pool:
        for _ in range(2):
            with pytest.raises(pymr.WorkerError):
                pymr.map(str, [1, 2], engine=pool)


def test_a_worker_that_dies_halfway_through_its_reply_is_not_waited_for():
    def die_while_replying(_):
        def send_half(connection, data):
            os.write(connection.fileno(), data[: len(data) // 2])
            os._exit(7)

        multiprocessing.connection.Connection._send = send_half

    with pytest.raises(pymr.WorkerError, match=r"exit code 7\b"):
        pymr.map(die_while_replying, [1], **PROCESSES)


def wait_for(path):
    while not path.exists():
        time.sleep(0.001)


@pytest.fixture
def patient(monkeypatch):
    """Periods that a busy machine cannot use up."""

    def lengthen(*names):
        for name in names:
            monkeypatch.setattr(f"pymr._engines.processes.{name}", 600)

    return lengthen


def test_after_an_error_an_item_may_finish_but_no_other_starts(tmp_path, patient):
    patient("_GRACE_SECONDS")

    def f(x):
        from pymr._engines import fresh_worker

        (tmp_path / f"began {x}").touch()
        if x == 0:
            wait_for(tmp_path / "began 2")
            raise ValueError
        while fresh_worker._worker.may_continue():
            time.sleep(0.001)
        (tmp_path / f"finished {x}").touch()

    with pytest.raises(ValueError):
        pymr.map(f, range(4), chunksize=2, **PROCESSES)
    assert sorted(os.listdir(tmp_path)) == ["began 0", "began 2", "finished 2"]


def test_after_an_error_a_long_item_is_interrupted_and_cleans_up(tmp_path, patient):
    patient("_CLEANUP_SECONDS")

    def f(x):
        if x == 0:
            wait_for(tmp_path / "began")
            raise ValueError
        try:
            (tmp_path / "began").touch()
            time.sleep(600)
        finally:
            (tmp_path / type(sys.exception()).__name__).touch()

    with pytest.raises(ValueError):
        pymr.map(f, range(2), **PROCESSES)
    assert (tmp_path / "KeyboardInterrupt").exists()


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def test_an_item_that_will_not_stop_is_killed_with_its_children(tmp_path):
    def f(x):
        if x == 0:
            wait_for(tmp_path / "began")
            raise ValueError
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        child = subprocess.Popen(["sleep", "600"])
        (tmp_path / "pids").write_text(f"{os.getpid()} {child.pid}")
        (tmp_path / "began").touch()
        child.wait()

    with pytest.raises(ValueError):
        pymr.map(f, range(2), **PROCESSES)
    pids = list(map(int, (tmp_path / "pids").read_text().split()))
    assert eventually(lambda: all(map(has_ended, pids)))


@contextmanager
def script(source, folder):
    command = [sys.executable, "-c", textwrap.dedent(source), str(folder)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, process_group=0, **pipes) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


STALLING = """
    import os, sys, time, pymr
    from pymr._engines import processes
    processes._GRACE_SECONDS = processes._CLEANUP_SECONDS = 600
    folder = sys.argv[1]
    def stall(x):
        try:
            os.mkdir(f"{folder}/began {x}")
            time.sleep(600)
        finally:
            time.sleep(0.05)
            os.mkdir(f"{folder}/cleaned {x}")
    try:
        pymr.map(stall, range(9), engine="processes", workers=2)
    except KeyboardInterrupt:
        print("interrupted")
"""


@pytest.mark.parametrize("press", [os.kill, os.killpg])
def test_ctrl_c_interrupts_the_items_at_once_and_in_silence(press, tmp_path):
    with script(STALLING, tmp_path) as caller:
        assert eventually(lambda: len(os.listdir(tmp_path)) == 2)
        press(caller.pid, signal.SIGINT)
        assert caller.communicate(timeout=60) == ("interrupted\n", "")
    assert sorted(os.listdir(tmp_path)) == ["began 0", "began 1", "cleaned 0", "cleaned 1"]


def test_ctrl_c_is_silent_while_the_workers_are_starting(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys, time\n"
        "if '--process-name' in sys.orig_argv:\n"
        f"    os.makedirs({str(tmp_path / 'starting')!r}, exist_ok=True)\n"
        "    time.sleep(600)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with script(STALLING, tmp_path) as caller:
        assert eventually((tmp_path / "starting").exists)
        os.killpg(caller.pid, signal.SIGINT)
        assert caller.communicate(timeout=60) == ("interrupted\n", "")


def test_workers_carry_on_if_the_caller_handles_ctrl_c(tmp_path):
    source = """
        import os, signal, pymr
        signal.signal(signal.SIGINT, lambda *_: None)
        press = lambda x: os.killpg(0, signal.SIGINT) or x
        print(pymr.map(press, range(3), engine="processes", workers=2))
    """
    with script(source, tmp_path) as caller:
        assert caller.communicate(timeout=60) == ("[0, 1, 2]\n", "")


@pytest.mark.parametrize("engine", ["threads", "processes"])
def test_a_script_that_leaves_an_imap_unfinished_exits(engine, tmp_path):
    source = f"""
        import os, sys, time, pymr
        began = sys.argv[1] + "/began"
        def f(x):
            if x:
                os.makedirs(began, exist_ok=True)
                time.sleep(600)
            while not os.path.exists(began):
                time.sleep(0.001)
        results = pymr.imap(f, range(9), engine={engine!r}, workers=2)
        next(results)
    """
    with script(source, tmp_path) as caller:
        assert caller.communicate(timeout=60) == ("", "")
        assert caller.returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize(
    ("result", "count"),
    [("b'x' * SIZE", 1), ("np.ones(SIZE // 8)", 1), ("np.ones(SIZE // 400)", 50)],
)
def test_a_large_result_costs_the_caller_about_twice_its_size(result, count):
    source = f"""
        import re, numpy as np, pymr
        SIZE = 10**8
        def peak():
            return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
        pymr.map(str, [1], engine="processes", workers=1)
        before = peak()
        pymr.map(lambda _: {result}, range({count}), engine="processes", workers=2)
        print((peak() - before) / SIZE)
    """
    assert float(run_script(source)) < 2.2
