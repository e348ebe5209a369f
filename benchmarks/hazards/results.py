"""Results that a pickled copy does not stand in for."""

import dataclasses
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.hazards.harness import ITEMS, Run, job, scratch_folder, slow


def late_generator(x: int) -> Any:
    return (letter for letter in "ab") if slow(x) == 50 else x


@job
def unpicklable_result(run: Run) -> bool:
    """`f` returns a generator for one late item"""
    return list(run(late_generator, ITEMS)[50]) == ["a", "b"]


def new_folder(parent: Path, _: int) -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(dir=slow(parent))


@job
def temporary_directory(run: Run) -> bool:
    """`f` returns a `TemporaryDirectory` (right: it still exists)"""
    with scratch_folder() as parent:
        return all(Path(made.name).is_dir() for made in run(partial(new_folder, parent), ITEMS))


canvas = np.zeros((2, len(ITEMS)))


def column(x: int) -> Any:
    return canvas[:, slow(x)]


@job
def view(run: Run) -> bool:
    """`f` returns a view of a global array, and the caller writes to it"""
    for result in run(column, ITEMS):
        result.fill(1)
    return bool(canvas.all())


def marker(_: int) -> Any:
    return slow(dataclasses.KW_ONLY)


@job
def sentinel(run: Run) -> bool:
    """`f` returns a library's sentinel, and the caller tests it with `is`"""
    return all(result is dataclasses.KW_ONLY for result in run(marker, ITEMS))


class Recording(np.ndarray[Any, Any]):
    hertz = 0


def recording(x: int) -> Recording:
    samples = np.arange(4).view(Recording)
    samples.hertz = slow(x)
    return samples


@job
def array_attribute(run: Run) -> bool:
    """`f` returns an `ndarray` subclass with an attribute"""
    return [result.hertz for result in run(recording, ITEMS)] == list(ITEMS)
