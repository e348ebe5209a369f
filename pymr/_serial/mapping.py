"""`map` and its relatives as plain loops."""

import copy
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Unpack

import numpy as np

from pymr._columns.access import Column, iterate
from pymr._columns.base import Container
from pymr._columns.containers import container_of, in_container, ready_column, result_container
from pymr._columns.packing import ArrayPart
from pymr._jobs.failures import OnError, RaiseOrSkip, checked_policy
from pymr._jobs.functions import check_signature, checked_function, is_pointer_map, map_in_c
from pymr._jobs.options import How, Options
from pymr._jobs.saving import Key, Path, Saving, checked_saving, refuse_pointers
from pymr._native.pointers import CFunction, map_pointers
from pymr._serial.calling import SKIPPED, Call, Caller


def rows_of(*iterables: Any) -> Iterator[tuple[Any, ...]]:
    columns = [ready_column(xs) for xs in iterables]
    lengths = [len(column) for column in columns if column is not None]
    if len(set(lengths)) > 1:
        raise ValueError(f"the iterables have unequal lengths: {str(lengths)[1:-1]}")
    items = (
        xs if column is None else _items_of_a_copy(column)
        for xs, column in zip(iterables, columns, strict=True)
    )
    return zip(*items, strict=True)


def _items_of_a_copy(column: Column) -> Iterator[Any]:
    """The function may change the original."""
    is_flat = isinstance(column, list | np.ndarray) and getattr(column, "ndim", 1) == 1
    return iterate(copy.copy(column) if is_flat else column, 0, len(column))


def map(
    f: Callable[..., Any],
    xs: Iterable[Any],
    *more: Iterable[Any],
    on_error: OnError = "raise",
    timeout: float | None = None,
    retries: int = 0,
    seed: int | None = None,
    checkpoint: Path = None,
    checkpoint_key: Key = None,
    **how: Unpack[How],
) -> Any:
    """`pymr.map` as a plain loop.

    >>> import pymr
    >>> pymr.serial.map(abs, [-1, 2])
    [1, 2]
    """
    policy, f = checked_policy(on_error, timeout, retries, Options(**how)), checked_function(f)
    call, container = Caller(f, policy, seed), result_container(xs, policy.returns)
    saving = checked_saving(checkpoint, checkpoint_key)
    if isinstance(f, CFunction):
        if is_pointer_map(f, (xs, *more)):
            refuse_pointers(saving)
            return map_pointers(f, xs, None)
        if not more and (column := ready_column(xs)) is not None:
            check_signature(f, (column,))
            if (
                not (policy.timeout or saving)
                and (results := map_in_c(f, column, None)) is not None
            ):
                return in_container(container, [ArrayPart(results)])
    with _calling(call, saving) as result_for:
        return _gathered(container, [result_for(row) for row in rows_of(xs, *more)], call)


def _calling(
    call: Caller, saving: Saving | None, star: bool = False
) -> AbstractContextManager[Call]:
    """What to call on each row of arguments. With `star`, a row has one value that holds them."""
    if not saving:
        return nullcontext((lambda row: call(row[0])) if star else call)
    from pymr._serial.resuming import resuming

    return resuming(call, saving, star)


def _gathered(container: Container | None, results: list[Any], call: Caller) -> Any:
    call.warn_of_skipped()
    if not call.skipped:
        return in_container(container, [results])
    if container:
        container = container_of(container.filter(np.array([x is not SKIPPED for x in results])))
    return in_container(container, [[x for x in results if x is not SKIPPED]])


def starmap(
    f: Callable[..., Any],
    rows: Iterable[Iterable[Any]],
    *,
    on_error: OnError = "raise",
    timeout: float | None = None,
    retries: int = 0,
    seed: int | None = None,
    checkpoint: Path = None,
    checkpoint_key: Key = None,
    **how: Unpack[How],
) -> Any:
    """`pymr.starmap` as a plain loop.

    >>> import pymr
    >>> pymr.serial.starmap(pow, [(2, 3)])
    [8]
    """
    policy = checked_policy(on_error, timeout, retries, Options(**how))
    call = Caller(checked_function(f), policy, seed)
    container = result_container(rows, policy.returns)
    with _calling(call, checked_saving(checkpoint, checkpoint_key), star=True) as result_for:
        return _gathered(container, [result_for(row) for row in rows_of(rows)], call)


def imap(
    f: Callable[..., Any],
    xs: Iterable[Any],
    *more: Iterable[Any],
    ordered: bool = True,
    on_error: OnError = "raise",
    timeout: float | None = None,
    retries: int = 0,
    seed: int | None = None,
    checkpoint: Path = None,
    checkpoint_key: Key = None,
    **how: Unpack[How],
) -> Generator[Any, None, None]:
    """`pymr.imap` as a generator expression.

    >>> import pymr
    >>> list(pymr.serial.imap(abs, [-1, 2]))
    [1, 2]
    """
    policy = checked_policy(on_error, timeout, retries, Options(**how))
    call = Caller(checked_function(f), policy, seed)
    return call.each(rows_of(xs, *more), _calling(call, checked_saving(checkpoint, checkpoint_key)))


def filter(
    f: Callable[[Any], object] | None,
    xs: Iterable[Any],
    *,
    on_error: RaiseOrSkip = "raise",
    timeout: float | None = None,
    retries: int = 0,
    seed: int | None = None,
    **how: Unpack[How],
) -> Any:
    """`pymr.filter` as a plain loop.

    >>> import pymr
    >>> pymr.serial.filter(None, [0, 1, 2])
    [1, 2]
    """
    policy = checked_policy(on_error, timeout, retries, Options(**how), can_return=False)
    call = Caller(checked_function(bool if f is None else f), policy, seed)
    if container := container_of(xs):
        kept = container.filter(np.array([call(args, bool) is True for args in rows_of(xs)], bool))
    else:
        kept = [args[0] for args in rows_of(xs) if call(args, bool) is True]
    call.warn_of_skipped()
    return kept
