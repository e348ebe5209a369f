"""The floating-point errors that NumPy reports. An item that meets one of them bails out."""

import numpy as np

from pymr._compiler.symbolic.paths import Path
from pymr._native import objects

_BITS = {name: objects.constant(f"PYMR_FLOAT_{name.upper()}") for name in np.geterr()}
DIVIDE, OVER, UNDER, INVALID = (_BITS[name] for name in ("divide", "over", "under", "invalid"))


def _fetch_watched(_: object, __: None) -> int:
    return sum(_BITS[name] for name, mode in np.geterr().items() if mode != "ignore")


def watched(path: Path) -> int:
    """A bit for each error that `np.errstate` does not ignore here."""
    recorder = path.translation.recorder
    return int(recorder.fact(recorder.root, _fetch_watched))
