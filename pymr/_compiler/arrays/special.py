"""The ufuncs of `scipy.special` that report their errors only through its own `seterr`."""

import sys

import numpy as np

from pymr._compiler.arrays import ufuncs
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import rule
from pymr._compiler.symbolic.values import Known, UnsupportedError, Value

# Some others warn through Python, as when they truncate a float.
_QUIET = frozenset(
    {
        *("erf", "erfc", "erfcx", "erfinv", "erfcinv", "ndtr", "ndtri", "log_ndtr"),
        *("expit", "logit", "log_expit", "xlogy", "xlog1py", "entr", "rel_entr"),
        *("gamma", "gammaln", "psi", "beta", "betaln", "binom", "gammainc", "gammaincc"),
        *("j0", "j1", "y0", "y1", "i0", "i1", "i0e", "i1e", "k0", "k1"),
    }
)


def _fetch_is_quiet(ufunc: np.ufunc, _: None) -> bool:
    module = sys.modules.get("scipy.special._ufuncs")
    if (
        module is None
        or ufunc.__name__ not in _QUIET
        or vars(module).get(ufunc.__name__) is not ufunc
    ):
        return False
    return all(mode == "ignore" for name, mode in module.geterr().items() if name != "memory")


@rule(np.ufunc.__call__)
def _call(path: Path, ufunc: Known, /, *args: Value) -> Value:
    if not path.translation.recorder.fact(ufunc, _fetch_is_quiet):
        raise UnsupportedError(f"calls `{ufunc.target.__name__}`")
    return ufuncs.call(ufunc.target, path, *args)
