"""How a result's words become an object. `pymr/_native/_lists.pyi` has the notation."""

from typing import Any, NamedTuple

import numpy as np

from pymr._compiler.ir.nodes import Kind, Node
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import (
    NONE,
    Complex,
    Known,
    List,
    Number,
    Tuple,
    UnsupportedError,
    Value,
)
from pymr._compiler.types import lists

_CODES = {Kind.BOOL: b"b", Kind.INT: b"i", Kind.UNSIGNED: b"u", Kind.FLOAT: b"f"}
_STORED = {b"b": "?", b"i": "i8", b"u": "u8", b"f": "f8", b"c": "c16"}
_MOST_CONSTANTS = 256


class Constant(NamedTuple):
    """An object that is returned as it is: a literal, or the capture numbered `place`."""

    literal: object
    place: int | None


class Layout(NamedTuple):
    code: bytes
    # For a number, or a tuple of numbers of one type: their dtype as stored, and how many.
    stored: np.dtype[Any] | None = None
    width: int | None = None
    numpy_type: type | None = None


def layout_of(path: Path, result: Value, nodes: list[Node], constants: list[Constant]) -> Layout:
    """The result's nodes are added to `nodes`."""
    if isinstance(result, Complex):
        nodes += result.real, result.imag
        return Layout(b"c", np.dtype(complex))
    if isinstance(result, Number):
        nodes.append(result.node)
        code = _CODES[result.node.kind]
        stored = np.dtype(_STORED[code])
        if result.numpy_type:
            code = b"n" + _index(Constant(result.numpy_type, None), constants) + code
        return Layout(code, stored, None, result.numpy_type)
    if isinstance(result, Tuple) and result.kind is tuple:
        parts = [layout_of(path, item, nodes, constants) for item in result.items]
        code = b"t" + bytes([len(parts)]) + b"".join(part.code for part in parts)
        if len(set(parts)) == 1 and parts[0].width is None and parts[0].stored != "bool":
            return parts[0]._replace(code=code, width=len(parts))
        return Layout(code)
    if isinstance(result, List) and result.kind is list:
        return _list_layout(path, result, nodes, constants)
    if isinstance(result, Known):
        target = result.target if result.place is None else None
        return Layout(b"k" + _index(Constant(target, result.place), constants))
    raise UnsupportedError(f"returns a {result.describe()}")


def _list_layout(path: Path, result: List, nodes: list[Node], constants: list[Constant]) -> Layout:
    """Its items are copied out of the scratch memory, which the next item reuses."""
    sites = path.translation.sites
    shape, *others = [shape for shape, _ in sites.types(result.site)] or [NONE]
    if others or any(isinstance(part, List) for part in shape.parts()):
        raise UnsupportedError("returns a list of mixed types, or of lists")
    size, count = sites.item_size(result.site), lists.length(path, result.header)
    item = layout_of(path, shape, [], constants).code
    if size > 255:
        raise UnsupportedError("returns a list of long tuples")
    nodes += path.emit("keep", result.header, size), count
    return Layout(b"l" + bytes([size]) + item)


def _index(constant: Constant, constants: list[Constant]) -> bytes:
    for index, other in enumerate(constants):
        if other.literal is constant.literal and other.place == constant.place:
            return bytes([index])
    if len(constants) == _MOST_CONSTANTS:
        raise UnsupportedError(f"returns over {_MOST_CONSTANTS} different constants")
    constants.append(constant)
    return bytes([len(constants) - 1])
