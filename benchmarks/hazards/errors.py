"""Jobs that end early."""

import os
import threading
import time
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.hazards.harness import CALLER, ITEMS, Run, job, raised, scratch_folder, slow


def first_letter(text: str) -> Any:
    return next(iter(slow(text)))


@job
def stop_iteration(run: Run) -> bool:
    """`f` raises StopIteration"""
    return bool(raised(StopIteration, lambda: run(first_letter, ["a"] * 50 + ["", "c"])))


class Rejected(Exception):
    def __init__(self, code: int, reason: str) -> None:
        super().__init__(f"{code}: {reason}")
        self.code = code


def reject(x: int) -> None:
    if slow(x) == 50:
        raise Rejected(404, "gone")


@job
def custom_exception(run: Run) -> bool:
    """`f` raises an exception whose `__init__` takes two arguments"""
    error = raised(Rejected, lambda: run(reject, ITEMS))
    return bool(error) and (str(error), error.code) == ("404: gone", 404)


def fail_out_of_order(x: int) -> None:
    time.sleep(0.3 if x == 10 else 0.005)
    if x >= 10:
        raise ValueError(x)


@job
def first_error(run: Run) -> bool:
    """An early item raises after a later one"""
    return str(raised(ValueError, lambda: run(fail_out_of_order, ITEMS))) == "10"


def die(x: int) -> None:
    if slow(x) == 50 and os.getpid() != CALLER:
        os._exit(9)


@job
def dead_worker(run: Run) -> bool:
    """A worker exits (right: an error, and the next call works)"""
    return bool(raised(Exception, lambda: run(die, ITEMS))) and run(slow, ITEMS) == list(ITEMS)


def fail_among_leases(folder: Path, x: int) -> None:
    if slow(x) == 20:
        time.sleep(0.1)
        raise ValueError(x)
    lease = folder / str(x)
    try:
        lease.touch()
        time.sleep(0.03 if x > 20 else 0)
    finally:
        lease.unlink(missing_ok=True)


@job
def finally_after_error(run: Run) -> bool:
    """An item raises while another is inside `try` (right: its `finally` runs)"""
    with scratch_folder() as folder:
        error = raised(ValueError, lambda: run(partial(fail_among_leases, folder), ITEMS))
        return bool(error) and not any(folder.iterdir())


def stall(x: int) -> None:
    if slow(os.getpid()) != CALLER:
        time.sleep(60)


@job
def killed_caller(run: Run) -> bool:
    """The caller is killed (right: its workers end)"""
    # The verdict is read once every process that holds the pipe has ended.
    print("right", flush=True)
    threading.Timer(2, os.kill, (CALLER, 9)).start()
    run(stall, ITEMS)
    return False
