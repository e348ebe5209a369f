"""Keeps kernels, feeds them items, and collects their results."""
