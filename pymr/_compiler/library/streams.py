"""The iterators of `itertools` that take their items one at a time."""

from collections.abc import Iterator
from typing import Any

from pymr._compiler.library.iteration import iterators_of, starred
from pymr._compiler.symbolic.rules import replaces, replaces_starred
from pymr._compiler.types.iterators import NOTHING, advance, cursor
from pymr._compiler.types.lists import add, blank
from pymr._compiler.types.protocols import require, same, shared


@replaces("itertools.count")
def _count(start: Any = 0, step: Any = 1) -> Any:
    if type(start) not in (int, float) or type(step) not in (int, float):
        raise TypeError
    return _counting(start, step)


def _counting(number: Any, step: Any) -> Iterator[Any]:
    while True:
        yield number
        number += step


@replaces("itertools.repeat")
def _repeat(object: Any, times: Any = NOTHING) -> Any:
    return _repeating(shared(object), _counting(0, 0) if times is NOTHING else range(times))


def _repeating(item: Any, trips: Any) -> Iterator[Any]:
    for _ in trips:
        yield item


@replaces("itertools.cycle")
def _cycle(iterable: Any, /) -> Any:
    return _cycling(cursor(iterable))


def _cycling(iterator: Any) -> Iterator[Any]:
    seen = []
    for item in iterator:
        seen.append(item)
        yield item
    while seen:
        yield from seen


def _chained(iterables: Any) -> Iterator[Any]:
    for iterable in iterables:
        for item in iterable:  # noqa: UP028
            yield item


replaces("itertools.chain")(lambda *iterables: _chained(iterables))
replaces_starred("itertools.chain")(lambda iterables, /: _chained(list(iterables)))
replaces("itertools.chain.from_iterable")(lambda _, iterables, /: _chained(cursor(iterables)))
replaces("itertools.starmap")(lambda function, iterable, /: starred(function, cursor(iterable)))


@replaces("itertools.accumulate")
def _accumulate(iterable: Any, func: Any = None, *, initial: Any = None) -> Any:
    return _running(cursor(iterable), func, NOTHING if initial is None else shared(initial))


def _running(iterator: Any, function: Any, total: Any) -> Iterator[Any]:
    if total is not NOTHING:
        yield total
    for item in iterator:
        if total is NOTHING:
            total = item
        else:
            total = total + item if function is None else shared(function(total, item))
        yield total


@replaces("itertools.islice")
def _islice(iterable: Any, first: Any, stop: Any = NOTHING, step: Any = None, /) -> Any:
    start, stop = (0, first) if stop is NOTHING else (0 if first is None else first, stop)
    step = 1 if step is None else step
    require(
        range(start).stop >= 0 and range(step).stop > 0 and (stop is None or range(stop).stop >= 0)
    )
    return _some(cursor(iterable), int(start), stop, int(step))


def _some(iterator: Any, wanted: int, stop: Any, step: int) -> Iterator[Any]:
    """It takes from the iterator as far as the later of the start and the stop, and no further."""
    taken, limit = 0, None if stop is None else max(wanted, stop)
    if limit is not None and limit == 0:
        return
    for item in iterator:
        if taken == wanted:
            yield item
            wanted += step
        taken += 1  # noqa: SIM113
        if limit is not None and taken == limit:
            return


@replaces("itertools.pairwise")
def _pairwise(iterable: Any, /) -> Any:
    return _neighbours(cursor(iterable))


def _neighbours(iterator: Any) -> Iterator[Any]:
    stepped = advance(iterator)
    if stepped is not None:
        iterator, before = stepped
        for item in iterator:
            yield before, item
            before = item


def _while(test: Any, iterator: Any) -> Iterator[Any]:
    for item in iterator:
        if not test(item):
            return
        yield item


def _after(test: Any, iterator: Any) -> Iterator[Any]:
    has_begun = False
    for item in iterator:
        if has_begun or not test(item):
            has_begun = True
            yield item


def _unless(test: Any, iterator: Any) -> Iterator[Any]:
    for item in iterator:
        if not (item if test is None else test(item)):
            yield item


def _selected(iterator: Any) -> Iterator[Any]:
    for item, is_wanted in iterator:
        if is_wanted:
            yield item


replaces("itertools.takewhile")(lambda test, iterable, /: _while(test, cursor(iterable)))
replaces("itertools.dropwhile")(lambda test, iterable, /: _after(test, cursor(iterable)))
replaces("itertools.filterfalse")(lambda test, iterable, /: _unless(test, cursor(iterable)))
replaces("itertools.compress")(lambda data, selectors: _selected(zip(data, selectors)))  # noqa: B905


@replaces("itertools.zip_longest")
def _zip_longest(*iterables: Any, fillvalue: Any = None) -> Any:
    return _padded_rows(iterators_of(iterables), shared(fillvalue))


def _padded_rows(iterators: Any, filler: Any) -> Iterator[Any]:
    while True:
        row: Any = ()
        rests: Any = ()
        has_any = False
        for iterator in iterators:
            stepped = None if iterator is None else advance(iterator)
            has_any |= stepped is not None
            rest, item = (None, filler) if stepped is None else stepped
            rests, row = rests + (rest,), row + (item,)  # noqa: RUF005
        if not has_any:
            return
        iterators = rests
        yield row


@replaces("itertools.batched")
def _batched(iterable: Any, n: Any) -> Any:
    require(range(n).stop > 0)
    return _batches(cursor(iterable), n)


def _batches(iterator: Any, size: int) -> Iterator[Any]:
    batch = blank(tuple)
    for item in iterator:
        add(batch, item)
        if len(batch) == size:
            yield batch
            batch = blank(tuple)
    if batch:
        yield batch


@replaces("itertools.groupby")
def _groupby(iterable: Any, key: Any = None) -> Any:
    return _groups(shared(cursor(iterable)), key)


def _look_ahead(iterator: Any, key: Any, ahead: Any) -> bool:
    """Make `ahead` hold the next item and its key, unless there are no more."""
    if not ahead:
        for item in iterator:
            ahead.append((item if key is None else key(item), item))
            break
    return bool(ahead)


def _groups(iterator: Any, key: Any) -> Iterator[Any]:
    # The groups share these. One that is no longer the latest is empty.
    ahead: Any = []
    latest = [0]
    while _look_ahead(iterator, key, ahead):
        label = ahead[0][0]
        yield label, _group(iterator, key, ahead, label, latest, latest[0])
        latest[0] += 1
        while _look_ahead(iterator, key, ahead) and same(label, ahead[0][0]):
            ahead.pop()


def _group(
    iterator: Any, key: Any, ahead: Any, label: Any, latest: Any, number: int
) -> Iterator[Any]:
    while latest[0] == number and _look_ahead(iterator, key, ahead):
        if not same(label, ahead[0][0]):
            return
        yield ahead.pop()[1]
