"""Whether a kernel reads, under any name, a list that it appends to. It would see it unchanged."""

import itertools
from collections.abc import Iterable
from typing import Any

from pymr._compiler.ir.context import Signature
from pymr._compiler.symbolic.fetching import Elements
from pymr._compiler.symbolic.program import Program
from pymr._io.chunks import Chunk


def in_captures(program: Program, captured: list[Any], arena: Any) -> bool:
    if not program.appended:
        return False
    changed = [captured[place] for place in program.appended]
    read = [captured[capture.parent] for capture in program.captures]
    for capture, found in zip(program.captures, captured, strict=True):
        if isinstance(found, Elements):
            rows = [captured[capture.parent]]
            for _ in itertools.takewhile((list, tuple).__contains__, found.kinds[1:]):
                read += (rows := list(itertools.chain.from_iterable(rows)))
    return _meet(changed, read) or any(map(arena.has_copy, changed))


def in_items(changed: list[Any], signature: Signature, chunk: Chunk, arena: Any) -> bool:
    rows = {each.column for each in signature.inputs if each.field and each.field[0] is list}
    if any(_meet(changed, chunk.columns[at][chunk.start : chunk.stop]) for at in rows):
        return True
    return bool(arena) and any(map(arena.has_copy, changed))


def _meet(changed: list[Any], read: Iterable[Any]) -> bool:
    return not set(map(id, changed)).isdisjoint(map(id, read))
