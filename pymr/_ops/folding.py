"""Reduces items to one value."""

import functools
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any, Unpack

from pymr._base.runs import as_a_step, recorded
from pymr._columns.containers import few_items
from pymr._driver.fold import fold
from pymr._jobs.failures import RaiseOrSkip, checked_policy
from pymr._jobs.functions import NO_INITIAL, checked_function, pointer_op
from pymr._jobs.options import How, Options
from pymr._native import pointers
from pymr._ops.jobs import as_read_by, seeder_for
from pymr._ops.mapping import imap
from pymr._reducing import shortcuts
from pymr._reducing.by_function import Accumulating, may_draw
from pymr._reducing.reducers import is_named, reducers_for
from pymr._reducing.ungrouped import Skipped, Summarizing, fuse


@recorded(input_at=1)
def reduce(
    op: Any,
    xs: Iterable[Any],
    initial: Any = NO_INITIAL,
    *,
    map: Callable[[Any], Any] | None = None,
    where: Callable[[Any], object] | None = None,
    associative: bool = False,
    ddof: int = 0,
    on_error: RaiseOrSkip = "raise",
    timeout: float | None = None,
    retries: int = 0,
    seed: int | None = None,
    **how: Unpack[How],
) -> Any:
    """Reduce `map(x) for x in xs if where(x)` to one value, without building a list.

    >>> import pymr
    >>> pymr.reduce("sum", range(10), map=lambda x: x * x, where=lambda x: x % 2)
    165
    >>> pymr.reduce(("min", "mean"), [3, 1, 8])
    (1, 4.0)
    >>> pymr.reduce(lambda total, digit: 10 * total + digit, [4, 2], 0)
    42

    `op` is a name, a tuple of names, or a function as for `functools.reduce`. A function is
    regrouped, and so run in parallel, only with `associative=True`. See also `reduce_by_key`.
    """
    options = Options(**how)
    policy = checked_policy(on_error, timeout, retries, options, can_return=False)
    f = None if map is None else policy.stoppable(checked_function(map, "map"))
    test = None if where is None else checked_function(where, "where")
    seeder = seeder_for(f if test is None else (f, test), seed, options)
    before = [] if initial is NO_INITIAL else [initial]
    if f is test is None:
        if policy.wraps_calls:
            raise ValueError("timeout= and retries= are for map= and where=, and there is neither")
        if answer := _directly(op, xs, before, associative, options):
            return answer[0]
    runs_code = f or test or isinstance(xs, Iterator)
    if runs_code and not (is_named(op) or associative or seeder) and may_draw(op):
        return _in_turns(op, xs, f, test, before, {**how, **policy._asdict()})
    xs = xs if f is None else as_read_by(xs, f, test)
    reducing: Any
    if is_named(op):
        reducing = Summarizing(reducers_for(op, ddof=ddof), f, test, before, options.threads)
    else:
        reducing = Accumulating(op, f, test, before, associative, options)
    reducing.prepare(policy, seeder)
    return reducing.answer(fold(reducing, (xs,), options), xs)


def _in_turns(op: Any, xs: Any, f: Any, test: Any, before: list[Any], how: Any) -> Any:
    """The items may draw from the generator that `op` does, so it is their consumer."""
    if f is test is None:
        f, how = (lambda x: x), {**how, "engine": "serial"}
    with closing(as_a_step(imap)(fuse(f, test) if test else f, xs, **how)) as values:
        return functools.reduce(op, (each for each in values if each is not Skipped), *before)


def _directly(
    op: Any, xs: Any, before: list[Any], associative: bool, options: Options
) -> list[Any]:
    """The answer in a list, if one call gives it."""
    if not is_named(op) and (function := pointer_op(op, xs, before)):
        threads = options.threads if associative else pointers.in_one_chunk(len(xs))
        return [pointers.reduce_pointers(function, xs, before, threads)]
    if options.progress or not options.is_local:
        return []
    if is_named(op):
        return [] if before or (answer := shortcuts.of_container(op, xs)) is None else [answer]
    items = None if associative else few_items(xs)
    return [functools.reduce(op, items, *before)] if items else []
