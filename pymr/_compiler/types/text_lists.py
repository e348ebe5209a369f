"""Loops over a list. One that was written out as constant texts may be unrolled."""

from collections.abc import Iterator, Sequence
from typing import Any

from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import rule
from pymr._compiler.symbolic.values import Tuple, Value, constant_string
from pymr._compiler.types import iterators, sequences
from pymr._compiler.types.lists import List
from pymr._compiler.types.protocols import require


def _is_constant(item: Value) -> bool:
    parts = item.items if isinstance(item, Tuple) and item.kind is tuple else (item,)
    return all(constant_string(part) is not None for part in parts)


def note_display(path: Path, made: List, items: Sequence[Value]) -> None:
    if len(items) > 1 and all(map(_is_constant, items)):
        path.translation.heap.notes[note_display, made.holder] = Tuple(tuple(items))


@rule(list.__iter__)
def _iter(path: Path, items: Value, /) -> Value | None:
    heap = path.translation.heap
    written = isinstance(items, List) and heap.notes.get((note_display, items.holder))
    if not (written and heap.unrolls_loops):
        return iterators.over(sequences.resolved(path, items))
    heap.is_partly_followed = True
    path.delegate(_as_written, items, written)
    return None


def _as_written(items: Any, written: Any) -> Iterator[Any]:
    """The interpreter takes over if the list has changed."""
    for index, expected in enumerate(written):
        require(len(items) == len(written))
        _require_equal(items[index], expected)
        yield expected
    require(len(items) == len(written))


def _require_equal(item: Any, expected: Any) -> None:
    require(type(item) is type(expected))
    if type(expected) is tuple:
        require(len(item) == len(expected))
        for index, part in enumerate(expected):
            _require_equal(item[index], part)
    else:
        require(item == expected)
