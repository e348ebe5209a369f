"""Arrays as sets, by the very operations that NumPy uses."""

from typing import Any

from numpy import asarray, concatenate, isin, sort, unique

from pymr._compiler.arrays.naming import numpy_targets
from pymr._compiler.symbolic.rules import replaces


@replaces(*numpy_targets("union1d"))
def _union1d(ar1: Any, ar2: Any) -> Any:
    return unique(concatenate((asarray(ar1).ravel(), asarray(ar2).ravel())))


@replaces(*numpy_targets("intersect1d"))
def _intersect1d(ar1: Any, ar2: Any) -> Any:
    both = sort(concatenate((unique(ar1), unique(ar2))))
    return both[:-1][both[1:] == both[:-1]]


@replaces(*numpy_targets("setdiff1d"))
def _setdiff1d(ar1: Any, ar2: Any) -> Any:
    distinct = unique(ar1)
    return distinct[isin(distinct, unique(ar2), invert=True)]
