import itertools
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import pymr
from pymr._native import cores
from tests.engines.support import EVERY, WARM, N, eventually, left_the_caller, on, slow, slow_pid
from tests.support import interrupted, run_script, where_auto_forks


def is_running(pid):
    listing = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return listing.stdout.strip()[:1] not in ("", "Z")


@on(["auto", "fork", "processes"])
@where_auto_forks
def test_a_dead_worker_is_an_error_with_its_exit_code(how):
    caller = os.getpid()

    def die(x):
        if slow(x) == 30 and os.getpid() != caller:
            os._exit(9)

    with pytest.raises(pymr.WorkerError, match=r"\b9\b"):
        pymr.map(die, range(N), **how)
    assert pymr.map(slow, range(N), **how) == list(range(N))


def test_a_killed_worker_is_an_error_that_names_the_signal():
    caller = os.getpid()

    def die(x):
        if x == 3 and os.getpid() != caller:
            os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(pymr.WorkerError, match="9|SIGKILL"):
        pymr.map(die, range(N), engine="fork", workers=2)


@pytest.mark.parametrize("engine", ["auto", "fork", "processes"])
@where_auto_forks
def test_workers_end_when_the_caller_is_killed(engine, tmp_path):
    source = f"""if True:
        import os, time, pymr
        caller = os.getpid()
        def f(x):
            if os.getpid() != caller:
                os.mkdir({str(tmp_path)!r} + f"/{{os.getpid()}}")
                time.sleep(60)
            time.sleep(0.002)
        pymr.map(f, range(10**5), engine={engine!r}, workers=2)
    """
    with subprocess.Popen([sys.executable, "-c", source], stderr=subprocess.DEVNULL) as caller:
        started = eventually(lambda: os.listdir(tmp_path), seconds=100)
        caller.kill()
    assert started
    assert eventually(lambda: not any(map(is_running, os.listdir(tmp_path))))


@on(["auto", "fork", "processes"])
@where_auto_forks
def test_no_worker_outlives_its_call(how):
    workers = set(pymr.map(slow_pid, range(N), **how)) - {os.getpid()}
    assert workers
    assert not any(map(is_running, workers))


def test_calls_leave_no_children_descriptors_or_threads():
    source = """
        import contextlib, itertools, os, threading, pymr
        def exercise():
            for engine in ("fork", "threads"):
                how = {"engine": engine, "workers": 2}
                pymr.map(str, range(20), **how)
                with contextlib.suppress(ValueError):
                    pymr.map(int, ["1", "x", "3"], **how)
                next(pymr.imap(str, itertools.count(), **how))
            with contextlib.suppress(pymr.WorkerError):
                pymr.map(os._exit, [1, 1], engine="fork", workers=2)
            return len(os.listdir("/dev/fd")), threading.active_count()
        counts = [exercise() for _ in range(4)]
        assert counts[-1] <= counts[0], counts
        try:
            print(os.waitpid(-1, os.WNOHANG))
        except ChildProcessError:
            print("no children")
    """
    assert run_script(source) == "no children"


@on(EVERY)
def test_ctrl_c_stops_a_call_and_the_next_one_works(how):
    with interrupted():
        pymr.map(slow, range(10**6), **how)
    assert pymr.map(str, range(5), **how) == list("01234")


def test_ctrl_c_ends_workers_in_the_middle_of_an_item(tmp_path):
    def stall(_):
        os.mkdir(f"{tmp_path}/{os.getpid()}")
        time.sleep(600)

    with interrupted(after=0.3):
        pymr.map(stall, range(2), engine="fork", workers=2)
    assert not any(map(is_running, os.listdir(tmp_path)))


@on(["auto", "fork", "processes"])
def test_captured_data_is_not_pickled_for_each_chunk(how, tmp_path):
    class Table(dict):
        def __reduce__(self):
            with open(tmp_path / "picklings", "a") as file:
                file.write("x")
            return dict, (dict(self),)

    (tmp_path / "picklings").touch()
    table = Table({x: -x for x in range(N)})
    results = pymr.map(lambda x: slow(table[x]), range(N), chunksize=1, **how)
    assert results == [-x for x in range(N)]
    assert len((tmp_path / "picklings").read_text()) < N / 4


def blas_threads():
    return max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")


@pytest.mark.skipif(sys.platform == "darwin", reason="Accelerate has no thread limit")
@on(["threads", "fork", "processes"])
def test_blas_threads_are_shared_among_workers_and_restored(how):
    def multiply(_):
        np.ones((50, 50)) @ np.ones((50, 50))
        return blas_threads()

    before = blas_threads()
    assert max(pymr.map(multiply, range(6), **how)) <= max(1, os.cpu_count() // 2)
    assert blas_threads() == before


@pytest.mark.parametrize(
    "membership, files, expected",
    [
        ("0::/\n", {"cpu.max": "150000 100000\n"}, 1.5),
        ("0::/\n", {"cpu.max": "max 100000\n"}, None),
        ("0::/a/b\n", {"a/cpu.max": "50000 100000\n", "a/b/cpu.max": "400000 100000\n"}, 0.5),
        ("0::/seen/from/the/host\n", {"cpu.max": "150000 100000\n"}, 1.5),
        ("3:cpu:/\n", {"cpu/cpu.cfs_quota_us": "150000", "cpu/cpu.cfs_period_us": "100000"}, 1.5),
        ("3:cpu:/\n", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, None),
        ("", {}, None),
    ],
)
def test_the_cpu_quota_is_the_tightest_in_the_cgroup_tree(tmp_path, membership, files, expected):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cores.quota(tmp_path, membership) == expected


def test_cheap_jobs_neither_compile_nor_fork():
    source = """
        import os, sys, pymr
        forks = []
        os.register_at_fork(before=lambda: forks.append(1))
        assert pymr.map(lambda x: x + 1, range(10)) == list(range(1, 11))
        has_compiled = "llvmlite" in sys.modules
        assert pymr.map(str.upper, ["ab"] * 10**6) == ["AB"] * 10**6
        print(len(forks), has_compiled)
    """
    assert run_script(source) == "0 False"


@where_auto_forks
def test_a_few_heavy_items_leave_the_caller():
    pids = pymr.map(lambda _: time.sleep(0.15) or os.getpid(), range(4), workers=2)
    assert left_the_caller(pids)


def test_one_worker_means_the_caller():
    assert not left_the_caller(pymr.map(slow_pid, range(N), workers=1))


def test_a_daemon_process_keeps_the_job_to_itself():
    source = """
        import multiprocessing, os, time, pymr
        def job():
            pids = pymr.map(lambda _: time.sleep(0.002) or os.getpid(), range(100), workers=2)
            return set(pids) == {os.getpid()}
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply(job))
    """
    assert run_script(source) == "True"


@on(WARM)
def test_dropping_an_endless_imap_stops_the_work(how, tmp_path):
    def touch(x):
        os.mkdir(f"{tmp_path}/{x}")
        return slow(x)

    def has_settled():
        before = len(os.listdir(tmp_path))
        time.sleep(0.05)
        return len(os.listdir(tmp_path)) == before

    source = itertools.count()
    results = pymr.imap(touch, source, **how)
    assert list(itertools.islice(results, 5)) == [0, 1, 2, 3, 4]
    del results
    assert eventually(has_settled)
    assert next(source) < 10_000
