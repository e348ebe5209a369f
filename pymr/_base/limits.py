"""Limits of the machine's numbers."""

# Every int up to this one is a float too.
EXACT_IN_FLOAT = 2**53
