"""Where code comes from, which decides how closely its state is watched."""

import functools
import importlib.util
import sys
from enum import Enum, auto
from pathlib import Path
from types import ModuleType

import numpy as np


class Origin(Enum):
    OWN = auto()
    INSTALLED = auto()
    # Python's own library, NumPy and pymr. `process` lists what state they keep.
    STANDARD = auto()


_PYMR, _NUMPY, _PYTHON = (
    f"{Path(file).parent}/" for file in (Path(__file__).parent, np.__file__, functools.__file__)
)
_IMMUTABLE_TYPE, _HEAP_TYPE = 1 << 8, 1 << 9


@functools.lru_cache(maxsize=4096)
def of_file(filename: str) -> Origin:
    if filename.startswith((_PYMR, _NUMPY, "<frozen")):
        return Origin.STANDARD
    if "site-packages" in filename or "dist-packages" in filename:
        return Origin.INSTALLED
    return Origin.STANDARD if filename.startswith(_PYTHON) else Origin.OWN


def of_module(name: object) -> Origin:
    package = package_of(name)
    if name == "__main__":
        return Origin.OWN
    if not package or package in sys.stdlib_module_names:
        return Origin.STANDARD
    return of_file(_file(str(name)) or _file(package))


def _file(module: str) -> str:
    # Not getattr, which would load a lazy module.
    found = sys.modules.get(module)
    is_module = issubclass(type(found), ModuleType)
    namespace = object.__getattribute__(found, "__dict__") if is_module else {}
    # Iterating a namespace package's path would search for it again.
    folders = getattr(namespace.get("__path__"), "__dict__", {}).get("_path") or [""]
    file = namespace.get("__file__") or folders[0]
    return file if isinstance(file, str) else ""


def is_own_source(module: str) -> bool:
    """Libraries also make modules with no file, which `of_module` takes for the user's."""
    return module == "__main__" or (bool(_file(module)) and of_module(module) is Origin.OWN)


def of_class(kind: type) -> Origin:
    if not is_written_in_python(kind):
        return Origin.STANDARD
    # A class made by exec, or by type(), can claim to be from a module that does not have it.
    home = sys.modules.get(kind.__module__)
    is_stray = kind.__module__ in ("builtins", "types", "abc") and not hasattr(home, kind.__name__)
    return Origin.OWN if is_stray else of_module(kind.__module__)


def is_written_in_python(kind: type) -> bool:
    return bool(kind.__flags__ & _HEAP_TYPE and not kind.__flags__ & _IMMUTABLE_TYPE)


def is_own_class(kind: type) -> bool:
    return of_class(kind) is Origin.OWN


def is_own_import(name: str) -> bool:
    """For a module that has not been imported."""
    spec = importlib.util.find_spec(package_of(name)) if name else None
    return bool(spec and spec.has_location and of_file(spec.origin or "") is Origin.OWN)


def is_from_pandas(kind: type) -> bool:
    return package_of(kind.__module__) == "pandas"


def package_of(module: object) -> str:
    return module.partition(".")[0] if isinstance(module, str) else ""
