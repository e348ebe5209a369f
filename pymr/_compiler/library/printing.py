"""`print` and `write`, whose arguments are logged for the real ones to be called with."""

import io
import sys
from typing import Any

from pymr._compiler.symbolic import effects
from pymr._compiler.symbolic.descriptions import within
from pymr._compiler.symbolic.heap import Holder
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import methods, rule
from pymr._compiler.symbolic.slots import Slot
from pymr._compiler.symbolic.values import (
    NONE,
    Known,
    Number,
    Shape,
    Tuple,
    UnsupportedError,
    Value,
)
from pymr._compiler.types import text_builders, texts

_FILES = (io.TextIOWrapper, io.StringIO)


def _check_file(file: Value) -> None:
    """The `write` of any other might change what the kernel has read."""
    is_standard = isinstance(file, Known) and any(
        file.target is each for each in (None, sys.stdout, sys.stderr)
    )
    if not (is_standard or (isinstance(file, Known) and file.python_type in _FILES)):
        raise UnsupportedError(f"writes to a {file.describe()}")


def _slots(holder: Holder) -> list[Slot]:
    return [holder.slot(name) for name in holder.root.slots]


def _has_own_text(shape: Shape) -> bool:
    """Whether showing it may run the user's code."""
    if shape.holder:
        return bool(shape.holder.root.code == "INSTANCE")
    if shape.code == "CONSTANT":
        return shape.constant is not None and shape.constant.python_type.__module__ != "builtins"
    return shape.code in ("OPAQUE", "SYMBOL")


@rule(print)
def _print(path: Path, /, *args: Value, **keywords: Value) -> Value:
    _check_file(keywords.get("file", NONE))
    shown = effects.as_returned(path, Tuple((*args, keywords.get("flush", NONE))))
    assert isinstance(shown, Tuple)
    shapes = [each.shape() for each in shown.items]
    effects.refuse_if(
        path,
        lambda: any(map(_has_own_text, within(shapes, _slots))),
        "prints an object that makes its own text",
    )
    effects.log_call(path, Known(print), shown.items[:-1], keywords)
    return NONE


def write(file: Any, text: str) -> None:
    """A file may have a `write` of its own."""
    file.write(text)


@rule(*methods("write", *_FILES))
def _write(path: Path, file: Value, text: Value, /) -> Value:
    if isinstance(file, text_builders.Stream):
        return text_builders.write(path, file, text)
    _check_file(file)
    written = texts.of(path, text, str)
    effects.log_call(path, Known(write), (file, written), {})
    return Number(written.length(path))
