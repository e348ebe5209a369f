"""Finds the side effects that would be lost if a function ran in another process."""
