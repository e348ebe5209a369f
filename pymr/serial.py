"""Single-threaded baselines: plain loops, and the core's serial C functions.

Each takes the arguments of its parallel form. It checks `workers`, `chunksize`, `progress` and
`engine`, and ignores them.
"""

from pymr._serial.mapping import filter, imap, map, starmap

__all__ = [
    "filter",
    "imap",
    "map",
    "starmap",
]
