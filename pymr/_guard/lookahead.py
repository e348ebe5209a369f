"""Whether an iterator may be read ahead of the function, judged by its first few items."""

import functools
import os
from time import perf_counter
from types import GeneratorType
from typing import Any

from pymr._base.interrupts import pass_on_if_signalled
from pymr._guard import generator_code, process, traces, watch
from pymr._guard.reach import Reach
from pymr._guard.snapshot import Snapshot, first_change
from pymr._guard.writes import changes_a_part
from pymr._io import iterators
from pymr._io.chunks import Chunk
from pymr._io.iterators import is_existing_path
from pymr._jobs.job import Job

# An iterator may take turns with a few buffers, so quick items are followed for longer.
_MOST_ITEMS = 16
_ENOUGH_SECONDS = 0.002
_SNAPSHOT_SECONDS = 0.01


class Lookahead:
    """Reading the next item must change neither an earlier one nor what the function reads.

    Nor may the function change anything, since the iterator might read that. Without `job`, only
    the items are watched. With `is_awaited`, a consumer runs between them.
    """

    def __init__(self, iterator: object, job: Job | None, is_awaited: bool) -> None:
        self._iterator = iterator
        self._job = job
        self._is_awaited = is_awaited
        self._items: list[Snapshot] = []
        self._function = _reach_of(job) if job else Reach()
        self._surroundings = process.surroundings() if job else Snapshot()
        self._holds_objects = False
        self._doubt: str | None = None
        self._started = perf_counter()

    def before_reading(self, used: Chunk) -> None:
        """`used` has the item that the function has just finished with."""
        reach = Reach()
        try:
            for column in used.trimmed().columns:
                reach.add("an earlier one", tuple(column))
            if not self._items:
                self._doubt = self._later_change(used, reach)
        except Exception as error:
            pass_on_if_signalled(error)
            self._doubt = f"an item cannot be inspected ({error!r})"
        self._holds_objects |= not all(type(each) is tuple for each in reach.objects.values())
        for path in filter(is_existing_path, _values(used)):
            read = functools.partial(traces.signature, os.fsdecode(path))
            reach.watch("an earlier one's file", read)
        # Workers could not take it anyway, and the next read may well close it.
        self._doubt = self._doubt or (reach.resource if self._job else None)
        self._items.append(reach)

    def _later_change(self, used: Chunk, item: Reach) -> str | None:
        parts, values = iterators.parts_of(self._iterator), _values(used)
        if any(map(is_existing_path, values)) and any(map(_removes_folder, parts)):
            return "its iterator removes the items' files when it ends"
        objects = [value for value in values if not iterators.is_constant(value)]
        generators = (part for part in parts if type(part) is GeneratorType)
        uses = [use for each in generators for use in generator_code.after_yield(each, objects)]
        if any(use.mutates for use in uses) or generator_code.refills_an_item(parts):
            return "its generator changes an item after yielding it"
        if uses and any(changes_a_part(f.__code__) for f in self._function.functions):
            return "it may change an item that its generator goes on to read"
        if self._is_awaited and generator_code.takes_from_outside(parts):
            return "its generator takes from a container that the consumer could add to"
        if self._job is None:
            return None
        if name := generator_code.shared_write(
            parts, [self._function, _shared_part(item, objects)]
        ):
            return f"its iterator may change {name}, which it reads"
        return watch.visible_write(self._job, self._function, used)

    def obstacle(self) -> str | None:
        """After the read."""
        if changed := first_change(*self._items):
            return f"reading the next item changes {changed}"
        if changed := first_change(self._surroundings, self._function):
            return f"it, or reading the next item, changes {changed}"
        return self._doubt

    @property
    def has_seen_enough(self) -> bool:
        is_late = perf_counter() - self._started > _ENOUGH_SECONDS
        return not self._holds_objects or is_late or len(self._items) >= _MOST_ITEMS


def is_out_of_reach(iterator: object, first: Chunk, is_awaited: bool) -> bool:
    """Whether the iterator has let go of its first item for good, and so needs no watching."""
    values = _values(first)
    objects = [value for value in values if not iterators.is_constant(value)]
    if not all(type(value) in (dict, list, tuple) for value in objects):
        return False
    parts = iterators.parts_of(iterator)
    if is_awaited and generator_code.takes_from_outside(parts):
        return False
    generators = [part for part in parts if type(part) is GeneratorType]
    if generator_code.refills_an_item(parts):
        return False
    if any(next(generator_code.after_yield(each, objects), None) for each in generators):
        return False
    others = [x for x in parts if hasattr(type(x), "__next__") and type(x) is not GeneratorType]
    is_held = any(part is value for part in parts for value in objects)
    return not is_held or all(map(iterators.is_plain, others))


def _reach_of(job: Job) -> Reach:
    try:
        return watch.of_function(job, perf_counter() + _SNAPSHOT_SECONDS)
    except Exception as error:
        pass_on_if_signalled(error)
        return Reach()


def _shared_part(item: Reach, objects: list[Any]) -> Reach:
    """What an item holds, without the item: a generator may well build that before yielding it."""
    parts = item.copy()
    parts.objects.pop(id(objects[0]) if objects else 0, None)
    return parts


def _removes_folder(part: Any) -> bool:
    is_cleaner = type(part) is GeneratorType and "rmtree" in part.gi_code.co_names
    return is_cleaner or type(part).__name__ == "TemporaryDirectory"


def _values(chunk: Chunk) -> list[Any]:
    """The items, and then the fields of any that is a short record."""
    items = [item for column in chunk.trimmed().columns for item in column]
    rows = [item for item in items if isinstance(item, tuple | list | dict) and len(item) <= 16]
    return items + [x for row in rows for x in (row.values() if isinstance(row, dict) else row)]
