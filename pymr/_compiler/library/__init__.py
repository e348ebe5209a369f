"""Built-ins that branch or loop, written in the Python that the translator reads.

These functions are inlined like the user's own helpers. In them, `raise` hands the item to the
interpreter, and tests of a value's type are decided while compiling.
"""
