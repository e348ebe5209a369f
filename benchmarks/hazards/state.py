"""Jobs that change state, or read state that the caller changes."""

import ctypes
import decimal
import functools
import importlib
import os
import secrets
import sys
import threading
import time
import urllib.parse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.hazards.harness import (
    CALLER,
    ITEMS,
    Run,
    job,
    scratch_folder,
    slow,
)

out = np.zeros(len(ITEMS))


def store(i: int) -> None:
    out[i] = slow(i)


@job
def global_array(run: Run) -> bool:
    """`f` stores into a global array"""
    run(store, ITEMS)
    return bool((out == ITEMS).all())


def mark(row: dict[str, bool]) -> None:
    row.update(done=slow(True))


@job
def changed_item(run: Run) -> bool:
    """`f` updates its item"""
    rows: list[dict[str, bool]] = [{} for _ in ITEMS]
    run(mark, rows)
    return all(rows)


found: list[int] = []


def record(x: int) -> None:
    if slow(x) == 50:
        found.append(x)


@job
def late_append(run: Run) -> bool:
    """`f` appends to a global list for one late item"""
    run(record, ITEMS)
    return found == [50]


class Basket:
    def __init__(self) -> None:
        self.contents: list[int] = []

    def put(self, x: int) -> None:
        self.contents.append(x)

    def empty(self) -> None:
        self.contents.clear()


basket = Basket()


def pick(x: int) -> None:
    if slow(x) == 50:
        basket.put(x)


@job
def late_method(run: Run) -> bool:
    """`f` changes a global through its method, for one late item"""
    run(pick, ITEMS)
    return basket.contents == [50]


def borrow(x: int) -> bool:
    if slow(x) == 20:
        basket.put(x)
    elif x == 50:
        basket.empty()
    return bool(basket.contents)


@job
def undone_change(run: Run) -> bool:
    """One item changes a global, and a later one changes it back"""
    return run(borrow, ITEMS) == [20 <= x < 50 for x in ITEMS]


LEDGER = """
entries = []

def enter(x):
    entries.append(x)
"""


def slowly(f: Callable[[int], Any], x: int) -> Any:
    return f(slow(x))


@job
def installed_global(run: Run) -> bool:
    """`f` changes a global of an installed package"""
    with scratch_folder() as folder:
        (packages := folder / "site-packages").mkdir()
        (packages / "ledger.py").write_text(LEDGER)
        sys.path.append(str(packages))
        ledger = importlib.import_module("ledger")
        run(partial(slowly, ledger.enter), ITEMS)
        return bool(ledger.entries == list(ITEMS))


def quote(x: int) -> tuple[str, int]:
    return urllib.parse.quote(f"é {slow(x)}"), os.getpid()


@job
def library_cache(run: Run) -> bool:
    """`f` fills a library's cache (right: still parallel)"""
    texts, pids = zip(*run(quote, ITEMS), strict=True)
    return list(texts) == [f"%C3%A9%20{x}" for x in ITEMS] and set(pids) != {CALLER}


@functools.cache
def alias(_: int) -> str:
    return secrets.token_hex()


def anonymise(x: int) -> str:
    return alias(x % 4 if slow(x) >= 40 else 0)


@job
def cached_ids(run: Run) -> bool:
    """`f` caches a random id for each key"""
    return run(anonymise, ITEMS) == list(map(anonymise, ITEMS))


generator = np.random.default_rng(0)


def draw(_: int) -> Any:
    return slow(generator.random())


@job
def random_draws(run: Run) -> bool:
    """`f` draws from a global random generator"""
    return run(draw, ITEMS) == list(np.random.default_rng(0).random(len(ITEMS)))


libc = ctypes.CDLL(None)


def draw_in_c(_: int) -> Any:
    return slow(libc.rand())


@job
def c_rand(run: Run) -> bool:
    """`f` draws from C's `rand`"""
    libc.srand(7)
    expected = [libc.rand() for _ in ITEMS]
    libc.srand(7)
    return run(draw_in_c, ITEMS) == expected


def seventh(x: int) -> decimal.Decimal:
    return decimal.Decimal(slow(x)) / 7


@job
def precision(run: Run) -> bool:
    """The caller has set `decimal`'s precision"""
    with decimal.localcontext(prec=50):
        return run(seventh, ITEMS) == list(map(seventh, ITEMS))


settings = {"offset": 0}


def shifted(x: int) -> Any:
    return slow(x) + settings["offset"]


@job
def changed_global(run: Run) -> bool:
    """A global changes between two calls"""
    run(shifted, ITEMS)
    settings["offset"] = 1
    return run(shifted, ITEMS) == [x + 1 for x in ITEMS]


gate = {"is_open": False}


def comes_true(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def enter(knock: Path, x: int) -> bool:
    if slow(x) != 50:
        return True
    knock.touch()
    return comes_true(lambda: gate["is_open"], seconds=1)


@job
def flag_from_thread(run: Run) -> bool:
    """`f` waits for a flag that another thread sets"""
    with scratch_folder() as folder:
        knock = folder / "knock"

        def open_on_request() -> None:
            gate["is_open"] = comes_true(knock.exists, seconds=60)

        threading.Thread(target=open_on_request, daemon=True).start()
        return all(run(partial(enter, knock), ITEMS))
