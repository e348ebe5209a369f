"""Parallel map for plain Python functions: the loop's answer, at C speed, on every core."""

from pymr import kernels, serial
from pymr._errors import PerformanceWarning, SideEffectError, WorkerError
from pymr._ops.explaining import Explanation, explain
from pymr._ops.mapping import filter, imap, map, starmap

__all__ = [
    "Explanation",
    "PerformanceWarning",
    "SideEffectError",
    "WorkerError",
    "explain",
    "filter",
    "imap",
    "kernels",
    "map",
    "serial",
    "starmap",
]
