"""The `copy` module, for the built-in containers."""

from collections import deque
from collections.abc import Iterator
from types import NoneType
from typing import Any

from pymr._compiler.symbolic.heap import ORIGIN, Object
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import primitive, replaces
from pymr._compiler.symbolic.values import Number, Value, unsupported
from pymr._compiler.types.dicts import KINDS
from pymr._compiler.types.protocols import require

_ATOMS = (int, float, bool, complex, str, NoneType)


@replaces("copy.copy")
def _copy(x: Any) -> Any:
    if type(x) in (list, set, deque) or type(x) in KINDS:
        return x.copy()
    if type(x) not in _ATOMS and type(x) is not tuple:
        raise TypeError
    return x


@primitive
def _identity(path: Path, container: Value, /) -> Value:
    stored = container.widened(path)
    if not isinstance(stored, Object):
        raise unsupported("deepcopy", container)
    origin = path.load(stored.header, ORIGIN, "headers")
    return Number(path.select(path.emit("==", origin, 0), stored.header, origin))


replaces("copy.deepcopy")(lambda x, /: _deep_copy(x, set()))


def _deep_copy(x: Any, seen: Any) -> Any:
    if type(x) in _ATOMS:
        return x
    if type(x) is tuple:
        return tuple(_deep_copies(iter(x), seen))
    if type(x) not in (list, dict):
        raise TypeError
    # A table of the copies would make containers of every depth share one layout.
    require(_identity(x) not in seen)
    seen.add(_identity(x))
    if type(x) is list:
        return list(_deep_copies(iter(x), seen))
    return dict(_deep_copies(iter(x.items()), seen))


def _deep_copies(iterator: Any, seen: Any) -> Iterator[Any]:
    for item in iterator:
        yield _deep_copy(item, seen)
