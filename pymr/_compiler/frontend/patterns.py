"""`match`. Most of a pattern is ordinary comparing and unpacking."""

from typing import Any

from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import (
    NONE,
    Known,
    Tuple,
    UnsupportedError,
    Value,
    constant_texts,
    number,
)
from pymr._compiler.types.dicts import KINDS
from pymr._compiler.types.iterators import NOTHING
from pymr._compiler.types.protocols import is_instance

_SEQUENCE, _MAPPING, _MATCHES_ITSELF = 1 << 5, 1 << 6, 1 << 22


def _fetch_flags(kind: type, mask: int) -> bool:
    return bool(kind.__flags__ & mask)


def _has_flag(path: Path, kind: type, mask: int) -> bool:
    return bool(path.translation.recorder.fact(Known(kind), _fetch_flags, mask))


def match_sequence(path: Path, _: None) -> None:
    path.push(number(_has_flag(path, path.frame.stack[-1].python_type, _SEQUENCE)))


def match_mapping(path: Path, _: None) -> None:
    path.push(number(_has_flag(path, path.frame.stack[-1].python_type, _MAPPING)))


def match_keys(path: Path, _: None) -> None:
    subject, keys = path.frame.stack[-2:]
    if subject.python_type not in KINDS:
        raise UnsupportedError(f"matches the keys of a {subject.describe()}")
    path.delegate(_values, subject, keys)


def _values(subject: Any, keys: Any) -> Any:
    values: Any = ()
    for key in keys:
        value = subject.get(key, NOTHING)
        if value is NOTHING:
            return None
        values += (value,)
    return values


def _fetch_match_args(kind: type, _: None) -> Any:
    return getattr(kind, "__match_args__", None)


def match_class(path: Path, count: int) -> None:
    subject, kind, keywords = path.pop_many(3)
    if not (isinstance(kind, Known) and isinstance(kind.target, type)):
        raise UnsupportedError(f"matches a {subject.describe()} against a {kind.describe()}")
    if not is_instance(path, subject, kind):
        path.push(NONE)
        return
    positional = path.translation.recorder.fact(kind, _fetch_match_args) if count else ()
    first: tuple[Value, ...] = ()
    if positional is None and count == 1 and _has_flag(path, kind.target, _MATCHES_ITSELF):
        first, positional, count = (subject,), (), 0
    names = (*(positional or ())[:count], *constant_texts(keywords))
    if type(positional) is not tuple or len(positional) < count or len(set(names)) < len(names):
        raise UnsupportedError("has a pattern that does not suit its class")
    path.delegate(_attributes, subject, Tuple(first), Tuple(tuple(map(Known, names))))


def _attributes(subject: Any, values: Any, names: Any) -> Any:
    for name in names:
        value = getattr(subject, name, NOTHING)
        if value is NOTHING:
            return None
        values += (value,)
    return values
