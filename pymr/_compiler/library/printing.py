"""`print` and `write`, whose arguments are logged for the real ones to be called with."""

import codecs
import io
from types import BuiltinMethodType
from typing import Any

from pymr._compiler.symbolic import effects, fetching
from pymr._compiler.symbolic.descriptions import ARRAY_CODES, within
from pymr._compiler.symbolic.heap import Holder
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import methods, primitive, rule
from pymr._compiler.symbolic.slots import Slot
from pymr._compiler.symbolic.values import (
    NONE,
    Known,
    Shape,
    Tuple,
    UnsupportedError,
    Value,
)
from pymr._compiler.types import text_builders, texts

_FILES = (io.TextIOWrapper, io.StringIO)
_BUFFERS = (io.BufferedWriter, io.BufferedRandom)
_NUMBERS = (int, float, bool, type(None))
_PLAIN = (str, *_NUMBERS)
_MOST_JOINED = 8


def _fetch_is_plain(file: Any, _: None) -> bool:
    """Whether writing to it runs none of the user's code."""
    if type(file).__module__ == "ipykernel.iostream":
        return True
    layers = [file]
    for name in ("buffer", "raw"):
        if issubclass(type(layers[-1]), (*_FILES, *_BUFFERS)) and hasattr(layers[-1], name):
            layers.append(getattr(layers[-1], name))
    return all(
        issubclass(type(layer), (*_FILES, *_BUFFERS, io.FileIO, io.BytesIO))
        and type(layer.write) is type(layer.flush) is BuiltinMethodType
        for layer in layers
    )


def _fetch_is_writable(file: Any, _: None) -> bool:
    try:
        return bool(not file.closed and file.writable())
    except ValueError:
        return False


def _fetch_takes_any_text(file: Any, _: None) -> bool:
    return codecs.lookup(file.encoding or "utf-8").name.startswith("utf")


def _check_file(path: Path, file: Value) -> None:
    """The `write` of any other might change what the kernel has read, or is sure to raise."""
    recorder = path.translation.recorder
    if not (isinstance(file, Known) and recorder.fact(file, _fetch_is_plain)):
        raise UnsupportedError(f"writes to a {file.describe()} that may run code of its own")
    if not recorder.fact(file, _fetch_is_writable):
        raise UnsupportedError("writes to a file that is not open for writing")


def _check_encoding(path: Path, file: Value) -> None:
    """A logged write raises too late to stop the stores and the draws that follow it."""
    assert isinstance(file, Known)
    if not path.translation.recorder.fact(file, _fetch_takes_any_text):
        raise UnsupportedError("writes text that its file may be unable to encode")


def _file_among(path: Path, keywords: dict[str, Value]) -> Value:
    file = keywords.get("file", NONE)
    return _standard_output(path) if file == NONE else file


def _may_be_joined(text: str) -> bool:
    """Other text might not encode, or might make a CRLF with the next."""
    return text.isascii() and "\r" not in text


def _slots(holder: Holder) -> list[Slot]:
    return [holder.slot(name) for name in holder.root.slots]


def _has_own_text(shape: Shape) -> bool:
    """Whether showing it may run the user's code."""
    if shape.holder:
        return bool(shape.holder.root.code == "INSTANCE")
    if shape.code in ARRAY_CODES:
        # One that the item did not make may have changed by the time that it is shown.
        return shape.parts[0].holder is None
    if shape.code == "CONSTANT":
        return shape.constant is not None and shape.constant.python_type.__module__ != "builtins"
    return shape.code in ("OPAQUE", "SYMBOL")


def _standard_output(path: Path) -> Value:
    recorder = path.translation.recorder
    module = recorder.find(recorder.root, fetching.fetch_module, "sys")
    assert isinstance(module, Known)
    return recorder.read(module, fetching.fetch_attribute, "stdout", "`sys.stdout`")


@rule(print)
def _print(path: Path, /, *args: Value, **keywords: Value) -> Value | None:
    """A line of plain values is put together here, on every core."""
    effects.check_may_call(path, "print")
    _check_file(path, file := _file_among(path, keywords))
    sep, end = keywords.get("sep", Known(" ")), keywords.get("end", Known("\n"))
    takes_them = {"sep", "end", "file", "flush"}.issuperset(keywords)
    if not (takes_them and {str, type(None)}.issuperset((sep.python_type, end.python_type))):
        raise UnsupportedError("calls `print` with these arguments")
    is_plain = {"sep", "end", "file"}.issuperset(keywords) and file.python_type in _FILES
    is_plain &= sep.python_type is end.python_type is str and len(args) <= _MOST_JOINED
    if not (is_plain and all(a.python_type in _PLAIN for a in args)):
        return _log_print(path, *args, **keywords)  # type: ignore[no-any-return]
    path.delegate(_print_plainly, Tuple(args), sep, end, file)
    return None


def _print_plainly(args: Any, sep: str, end: str, file: Any) -> None:
    line = _joined(args, sep) + end
    if _may_be_joined(line):
        effects.log_write(file, line)
    else:
        _log_print(*args, sep=sep, end=end, file=file)


@primitive
def _joined(path: Path, args: Tuple, sep: Value, /) -> Value | None:
    if not args.items:
        return Known("")
    *others, last = args.items
    if others:
        path.delegate(_with_last, Tuple(tuple(others)), sep, last)
    else:
        path.delegate(str, last)
    return None


def _with_last(others: Any, sep: str, last: Any) -> Any:
    return _joined(others, sep) + sep + str(last)


@primitive
def _log_print(path: Path, /, *args: Value, **keywords: Value) -> Value:
    if not all(each.python_type in _NUMBERS for each in args) or {"sep", "end"} & set(keywords):
        _check_encoding(path, _file_among(path, keywords))
    shown = effects.as_returned(path, Tuple((*args, keywords.get("flush", NONE))))
    assert isinstance(shown, Tuple)
    shapes = [each.shape() for each in shown.items]
    path.refuse_if(
        lambda: any(map(_has_own_text, within(shapes, _slots))),
        "prints an object that makes its own text",
    )
    effects.log_call(path, Known(print), shown.items[:-1], keywords)
    return NONE


def write(file: Any, text: str) -> None:
    """A file may have a `write` of its own."""
    file.write(text)


@rule(*methods("write", *_FILES))
def _write(path: Path, file: Value, text: Value, /) -> Value | None:
    if isinstance(file, text_builders.Stream):
        return text_builders.write(path, file, text)
    effects.check_may_call(path, "write")
    _check_file(path, file)
    path.delegate(_written, file, texts.of(path, text, str))
    return None


def _written(file: Any, text: str) -> int:
    if _may_be_joined(text):
        effects.log_write(file, text)
    else:
        _log_wide_write(file, text)
    return len(text)


@primitive
def _log_wide_write(path: Path, file: Value, text: Value, /) -> Value:
    _check_encoding(path, file)
    effects.log_call(path, Known(write), (file, text), {})
    return NONE
