"""Parallel map and reduce for plain functions: the loop's answer, at C speed, on every core."""

import importlib
from typing import TYPE_CHECKING

from pymr._base.errors import (
    CheckpointError,
    InputError,
    PerformanceWarning,
    SideEffectError,
    WorkerError,
)
from pymr._base.runs import Run, last_run
from pymr._ops.mapping import filter, imap, map, starmap

if TYPE_CHECKING:
    from pymr import kernels, serial
    from pymr._io.text import lines, words
    from pymr._ops.explaining import Explanation, explain
    from pymr._ops.folding import reduce
    from pymr._ops.keyed import map_reduce, reduce_by_key
    from pymr._ops.ordering import argsort, sort
    from pymr._ops.partitioning import partition
    from pymr._ops.quantiles import quantile
    from pymr._ops.searching import binary_search, linear_search, searchsorted
    from pymr._ops.tables import table
    from pymr._partitioning.queries import Partitions
    from pymr._reducing.groups import Groups
    from pymr._searching.matches import Match, Matches

__all__ = [
    "CheckpointError",
    "Explanation",
    "Groups",
    "InputError",
    "Match",
    "Matches",
    "Partitions",
    "PerformanceWarning",
    "Run",
    "SideEffectError",
    "WorkerError",
    "argsort",
    "binary_search",
    "explain",
    "filter",
    "imap",
    "kernels",
    "last_run",
    "linear_search",
    "lines",
    "map",
    "map_reduce",
    "partition",
    "quantile",
    "reduce",
    "reduce_by_key",
    "searchsorted",
    "serial",
    "sort",
    "starmap",
    "table",
    "words",
]

# These load on first use, so that a program pays only for the families that it calls.
_MODULES = {"kernels": "kernels", "serial": "serial", "__pandas_udf__": "_ops.pandas_engine"}
_FAMILIES = {
    "_reducing.groups": ("Groups",),
    "_searching.matches": ("Match", "Matches"),
    "_ops.explaining": ("Explanation", "explain"),
    "_ops.folding": ("reduce",),
    "_ops.keyed": ("map_reduce", "reduce_by_key"),
    "_ops.ordering": ("argsort", "sort"),
    "_ops.partitioning": ("partition",),
    "_ops.quantiles": ("quantile",),
    "_ops.searching": ("binary_search", "linear_search", "searchsorted"),
    "_ops.tables": ("table",),
    "_partitioning.queries": ("Partitions",),
    "_io.text": ("lines", "words"),
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _MODULES:
            return importlib.import_module(f"pymr.{_MODULES[name]}")
        for family, names in _FAMILIES.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(f"pymr.{family}"), name)
                return globals()[name]
        raise AttributeError(f"module 'pymr' has no attribute {name!r}")
