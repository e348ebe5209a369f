"""What trials show of NumPy's BLAS: whether it repeats itself, and how it sums a tiny product."""

import functools
import itertools
import random
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

T = TypeVar("T")

# Above these, OpenBLAS uses its own threads, so the product is better left to NumPy. Each is a
# number of multiplications.
MOST_IN_A_DOT, MOST_BY_A_VECTOR, MOST_BY_A_MATRIX = 10_000, 400_000, 64**3

# Two orders of summing differ in about one trial of three.
_TRIALS = 128
_MOST_IN_ANY_ORDER = 4


class Sum(NamedTuple):
    """Rounded once. An int is the product of that number: rounded too, unless first and fused."""

    first: "Sum | int"
    second: "Sum | int"
    is_fused: bool


def evaluate(
    order: Sum | int,
    product: Callable[[int], T],
    add: Callable[[T, T], T],
    fuse: Callable[[int, T], T],
) -> T:
    if isinstance(order, int):
        return product(order)
    rest = evaluate(order.second, product, add, fuse)
    if order.is_fused and isinstance(order.first, int):
        return fuse(order.first, rest)
    return add(evaluate(order.first, product, add, fuse), rest)


def _orders(terms: tuple[int, ...]) -> Iterator[Sum | int]:
    """Every one, for a few terms. For more, only from first to last."""
    if len(terms) == 1:
        yield terms[0]
    elif len(terms) > _MOST_IN_ANY_ORDER:
        for is_fused in (True, False):
            order: Sum | int = terms[0]
            for term in terms[1:]:
                order = Sum(term, order, is_fused)
            yield order
    else:
        for size in range(1, len(terms) // 2 + 1):
            for part in itertools.combinations(terms[::-1], size):
                rest = tuple(term for term in terms if term not in part)
                for first, second in itertools.product(_orders(part), _orders(rest)):
                    yield from (Sum(first, second, fused) for fused in (True, False)[size > 1 :])


def _gives(order: Sum | int, products: list[int], expected: float) -> bool:
    """Whole numbers are exact in Python, and `float` rounds them as the machine does."""
    return expected == evaluate(
        order,
        lambda term: int(float(products[term])),
        lambda x, y: int(float(x + y)),
        lambda term, rest: int(float(products[term] + rest)),
    )


def _noise(*shape: int) -> Any:
    """Whole numbers whose products need rounding. NumPy's generators take long to import."""
    draws = random.Random(len(shape) + sum(shape)).randbytes(8 * int(np.prod(shape)))
    return (np.frombuffer(draws, np.int64) >> 24).reshape(shape)


@functools.cache
def orders_of_summing(rows: int, terms: int, columns: int) -> list[Sum | int] | None:
    """For each element of such a product of doubles in C order, if one explains every trial.

    A sum of zero is then always positive.
    """
    for tiny in (0.0, 1e-200):
        with np.errstate(under="ignore"):
            zeros = np.full((rows, terms), -tiny) @ np.full((terms, columns), tiny)
        if np.signbit(zeros).any():
            return None
    a, b = _noise(_TRIALS, rows, terms), _noise(_TRIALS + 1, terms, columns)[1:]
    results = a.astype(float) @ b.astype(float)
    candidates, found = list(_orders(tuple(range(terms)))), []
    for row, column in np.ndindex(rows, columns):
        products = (a[:, row].astype(object) * b[:, :, column].astype(object)).tolist()
        trials = list(zip(products, results[:, row, column].tolist(), strict=True))
        fitting = (each for each in candidates if all(_gives(each, *trial) for trial in trials))
        if (order := next(fitting, None)) is None:
            return None
        found.append(order)
    return found


def _shifted(array: Any, places: int) -> Any:
    copy = np.zeros(array.size + places, array.dtype)[places:].reshape(array.shape)
    copy[...] = array
    return copy


@functools.cache
def ignores_alignment(dtype: np.dtype[Any]) -> bool:
    """Some libraries sum in an order that depends on the address, which a copy does not keep."""
    matrix = (_noise(37, 67) / 2**40).astype(dtype)
    outcomes = set()
    for places in range(64 // dtype.itemsize):
        a, b = _shifted(matrix, places), _shifted(matrix[::-1], places // 2)
        products = np.vecdot(a, b), a @ b[0], a.T @ b[0, :37], a @ b.T, a[:5].T @ b[:5]
        outcomes.add(b"".join(each.tobytes() for each in products))
    return len(outcomes) == 1
