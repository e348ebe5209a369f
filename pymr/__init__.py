"""Parallel map for plain Python functions: the loop's answer, at C speed, on every core."""

from pymr import kernels, serial
from pymr._ops.explaining import Explanation, explain
from pymr._ops.mapping import map

__all__ = ["Explanation", "explain", "kernels", "map", "serial"]
