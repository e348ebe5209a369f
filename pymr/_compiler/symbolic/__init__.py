"""The interpreter's state, with types and nodes in place of values."""
