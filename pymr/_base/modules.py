"""Looks at a library only if the program has already imported it."""

import sys
from typing import Any


def loaded(name: str) -> Any:
    """The module, or None. One that another thread is still importing lacks most of its names."""
    module = sys.modules.get(name)
    if module is None or getattr(module.__spec__, "_initializing", False):
        return None
    return module
