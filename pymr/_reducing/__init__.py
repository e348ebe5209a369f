"""Partial results that can be made in any worker, and merged in the caller."""
