"""The templates of csrc/strings/formatting.h."""

from collections.abc import Iterable
from typing import NamedTuple

from pymr._native._core import ffi, lib


class Spec(NamedTuple):
    """A `pymr_spec`."""

    fill: int = ord(" ")
    width: int = 0
    precision: int = -1
    type: bytes = b"\0"
    align: bytes = b">"
    sign: bytes = b"\0"
    grouping: bytes = b"\0"
    is_alternate: bool = False
    drops_negative_zero: bool = False


def _source(name: str) -> int:
    return int(getattr(lib, f"PYMR_FIELD_{name}"))


def parse_spec(text: bytes, source: str) -> Spec | None:
    spec = ffi.new("pymr_spec *")
    if not lib.pymr_parse_spec(text, len(text), _source(source), spec):
        return None
    return Spec(*(getattr(spec, name) for name in Spec._fields))


def field(literal: bytes, kind: type, source: str, spec: Spec, options: Iterable[str]) -> bytes:
    """A `pymr_field`, with the text that comes before its value."""
    members = {"spec": spec._asdict(), "literal_size": len(literal), "source": _source(source)}
    members["is_literal_wide"] = kind is str and not literal.isascii()
    members |= {f"takes_{name}": True for name in options}
    return bytes(ffi.buffer(ffi.new("pymr_field *", members))) + literal
