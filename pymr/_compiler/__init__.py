"""Turns plain Python functions into native kernels.

Native code gives the interpreter's exact answer for an item, or bails out and leaves that item to
the interpreter. It has no side effects, so bailing out is always safe.

This package imports nothing by itself: a job that is never compiled does not pay for it.
"""
