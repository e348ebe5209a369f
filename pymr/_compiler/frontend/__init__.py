"""Follows the bytecode, and asks each value what an instruction does to it."""
