"""Pickles any exception whole: its class, attributes, causes and traceback."""

from typing import Any

from pymr._engines import frames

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
    return *maker, (attributes, frames.describe(error.__traceback__)), None, None, _restore


def _slots(error: BaseException) -> dict[str, Any]:
    state = object.__getstate__(error)
    return state[1] if isinstance(state, tuple) else {}


def _construct(kind: type, base: Any, args: tuple[Any, ...]) -> BaseException:
    error: BaseException = base.__new__(kind, *args)
    base.__init__(error, *args)
    return error


def _restore(error: BaseException, state: tuple[dict[str, Any], list[frames.Frame]]) -> None:
    attributes, described = state
    for name, value in attributes.items():
        object.__setattr__(error, name, value)
    error.with_traceback(frames.rebuild(described))
