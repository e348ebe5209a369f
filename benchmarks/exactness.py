"""Whether native code gave the interpreter's answer, and for how many items it ran."""

import re
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, MappingView, Sequence
from contextlib import suppress
from enum import Enum
from itertools import chain
from numbers import Number
from types import FrameType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np

import pymr

SCALARS = frozenset({type(None), bool, int, str, bytes})
COMPARED_WHOLE = (Number, str, bytes, np.generic, Enum, ModuleType, np.ufunc)
MUTABLE = (list, dict, set, deque, np.ndarray)
IMMUTABLE = (tuple, frozenset)
ADDRESS = re.compile(r" at 0x[0-9a-f]+")


def fingerprint(outcome: object, names: Mapping[type, str] | None = None) -> tuple[object, ...]:
    """Equal only for the same structure: classes, bits, order, and which objects are shared.

    Sharing counts for mutable containers and instances, but not for tuples and frozensets, which
    Python shares as it likes. All NaNs count as one: the sign of a computed NaN varies between
    builds of CPython itself. A class in `names` counts as its name, so that two runs of one
    source can be compared.
    """
    tokens: list[object] = []
    # Holds each object too, or a temporary's id could be used again.
    seen: dict[int, tuple[int, object]] = {}
    # A stack, since a linked list may be longer than the recursion limit.
    pending: list[Any] = [outcome]
    while pending:
        value = pending.pop()
        if type(value) in SCALARS:
            tokens += type(value), value
        elif isinstance(value, float | np.floating):
            tokens += type(value), float(value).hex()
        elif isinstance(value, complex | np.complexfloating):
            tokens += type(value), float(value.real).hex(), float(value.imag).hex()
        elif isinstance(value, type):
            tokens += type, names.get(value, value) if names else value
        elif id(value) in seen:
            tokens += "again", seen[id(value)][0]
        elif (parts := parts_of(value)) is None:
            tokens += type(value), value
        else:
            if not isinstance(value, (*IMMUTABLE, MethodType)):
                seen[id(value)] = len(seen), value
            tokens.append(len(parts))
            pending += *reversed(parts), type(value)
    return tuple(tokens)


def parts_of(value: Any) -> list[object] | None:
    """What makes up a value, in order; None if `==` is all there is to compare."""
    if type(value) in (list, tuple, set, frozenset):
        return list(value)
    if isinstance(value, COMPARED_WHOLE):
        return None
    if isinstance(value, FunctionType):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, *cells]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    attributes = tuple(attributes_of(value))
    if isinstance(value, BaseException):
        # Notes say where an item ran, and messages may hold addresses.
        own = tuple(pair for pair in attributes if pair[0] != "__notes__")
        said = [str(value), *value.args]
        return [own, *(ADDRESS.sub("", each) if type(each) is str else each for each in said)]
    if isinstance(value, np.ndarray):
        return [value.dtype, value.shape, value.tolist()]
    if isinstance(value, dict):
        factory = value.default_factory if isinstance(value, defaultdict) else None
        return [attributes, factory, *chain.from_iterable(value.items())]
    if isinstance(value, deque):
        return [attributes, value.maxlen, *value]
    if isinstance(value, (*MUTABLE, *IMMUTABLE, MappingView)):
        return [attributes, *value]  # type: ignore[misc]
    is_instance = hasattr(value, "__dict__") or hasattr(type(value), "__slots__")
    return [attributes] if is_instance else None


def attributes_of(value: object) -> Iterator[tuple[str, object]]:
    """The slots that are set, then the instance's dict in its order."""
    for cls in type(value).__mro__:
        if vars(cls).get("__slots__"):
            for name, slot in vars(cls).items():
                if isinstance(slot, MemberDescriptorType):
                    with suppress(AttributeError):
                        yield name, slot.__get__(value)
    yield from getattr(value, "__dict__", {}).items()


def run_natively(f: Callable[..., Any], rows: Iterable[Sequence[Any]]) -> tuple[list[Any], int]:
    """pymr's outcomes, and how many of them it left to the interpreter."""
    interpreted = depth = 0

    def count_outermost_calls(frame: FrameType, event: str, _: object) -> None:
        nonlocal interpreted, depth
        if frame.f_code is f.__code__:
            interpreted += event == "call" and depth == 0
            depth += (event == "call") - (event == "return")

    columns = [list(column) for column in zip(*rows, strict=True)]
    previous = sys.getprofile()
    sys.setprofile(count_outermost_calls)
    try:
        outcomes = pymr.map(f, *columns, engine="native", on_error="return")
    finally:
        sys.setprofile(previous)
    return outcomes, interpreted


def native_share(f: Callable[..., Any], columns: Sequence[Sequence[Any]]) -> float:
    if not pymr.explain(f, *columns).compiled:
        return 0.0
    outcomes, interpreted = run_natively(f, zip(*columns, strict=True))
    return 1 - interpreted / len(outcomes)
