"""Searches of sequences, sorted or not."""
