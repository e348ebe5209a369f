"""The rules for `numpy.random`. It is slow to import, so they wait until a program needs it."""

import functools
import importlib
import pkgutil


@functools.cache
def enter_rules() -> None:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
