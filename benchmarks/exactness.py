"""Whether native code gave the interpreter's answer, and for how many items it ran."""

import sys
from collections.abc import Callable, Iterable, Sequence
from types import FrameType
from typing import Any

import numpy as np

import pymr


def fingerprint(outcome: object) -> tuple[object, ...]:
    """Equal only for the same types and bits, or the same exception and message.

    All NaNs count as one: the sign of a computed NaN varies between builds of CPython itself.
    """
    if isinstance(outcome, Exception):
        return type(outcome), str(outcome)
    if isinstance(outcome, tuple | list):
        return type(outcome), *map(fingerprint, outcome)
    if isinstance(outcome, np.ndarray):
        return type(outcome), outcome.dtype, fingerprint(outcome.tolist())
    if isinstance(outcome, float | np.floating):
        return type(outcome), float(outcome).hex()
    if isinstance(outcome, complex | np.complexfloating):
        return type(outcome), float(outcome.real).hex(), float(outcome.imag).hex()
    return type(outcome), outcome


def run_natively(f: Callable[..., Any], rows: Iterable[Sequence[Any]]) -> tuple[list[Any], int]:
    """pymr's outcomes, and how many of them it left to the interpreter."""
    interpreted = depth = 0

    def count_outermost_calls(frame: FrameType, event: str, _: object) -> None:
        nonlocal interpreted, depth
        if frame.f_code is f.__code__:
            interpreted += event == "call" and depth == 0
            depth += (event == "call") - (event == "return")

    columns = [list(column) for column in zip(*rows, strict=True)]
    previous = sys.getprofile()
    sys.setprofile(count_outermost_calls)
    try:
        outcomes = pymr.map(f, *columns, engine="native", on_error="return")
    finally:
        sys.setprofile(previous)
    return outcomes, interpreted


def native_share(f: Callable[..., Any], columns: Sequence[Sequence[Any]]) -> float:
    if not pymr.explain(f, *columns).compiled:
        return 0.0
    outcomes, interpreted = run_natively(f, zip(*columns, strict=True))
    return 1 - interpreted / len(outcomes)
