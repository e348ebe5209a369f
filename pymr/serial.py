"""Single-threaded baselines: plain loops, and the core's serial C functions.

Each takes the arguments of its parallel form. It checks `workers`, `chunksize`, `progress` and
`engine`, and ignores them.
"""

from pymr._serial.folding import map_reduce, reduce, reduce_by_key
from pymr._serial.mapping import filter, imap, map, starmap
from pymr._serial.ordering import argsort, quantile, sort
from pymr._serial.partitioning import partition
from pymr._serial.searching import binary_search, linear_search, searchsorted

__all__ = [
    "argsort",
    "binary_search",
    "filter",
    "imap",
    "linear_search",
    "map",
    "map_reduce",
    "partition",
    "quantile",
    "reduce",
    "reduce_by_key",
    "searchsorted",
    "sort",
    "starmap",
]
