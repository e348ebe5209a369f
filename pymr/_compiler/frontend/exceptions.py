"""`raise` and `except`. What no compiled handler takes is the interpreter's to raise."""

from types import UnionType
from typing import Any

from pymr._compiler.symbolic.fetching import fetch_global
from pymr._compiler.symbolic.frames import Frame
from pymr._compiler.symbolic.listings import HANDLED
from pymr._compiler.symbolic.paths import Path, RaisesError
from pymr._compiler.symbolic.rules import primitive
from pymr._compiler.symbolic.values import NONE, Known, UnsupportedError, Value, number
from pymr._compiler.types.protocols import classes_in, is_subclass


class GaveUpError(UnsupportedError):
    """A built-in that is written in Python does not cover some values of its arguments."""


def raise_(path: Path, count: int) -> None:
    if not path.frame.is_users:
        # Another type may have methods that were never followed, but another value cannot.
        error = UnsupportedError if path.pop() == Known(TypeError) else GaveUpError
        raise error("calls a built-in with arguments that do not compile")
    exception, *causes = path.pop_many(count) or [path.frame.variables.get(HANDLED, NONE)]
    if any(cause != NONE and not issubclass(cause.python_type, BaseException) for cause in causes):
        raise UnsupportedError("gives an exception such a cause")
    if isinstance(exception, Known) and isinstance(exception.target, type):
        path.delegate(_raise_new, exception)
    elif isinstance(exception, Known) or not issubclass(exception.python_type, BaseException):
        raise UnsupportedError(f"throws a {exception.describe()} that it did not make")
    else:
        path.throw(exception)


def _raise_new(kind: Any) -> None:
    _throw(kind())


@primitive
def _throw(path: Path, exception: Value, /) -> None:
    if not issubclass(exception.python_type, BaseException):
        raise RaisesError(TypeError)
    path.throw(exception)


def reraise(path: Path, _: int) -> None:
    path.throw(path.pop())


def start_handling(path: Path, _: None) -> None:
    exception, variables = path.pop(), path.frame.variables
    path.push(variables.get(HANDLED, NONE), exception)
    variables[HANDLED] = exception


def stop_handling(path: Path, _: None) -> None:
    path.frame.variables[HANDLED] = earlier = path.pop()
    if earlier == NONE:
        del path.frame.variables[HANDLED]


def match_exception(path: Path, _: None) -> None:
    classes = path.pop()
    for kind in classes_in(path, classes):
        if type(kind) is not type or not issubclass(kind, BaseException):
            raise UnsupportedError(f"catches `{kind.__name__}`")
    if classes.python_type is UnionType:
        raise UnsupportedError("catches a union")
    path.push(number(is_subclass(path, path.frame.stack[-1].python_type, classes)))


def may_catch_its_exit(path: Path, generator: Frame) -> bool:
    """Whether a handler would run if it were dropped before its end."""
    names = generator.listing.caught_at_a_yield
    if names is None:
        return True
    find = path.translation.recorder.find
    kinds = (getattr(find(generator.function, fetch_global, n), "target", None) for n in names)
    return not all(type(kind) is type and issubclass(kind, Exception) for kind in kinds)
