"""Temporary files that last as long as an object does."""

import os
import tempfile
import weakref
from contextlib import suppress


def scratch_file(owner: object) -> str:
    descriptor, path = tempfile.mkstemp(prefix="pymr-")
    os.close(descriptor)
    weakref.finalize(owner, _remove, path, os.getpid())
    return path


def _remove(path: str, maker: int) -> None:
    # A forked worker may drop its copy of the owner while the caller still reads.
    if os.getpid() == maker:
        with suppress(FileNotFoundError):
            os.remove(path)
