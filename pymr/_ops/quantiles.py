"""Quantiles: exact ones by selection, and approximate ones from a sketch."""

from collections.abc import Iterable
from typing import Any, Unpack

from pymr._base import runs
from pymr._base.runs import recorded
from pymr._columns.containers import container_of
from pymr._columns.keys import concatenate
from pymr._columns.reals import answer_for, numbers_of
from pymr._io.dataset import Dataset
from pymr._jobs.arguments import checked_fractions
from pymr._jobs.options import How, Options
from pymr._ordering import quantiles

_PIECE = 1 << 18  # items converted or sketched at once


@recorded(input_at=0)
def quantile(
    xs: Iterable[Any], q: Any, *, tolerance: float | None = None, **how: Unpack[How]
) -> Any:
    """Return `np.quantile(xs, q)`, on every core. `q` is a number in [0, 1], or a sequence.

    >>> import pymr
    >>> pymr.quantile([1, 2, 3, 4], [0.5, 1])
    [2.5, 4.0]

    With `tolerance`, it reads any iterable once, in bounded memory, and the result lies between
    the exact quantiles for `q - tolerance` and `q + tolerance`.
    """
    options = Options(**how)
    checked_fractions(q)
    if tolerance is not None:
        return answer_for(xs, _approximate(xs, q, tolerance, options))
    if isinstance(xs, Dataset):
        return answer_for(xs, quantiles.exact(_read(xs, options), q, options.threads))
    values = numbers_of(xs)
    runs.current().count(len(values))
    return answer_for(xs, quantiles.exact(values, q, options.threads))


def _read(xs: Dataset, options: Options) -> Any:
    from pymr._driver.fold import fold
    from pymr._reducing.reducers import Reducers
    from pymr._reducing.ungrouped import Summarizing

    kept = fold(
        Summarizing(Reducers("median"), None, None, [], options.threads), (xs,), options
    ).kept
    return numbers_of(concatenate(kept) if kept else [])


def _approximate(xs: Any, q: Any, tolerance: float, options: Options) -> Any:
    from pymr._driver.fold import fold
    from pymr._reducing.sketching import Flattened, Sketching

    sketching = Sketching(tolerance, options.threads)
    inputs = (Flattened(numbers_of(xs)) if container_of(xs) else xs,)
    return sketching.packed(fold(sketching, inputs, options), True)[0].quantile(q)
