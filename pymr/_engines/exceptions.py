"""Pickles any exception whole: its class, attributes, causes and traceback."""

import traceback
from collections.abc import Iterator
from types import FunctionType, TracebackType
from typing import Any

Location = tuple[str, int, str]

_IMMUTABLE = 1 << 8


def reduce_exception(error: BaseException) -> Any:
    """Pickle's own way calls the class with `error.args`, which few `__init__` methods accept."""
    kind = type(error)
    base: Any = next(
        each
        for each in kind.__mro__
        if each.__module__ == "builtins" and each.__flags__ & _IMMUTABLE
    )
    reduced: Any = error.__reduce__()
    maker = reduced[:2]
    attributes = {**vars(error), **_slots(error), "args": error.args}
    if kind.__reduce__ is base.__reduce__:
        maker = _construct, (kind, base, reduced[1])
        # A built-in's state has fields that are not in its dict, such as ImportError's `path`.
        attributes = {**(reduced[2] if len(reduced) > 2 else {}), **attributes}
    if isinstance(error, AttributeError | NameError):
        attributes["name"] = error.name
    for name in ("__cause__", "__context__", "__suppress_context__"):
        attributes[name] = getattr(error, name)
    frames = traceback.walk_tb(error.__traceback__)
    locations = [(f.f_code.co_filename, line, f.f_code.co_name) for f, line in frames]
    return *maker, (attributes, locations), None, None, _restore


def _slots(error: BaseException) -> dict[str, Any]:
    state = object.__getstate__(error)
    return state[1] if isinstance(state, tuple) else {}


def _construct(kind: type, base: Any, args: tuple[Any, ...]) -> BaseException:
    error: BaseException = base.__new__(kind, *args)
    base.__init__(error, *args)
    return error


def _restore(error: BaseException, state: tuple[dict[str, Any], list[Location]]) -> None:
    attributes, locations = state
    for name, value in attributes.items():
        object.__setattr__(error, name, value)
    trace = None
    for filename, line, name in reversed(locations):
        code = _stand_in.__code__.replace(co_filename=filename, co_name=name, co_linetable=b"")
        trace = TracebackType(trace, FunctionType(code, {})().gi_frame, -1, line or 0)
    error.with_traceback(trace)


def _stand_in() -> Iterator[None]:
    """A generator, because one that has not started is a frame with no caller to keep alive."""
    yield
