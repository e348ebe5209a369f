"""Sorting, quantiles and searching, for the parallel and the serial operations alike."""
