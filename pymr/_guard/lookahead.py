"""Whether an iterator may be read ahead of the function, judged by its first few items."""

import contextlib
import functools
import os
from time import perf_counter
from types import GeneratorType
from typing import Any

from pymr._guard import effects, process, watch
from pymr._guard.reach import Reach
from pymr._guard.snapshot import Snapshot, first_change
from pymr._guard.writes import changes_after_yield
from pymr._job import Job
from pymr._sources import iterators
from pymr._sources.chunks import Chunk
from pymr._sources.iterators import is_existing_path

# An iterator may take turns with a few buffers, so quick items are followed for longer.
_MOST_ITEMS = 16
_ENOUGH_SECONDS = 0.002
_SNAPSHOT_SECONDS = 0.01


class Lookahead:
    """Reading the next item must change neither an earlier one nor what the function reads.

    Nor may the function change anything, since the iterator might read that.
    """

    def __init__(self, iterator: object, job: Job | None) -> None:
        self._iterator = iterator
        self._items: list[Snapshot] = []
        self._state = _function_state(job) if job else []
        self._holds_objects = False
        self._doubt: str | None = None
        self._started = perf_counter()

    def before_reading(self, used: Chunk) -> None:
        """`used` has the item that the function has just finished with."""
        reach = Reach()
        try:
            for column in used.trimmed().columns:
                reach.add("an earlier one", tuple(column))
        except Exception as error:
            self._doubt = f"an item cannot be inspected ({error!r})"
        self._holds_objects |= not all(type(each) is tuple for each in reach.objects.values())
        for path in filter(is_existing_path, _parts(used)):
            reach.watch(
                "an earlier one's file", functools.partial(effects.signature, os.fsdecode(path))
            )
        if not self._items:
            self._doubt = self._doubt or _later_change(self._iterator, _parts(used))
        # Workers could not take it anyway, and the next read may well close it.
        self._doubt = self._doubt or (reach.resource if self._state else None)
        self._items.append(reach)

    def obstacle(self) -> str | None:
        """After the read."""
        if changed := first_change(*self._items):
            return f"reading the next item changes {changed}"
        if changed := first_change(*self._state):
            return f"it, or reading the next item, changes {changed}"
        return self._doubt

    @property
    def has_seen_enough(self) -> bool:
        is_late = perf_counter() - self._started > _ENOUGH_SECONDS
        return not self._holds_objects or is_late or len(self._items) >= _MOST_ITEMS


def _function_state(job: Job) -> list[Snapshot]:
    state = [process.surroundings()]
    with contextlib.suppress(Exception):
        state.append(watch.of_function(job, perf_counter() + _SNAPSHOT_SECONDS))
    return state


def _later_change(iterator: object, items: list[Any]) -> str | None:
    """What the iterator's code shows that it may do after more items than are watched."""
    parts = iterators.parts_of(iterator)
    if any(map(is_existing_path, items)) and any(map(_removes_folder, parts)):
        return "its iterator removes the items' files when it ends"
    objects = [item for item in items if not iterators.is_constant(item)]
    if any(type(part) is GeneratorType and changes_after_yield(part, objects) for part in parts):
        return "its generator changes an item after yielding it"
    return None


def _removes_folder(part: Any) -> bool:
    is_cleaner = type(part) is GeneratorType and "rmtree" in part.gi_code.co_names
    return is_cleaner or type(part).__name__ == "TemporaryDirectory"


def _parts(chunk: Chunk) -> list[Any]:
    items = [item for column in chunk.trimmed().columns for item in column]
    rows = [item for item in items if isinstance(item, tuple | list | dict) and len(item) <= 16]
    return items + [x for row in rows for x in (row.values() if isinstance(row, dict) else row)]
