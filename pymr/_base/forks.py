"""Keeps a forked child from waiting for threads that only its parent has."""

import functools
import os
import sys
import threading
from importlib import _bootstrap
from typing import TYPE_CHECKING, Any, TypeVar

T = TypeVar("T")

# What pymr imports on first use. Anything else may not be safe to run twice.
_IMPORTED_LATE = {"pymr", "cloudpickle", "llvmlite", "loky", "numpy", "threadpoolctl", "tqdm"}


class cached_property(functools.cached_property[T]):
    """Python 3.11's holds a lock, which all instances share, while it computes."""

    if not TYPE_CHECKING:  # Checkers keep the inherited overloads.

        def __get__(self, instance: Any, owner: Any = None) -> Any:
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))


def _abandon_imports() -> None:
    """Imports that other threads had begun will never end, so let them start again."""
    locks = _bootstrap._module_locks  # type: ignore[attr-defined]
    for name, reference in list(locks.items()):
        if getattr(reference(), "owner", None) == threading.get_ident():
            continue
        locks.pop(name, None)
        package, spec = name.partition(".")[0], getattr(sys.modules.get(name), "__spec__", None)
        may_run_again = package in _IMPORTED_LATE or package in sys.stdlib_module_names
        if may_run_again and getattr(spec, "_initializing", False):
            for loaded in [each for each in sys.modules if f"{each}.".startswith(f"{name}.")]:
                del sys.modules[loaded]


os.register_at_fork(after_in_child=_abandon_imports)
