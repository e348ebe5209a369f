"""Stable sorting."""

from collections.abc import Callable, Iterable
from typing import Any, Unpack

from pymr._base import runs
from pymr._base.runs import as_a_step, recorded
from pymr._columns.base import Container
from pymr._columns.containers import argument_column, container_of
from pymr._columns.numpy_arrays import NumpyArray
from pymr._columns.packing import pack
from pymr._jobs.arguments import check_sortable
from pymr._jobs.functions import checked_function
from pymr._jobs.options import How, Options
from pymr._native.pointer_search import pointer_array
from pymr._native.pointers import is_pointer_array
from pymr._native.pool import Threads
from pymr._ops import mapping
from pymr._ordering import sorting
from pymr._ordering.samplesort import FEW_ITEMS


@recorded(input_at=0)
def sort(
    xs: Iterable[Any],
    *,
    key: Callable[[Any], Any] | None = None,
    reverse: bool = False,
    **how: Unpack[How],
) -> Any:
    """Return `sorted(xs, key=key, reverse=reverse)`, on every core.

    >>> import pymr
    >>> pymr.sort([3, -1, 2, 1], key=abs)
    [-1, 1, 2, 3]

    A NumPy, pandas, Polars or Arrow column gives one of its kind, with missing values last.
    See also `argsort`.
    """
    options, reverse = Options(**how), bool(reverse)
    if container := container_of(xs):
        keys, threads = _column_keys(container, key, how), _threads_for(xs, options)
        if key is None:
            return sorting.sorted_container(container, reverse, threads)
        return container.take(sorting.positions(keys, reverse, threads))
    items, list_keys = _items_and_keys(xs, key, how)
    ordered = sorting.sorted_list(items, list_keys, reverse, _threads_for(items, options))
    return pointer_array(ordered) if is_pointer_array(xs) else ordered


@recorded(input_at=0)
def argsort(
    xs: Iterable[Any],
    *,
    key: Callable[[Any], Any] | None = None,
    reverse: bool = False,
    **how: Unpack[How],
) -> Any:
    """Return the positions of the items, in the order that `sort` would put them.

    >>> import pymr
    >>> pymr.argsort([30, 10, 30, 20], reverse=True)
    [0, 2, 3, 1]
    """
    options, reverse = Options(**how), bool(reverse)
    if container := container_of(xs):
        keys = _column_keys(container, key, how)
        return container.from_array(sorting.positions(keys, reverse, _threads_for(xs, options)))
    _, list_keys = _items_and_keys(xs, key, how)
    return sorting.list_positions(list_keys, reverse, _threads_for(list_keys, options))


def _column_keys(container: Container, key: Any, how: How) -> Container:
    if key is None:
        check_sortable(container.data)
        runs.current().count(len(container.data))
        return container
    keys = _mapped(key, argument_column(container.data), how)
    return NumpyArray(pack(keys) if isinstance(keys, list) else keys)


def _items_and_keys(xs: Any, key: Any, how: How) -> tuple[Any, Any]:
    if key is None:
        items = xs if type(xs) in (list, tuple) else list(xs)
        runs.current().count(len(items))
        return items, items
    items = list(xs)  # the key may change the caller's list
    return items, _mapped(key, items, how)


def _mapped(key: Any, items: Any, how: How) -> Any:
    return as_a_step(mapping.map)(checked_function(key, "key"), items, **how)


def _threads_for(keys: Any, options: Options) -> Threads:
    # Counting the cores takes longer than a small sort.
    return Threads(1) if len(keys) < FEW_ITEMS else options.threads
