"""The core's scan of delimited text."""

from pymr._native._core import ffi, lib


def scan_rows(text: memoryview, separator: str, width: int) -> tuple[int, int, bool]:
    """Of the whole rows at the start: their bytes, their lines, and whether all are well formed."""
    found = ffi.new("pymr_rows *")
    lib.pymr_scan_rows(ffi.from_buffer(text), len(text), separator.encode(), width, found)
    return found.size, found.lines, bool(found.is_regular)
