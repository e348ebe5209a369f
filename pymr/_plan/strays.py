"""Whether the items that a kernel did not take are free of side effects too.

A program's purity says nothing of them, since they take paths that its translation never saw. So
the function is translated once more for each shape among them, though no code is generated.
"""

import itertools
from collections.abc import Callable, Hashable
from time import perf_counter
from typing import Any

import numpy as np

from pymr._columns.access import Column
from pymr._io.chunks import Chunk
from pymr._jobs.job import Job

_MOST_SHAPES = 8
_SHAPES_KEPT = 64
_NUMBERS = (int, float, bool, complex)


def shapes_of(items: Chunk) -> set[tuple[Hashable, ...]] | None:
    """A number's shape is its type, a tuple's a tuple of shapes, and a string or None its own."""
    columns = [_column_shapes(column[items.start : items.stop]) for column in items.columns]
    shapes = set(itertools.islice(itertools.product(*columns), _MOST_SHAPES + 1))
    return shapes if len(shapes) <= _MOST_SHAPES else None


def _column_shapes(column: Column) -> set[Hashable]:
    if isinstance(column, range | np.ndarray):
        return {_shape(next(Chunk.whole((column[:1],)).items()))}
    kinds = set(map(type, column))
    if kinds.issubset((*_NUMBERS, type(None))):
        return {kind if kind in _NUMBERS else None for kind in kinds}
    return set(map(_shape, column))


def _shape(item: Any) -> Any:
    kind = type(item)
    if kind is tuple:
        return tuple(map(_shape, item))
    return kind if kind in _NUMBERS else item if item is None or kind is str else object


def is_harmless(job: Job, shape: tuple[Hashable, ...]) -> bool:
    """As the function is now."""
    from pymr._compiler.runtime.catalog import Catalog
    from pymr._compiler.runtime.inputs import signature_of

    started, known, numbers = perf_counter(), job.record.strays, [0]
    if (job.star and type(shape[0]) is not tuple) or len(known) > _SHAPES_KEPT:
        return False
    try:
        arguments = ", ".join(_spelt(each, numbers) for each in (shape[0] if job.star else shape))  # type: ignore[attr-defined]
    except TypeError:
        return False
    if (key := (arguments, *map(type, numbers))) not in known:
        names = ", ".join(f"x{index}" for index in range(len(numbers)))
        known[key] = eval(f"lambda f: lambda {names}: f({arguments})"), Catalog()
    caller_of: Callable[[object], object]
    caller_of, catalog = known[key]
    example = Chunk.whole(tuple([number] for number in numbers))
    bound = catalog.bind(caller_of(job.f), signature_of(example.columns, False), example)
    bound.release()
    job.record.seconds_compiling += perf_counter() - started
    return bool(bound.program.is_pure)


def _spelt(shape: Any, numbers: list[Any]) -> str:
    """An expression with that shape. An example of each number in it is added to `numbers`."""
    if type(shape) is tuple:
        return "(" + "".join(f"{_spelt(part, numbers)}, " for part in shape) + ")"
    if shape is object:
        raise TypeError
    if shape in _NUMBERS:
        numbers.append(shape())
        return f"x{len(numbers) - 1}"
    return repr(shape)
