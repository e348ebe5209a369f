"""Compares arrays that have crossed the boundary with the loop's, down to their memory."""

import numpy as np

import pymr
from benchmarks.exactness import fingerprint, parts_of


def arrays_in(value, seen):
    if isinstance(value, np.ndarray):
        yield value
    elif id(value) not in seen and not isinstance(value, type):
        seen[id(value)] = value
        for part in parts_of(value) or ():
            yield from arrays_in(part, seen)


def root_of(array):
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array


def memory_of(result, older):
    """How each array in it lies, and what it is or views among those before it."""
    known, roots, found = list(older), [root_of(each) for each in older], []
    for array in arrays_in(result, {}):
        root = root_of(array)
        known.append(array)
        roots.append(root)
        place = (array.strides, array.ctypes.data - root.ctypes.data) if array.size else None
        identity = [each is array for each in known].index(True)
        sharing = [each is root for each in roots].index(True)
        flags = array.flags.owndata, array.flags.writeable, array.flags.c_contiguous
        found.append((type(array), place, flags, identity, sharing))
    return found


def check_like_the_loop(f, *columns, older=(), is_native=True):
    """`older` holds the arrays that `f` captures."""
    found = list(pymr.imap(f, *columns, engine="native", on_error="return"))
    run = pymr.last_run()
    older = list(arrays_in([older, [c for c in columns if not isinstance(c, range)]], {}))
    for result, args in zip(found, zip(*columns, strict=True), strict=True):
        try:
            expected = f(*args)
        except Exception as error:
            expected = error
        assert fingerprint(result) == fingerprint(expected), args
        assert memory_of(result, older) == memory_of(expected, older), args
    assert run.native == len(found) or not is_native, run.reason
    return found
