"""Parallel map and reduce for plain functions: the loop's answer, at C speed, on every core."""

from pymr import kernels, serial
from pymr._errors import InputError, PerformanceWarning, SideEffectError, WorkerError
from pymr._groups import Groups
from pymr._matches import Match, Matches
from pymr._ops.explaining import Explanation, explain
from pymr._ops.folding import reduce
from pymr._ops.keyed import map_reduce, reduce_by_key
from pymr._ops.mapping import filter, imap, map, starmap
from pymr._ops.ordering import argsort, sort
from pymr._ops.partitioning import partition
from pymr._ops.quantiles import quantile
from pymr._ops.searching import binary_search, linear_search, searchsorted
from pymr._ops.tables import table
from pymr._partitioning.queries import Partitions
from pymr._sources.text import lines, words

__all__ = [
    "Explanation",
    "Groups",
    "InputError",
    "Match",
    "Matches",
    "Partitions",
    "PerformanceWarning",
    "SideEffectError",
    "WorkerError",
    "argsort",
    "binary_search",
    "explain",
    "filter",
    "imap",
    "kernels",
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
