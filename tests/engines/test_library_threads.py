"""BLAS and OpenMP are limited while a job runs, and left as they were found."""

import sys
import textwrap

import numpy as np
import pytest

import pymr
from tests.support import run_script

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Accelerate has no thread limit")

# Each test has an interpreter of its own, since the limits and their owner are the process's.
PRELUDE = """
import os, threading
from concurrent.futures import ThreadPoolExecutor
import numpy as np, sklearn.cluster, pymr
from threadpoolctl import threadpool_info, threadpool_limits
from pymr._engines import libraries

def limits(_=None):
    return {(pool["user_api"], pool["num_threads"]) for pool in threadpool_info()}

def everywhere(threads):
    return {("blas", threads), ("openmp", threads)}

def on_another_thread(f):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(f).result()

def in_a_fork(f):
    if not (pid := os.fork()):
        f()
        os._exit(0)
    assert os.waitpid(pid, 0)[1] == 0

# So many that each worker's share is one thread.
WORKERS = os.cpu_count() + 1
"""


def check(source):
    run_script(PRELUDE + textwrap.dedent(source), OMP_NUM_THREADS="4")


@pytest.mark.parametrize("engine", ["'threads'", "ThreadPoolExecutor(2)"])
def test_jobs_that_overlap_on_several_threads_restore_the_limits(engine):
    check(f"""
        def start():
            results = pymr.imap(limits, range(10**6), engine={engine}, workers=WORKERS)
            assert next(results) == everywhere(1)
            return results

        with threadpool_limits(4), ThreadPoolExecutor(1) as other:
            first, second = start(), other.submit(start).result()
            first.close()
            assert ("blas", 1) in limits()
            other.submit(second.close).result()
            assert limits() == other.submit(limits).result() == everywhere(4)
    """)


def test_chunks_that_overlap_in_a_remote_worker_restore_the_limits():
    check("""
        before = limits()
        with ThreadPoolExecutor(1) as other:
            first, second = libraries.threads_limited(1), libraries.threads_limited(1)
            first.__enter__()
            other.submit(second.__enter__).result()
            assert limits() == other.submit(limits).result() == everywhere(1)
            first.__exit__(None, None, None)
            assert ("openmp", 4) in limits()
            other.submit(second.__exit__, None, None, None).result()
            assert limits() == other.submit(limits).result() == before
    """)


def test_the_threads_of_the_users_pool_are_limited_and_restored():
    check("""
        with ThreadPoolExecutor(1) as pool:
            before = pool.submit(limits).result()
            assert pymr.map(limits, range(2), engine=pool, workers=WORKERS) == [everywhere(1)] * 2
            assert pool.submit(limits).result() == before
    """)


def test_any_thread_can_use_threadpoolctl_after_a_job():
    check("""
        def limited():
            with threadpool_limits(3):
                return limits()

        pymr.map(limits, range(2), engine="threads", workers=WORKERS)
        assert on_another_thread(limited) == everywhere(3)
    """)


def test_a_limit_that_the_user_sets_during_a_job_is_kept():
    check("""
        with threadpool_limits(4):
            with threadpool_limits(2):
                results = pymr.imap(str, range(10**6), engine="threads", workers=WORKERS)
                next(results)
            results.close()
            assert limits() == everywhere(4)
    """)


def test_limiting_a_fork_starts_no_threads_that_take_a_core():
    check("""
        def child():
            libraries.limit_in_fork(1)
            assert limits() == everywhere(1)
            with threadpool_limits(1):
                assert (np.ones((500, 500)) @ np.ones((500, 500)) == 500).all()
            policies = [os.sched_getscheduler(int(each)) for each in os.listdir("/proc/self/task")]
            assert len(policies) - policies.count(os.SCHED_IDLE) == 1
            with threadpool_limits(3):
                assert (np.ones((500, 500)) @ np.ones((500, 500)) == 500).all()

        with threadpool_limits(4):
            libraries.find()
            in_a_fork(child)
            assert limits() == everywhere(4)
    """)


def test_a_fork_can_use_its_share_of_blas_and_openmp_after_the_parent_has():
    check("""
        def work():
            points = np.random.default_rng(0).random((3000, 4))
            sklearn.cluster.KMeans(3, n_init=1).fit(points)
            assert (np.ones((500, 500)) @ np.ones((500, 500)) == 500).all()

        def child():
            libraries.limit_in_fork(2)
            assert limits() == {("blas", 2), ("openmp", 1)}
            work()

        with threadpool_limits(4):
            work()
            libraries.find()
            in_a_fork(child)
    """)


def test_auto_keeps_the_bits_of_products_that_blas_shares_out():
    matrix = np.random.default_rng(4).random((300, 300))

    def one_cell(k):
        return ((matrix + k) @ matrix)[7, 11]

    assert pymr.map(one_cell, range(200), workers=2) == list(map(one_cell, range(200)))
