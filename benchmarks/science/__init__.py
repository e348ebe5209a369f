"""Simulations and array code, as scientists write them, with no regard for what compiles."""
