"""Each peer's way to map a function, with its workers started and its code compiled.

Peers are imported on use, so that pymr's first call finds none of their libraries loaded.
"""

import importlib
import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import FunctionType
from typing import Any

import numpy as np

from benchmarks.registry import Call, Prepared
from pymr._native._core import lib

CORES: int = lib.pymr_usable_cores()
THREAD_COUNTS = (1, 2, 4, 8)
CHUNKS_PER_WORKER = 16
DEALT_BLOCK = 64

Function = Callable[..., Any]


def loop(f: Function) -> Function:
    def run(xs: Sequence[Any], *more: Sequence[Any]) -> list[Any]:
        return list(map(f, xs, *more)) if more else [f(x) for x in xs]

    return run


def unboxed(column: Any) -> Any:
    """Python code runs several times faster on Python numbers than on NumPy's scalars."""
    return column.tolist() if isinstance(column, np.ndarray) and column.ndim == 1 else column


def chunk_size(items: int, workers: int) -> int:
    return max(1, items // (workers * CHUNKS_PER_WORKER))


def comprehension(f: Function) -> Function:
    return lambda *columns: loop(f)(*map(unboxed, columns))


def pool(f: Function, workers: int = CORES) -> Prepared:
    @contextmanager
    def start(*inputs: Any) -> Iterator[Call]:
        xs, *more = map(unboxed, inputs)
        size = chunk_size(len(xs), workers)
        with multiprocessing.Pool(workers) as processes:
            processes.starmap(f, [[column[0] for column in (xs, *more)]] * workers, 1)
            if more:
                yield lambda: processes.starmap(f, zip(xs, *more, strict=True), size)
            else:
                yield lambda: processes.map(f, xs, size)

    return Prepared(start)


def joblib(f: Function, workers: int = CORES) -> Prepared:
    """One task for each slice, since joblib's cost per task would swamp single items."""

    @contextmanager
    def start(*inputs: Any) -> Iterator[Call]:
        from joblib import Parallel, delayed

        columns = [unboxed(column) for column in inputs]
        size = chunk_size(len(columns[0]), workers)
        task = delayed(loop(f))

        def run(step: int = size) -> list[Any]:
            starts = range(0, len(columns[0]), size)
            parts = parallel(task(*(c[i : i + step] for c in columns)) for i in starts)
            return [result for part in parts for result in part]

        with Parallel(workers) as parallel:
            run(step=1)
            yield run

    return Prepared(start)


def prange(f: Function, dtype: type, threads: int = CORES, *, dealt: bool = False) -> Prepared:
    """Numba over one or two arrays. `f` is a Python function or a ctypes pointer.

    prange gives each thread one equal share. With `dealt`, threads take small blocks in turn,
    which is how its users balance uneven work.
    """

    @contextmanager
    def start(*inputs: Any) -> Iterator[Call]:
        os.environ["NUMBA_NUM_THREADS"] = str(max(CORES, *THREAD_COUNTS))
        numba: Any = importlib.import_module("numba")
        numba.set_num_threads(threads)
        scalar = numba.njit(f) if isinstance(f, FunctionType) else f
        item = scalar if len(inputs) == 2 else numba.njit(lambda x, _: scalar(x))

        def in_shares(xs: Any, ys: Any, out: Any) -> Any:
            for i in numba.prange(len(xs)):
                out[i] = item(xs[i], ys[i])
            return out

        def in_turns(xs: Any, ys: Any, out: Any) -> Any:
            for thread in numba.prange(threads):
                for first in range(thread * DEALT_BLOCK, len(xs), threads * DEALT_BLOCK):
                    for i in range(first, min(first + DEALT_BLOCK, len(xs))):
                        out[i] = item(xs[i], ys[i])
            return out

        compiled = numba.njit(in_turns if dealt else in_shares, parallel=True)
        xs, ys = np.asarray(inputs[0]), np.asarray(inputs[-1])
        compiled(xs[:1], ys[:1], np.empty(1, dtype))
        yield lambda: compiled(xs, ys, np.empty(len(xs), dtype))

    return Prepared(start)
