"""`pymr bench`: the C kernels on more and more threads, against their serial form."""

import importlib.util
import io
import os
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import pymr
from pymr._commands.output import Result
from pymr._commands.progress import Progress
from pymr._native.cores import default_workers

_ITEMS = {"slow_twice": 500_000, "is_prime": 50_000}


class Timing(NamedTuple):
    kernel: str
    items: int
    threads: int
    serial_ms: float
    parallel_ms: float
    speedup: float


def run(args: Namespace, progress: Progress) -> Result:
    if args.plot:
        _check_can_plot(args.plot)
    most = default_workers()
    counts = sorted({most, *(1 << power for power in range(most.bit_length()))})
    progress.expect(len(_ITEMS) * (1 + len(counts)) * args.repeat, " runs")

    def fastest(call: Callable[[], Any]) -> tuple[float, Any]:
        seconds = []
        for _ in range(args.repeat):
            start = time.perf_counter()
            answer = call()
            seconds.append(time.perf_counter() - start)
            progress.advance(1)
        return min(seconds), answer

    timings = []
    for name, items in _ITEMS.items():
        kernel, xs = getattr(pymr.kernels, name), np.arange(args.items or items)
        serial, expected = fastest(partial(pymr.serial.map, kernel, xs))
        for threads in counts:
            parallel, answer = fastest(partial(pymr.map, kernel, xs, workers=threads))
            if not np.array_equal(answer, expected):
                raise RuntimeError(f"{name} on {threads} threads differs from its serial form")
            figures = round(serial * 1e3, 3), round(parallel * 1e3, 3), round(serial / parallel, 2)
            timings.append(Timing(name, len(xs), threads, *figures))
    if args.plot:
        _write_whole(args.plot, _plot(timings, counts, args.plot.suffix[1:].lower()))
    return Result(Timing._fields, timings)


def _check_can_plot(path: Path) -> None:
    if importlib.util.find_spec("matplotlib") is None:
        raise ImportError("--plot needs Matplotlib: install pymr with its `plot` extra")
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError(f"{path}: the name given to --plot must end in .png, .svg or .pdf")
    if not path.parent.is_dir():
        raise ValueError(f"{path}: there is no folder {path.parent}")


def _plot(timings: list[Timing], counts: list[int], kind: str) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(layout="constrained")
    axes = figure.subplots()
    axes.plot(counts, counts, ":", color="grey", label="ideal")
    for name in _ITEMS:
        axes.plot(counts, [row.speedup for row in timings if row.kernel == name], "o-", label=name)
    axes.set(xlabel="threads", ylabel="speedup over serial C", xticks=counts, ylim=(0, None))
    axes.legend()
    image = io.BytesIO()
    figure.savefig(image, format=kind)
    return image.getvalue()


def _write_whole(path: Path, content: bytes) -> None:
    draft = path.with_name(f".pymr-{os.getpid()}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
