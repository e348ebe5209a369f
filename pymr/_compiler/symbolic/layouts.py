"""How a result's words become an object. `pymr/_native/_lists.pyi` has the notation."""

from typing import Any, NamedTuple

import numpy as np

from pymr._compiler.symbolic.descriptions import DATE_CODES, Descriptions
from pymr._compiler.symbolic.values import Shape
from pymr._native import objects

_NUMBERS = {
    "BOOL": (b"b", "?"),
    "INT": (b"i", "i8"),
    "UNSIGNED": (b"u", "u8"),
    "FLOAT": (b"f", "f8"),
    "COMPLEX": (b"c", "c16"),
}


class Layout(NamedTuple):
    code: bytes
    # For a number, or a tuple of numbers of one type: their dtype as stored, and how many.
    stored: np.dtype[Any] | None = None
    width: int | None = None
    numpy_type: type | None = None
    # For an array that has a word for each element: their class, and its shape.
    array: tuple[type, tuple[int, ...]] | None = None


# One word, which leads to what `pymr_keep` has made of the result.
KEPT = Layout(b"o")


def dated_layout(code: str) -> Layout:
    return Layout(b"d" + bytes([objects.constant(f"PYMR_SHAPE_{code}")]))


def flat_layout(shape: Shape, descriptions: Descriptions) -> Layout | None:
    """None unless the result's own words say all that there is to it."""
    if shape.code in _NUMBERS:
        code, stored = _NUMBERS[shape.code]
        return Layout(code, np.dtype(stored))
    if shape.code in DATE_CODES:
        return dated_layout(shape.code)
    if shape.code == "ELEMENTS":
        return _array_layout(shape, descriptions)
    parts = [flat_layout(part, descriptions) for part in shape.parts]
    layouts = [part for part in parts if part]
    if shape.constant is None or len(layouts) < len(parts):
        return None
    kind = shape.constant.target
    if shape.code == "TUPLE" and kind is tuple and len(parts) < 256:
        code = b"t" + bytes([len(parts)]) + b"".join(part.code for part in layouts)
        are_alike = len(set(layouts)) == 1 and not layouts[0].array
        if are_alike and layouts[0].width is None and layouts[0].stored != "bool":
            return layouts[0]._replace(code=code, width=len(parts))
        return Layout(code)
    if (
        shape.code not in ("CONSTANT", "NUMPY")
        or (index := descriptions.index(shape.constant)) > 255
    ):
        return None
    if shape.code == "CONSTANT":
        return Layout(b"k" + bytes([index]))
    return layouts[0]._replace(code=b"n" + bytes([index]) + layouts[0].code, numpy_type=kind)


def _array_layout(shape: Shape, descriptions: Descriptions) -> Layout | None:
    """Its parts are its sizes. Only a flat result has such a shape, so C does not know it."""
    assert shape.constant
    if (index := descriptions.index(shape.constant)) > 255:
        return None
    sizes = tuple(part.value or 0 for part in shape.parts)
    return Layout(b"a" + bytes([index, len(sizes), *sizes]), array=(shape.constant.target, sizes))
