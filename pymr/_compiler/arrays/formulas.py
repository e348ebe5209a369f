"""Elementwise work: broadcasting, NumPy's choice of layout, and what is put off to be fused."""

import functools
import itertools
from collections.abc import Callable, Iterator

from pymr._compiler.arrays.looping import Extent, Extents
from pymr._compiler.arrays.values import (
    NO,
    Array,
    ArrayValue,
    DType,
    Formula,
    is_one,
    is_tiny,
    tabulate,
)
from pymr._compiler.ir.nodes import Builder, Node, constant
from pymr._compiler.symbolic.paths import Path, RaisesError
from pymr._compiler.symbolic.values import Number

Operand = ArrayValue | Number

# From this size on, an operator of NumPy's may put its result in an operand that has no name.
_LEAST_REUSED_BYTES = 256 * 1024


def elementwise(
    path: Path, compute: Callable[..., Node], dtype: DType, *operands: Operand
) -> ArrayValue | Number:
    """`compute(builder, *nodes)` for each element, as a new array; or a scalar, if they all are."""
    arrays = [each for each in operands if isinstance(each, ArrayValue)]
    if not arrays:
        plain = Builder(path.block)
        node = compute(plain, *(each.node for each in operands if isinstance(each, Number)))
        path.block = plain.block
        return Number(node, dtype.type)
    extents = broadcast(path, *(each.extents for each in arrays))
    ready = tuple(_once_each(path, each, extents) for each in operands)
    formula = Formula(compute, ready, extents, dtype, is_fortran(path, extents, *ready))
    if is_tiny(extents) and formula.is_fortran is NO:
        return tabulate(path, extents, dtype, formula.element)
    # A handler would drop it from the stack, and any warning with it.
    if path.may_catch:
        return formula.computed(path)
    path.translation.heap.has_formulas = True
    return formula


def _once_each(path: Path, operand: Operand, extents: Extents) -> Operand:
    """A formula that is broadcast would be computed many times over, or not at all."""
    if not isinstance(operand, Formula):
        return operand
    is_spread = list(map(is_one, operand.extents)) != list(map(is_one, extents))
    return operand.computed(path) if is_spread else operand


def same_extent(path: Path, left: Extent, right: Extent) -> Extent:
    """It bails out unless they are equal."""
    if left is right or left == right:
        return left
    if type(left) is int and type(right) is int:
        raise RaisesError(ValueError)
    path.guard(path.emit("==", constant(left), constant(right)))
    return right if type(right) is int else left


def broadcast(path: Path, *shapes: Extents) -> Extents:
    extents: list[Extent] = []
    for column in itertools.zip_longest(*map(reversed, shapes), fillvalue=1):
        wide = [extent for extent in column if not is_one(extent)] or [1]
        extents.append(functools.reduce(functools.partial(same_extent, path), wide))
    return tuple(reversed(extents))


def is_fortran(path: Path, extents: Extents, *operands: Operand) -> Node:
    """Whether NumPy gives the result of these operands that order, which later sums will follow.

    It bails out for any order but C's, where there are more than two axes.
    """
    if sum(not is_one(extent) for extent in extents) < 2:
        return NO
    if len(operands) == 1 and isinstance(operands[0], Array):
        _require_no_repeats(path, operands[0])
    is_for = is_against = NO
    has_a_packed_one = False
    for operand in operands:
        if not isinstance(operand, ArrayValue) or sum(not is_one(n) for n in operand.extents) < 2:
            continue
        if isinstance(operand, Array) and not (operand.is_packed and operand.ndim == 2):
            for outer, inner in itertools.combinations(_spacings(path, operand), 2):
                is_for = _either(path, is_for, _is_closer(path, outer, inner))
                is_against = _either(path, is_against, _is_closer(path, inner, outer, "<="))
        elif isinstance(operand, Formula) and operand.is_fortran is not NO:
            is_for = _either(path, is_for, operand.is_fortran)
            is_against = _either(path, is_against, path.negate(operand.is_fortran))
        else:
            has_a_packed_one = True
            if isinstance(operand, Array):
                is_against = _either(path, is_against, path.emit("!=", operand.strides[0], 0))
            else:
                is_against = constant(True)
    if is_for is NO:
        return NO
    if len(extents) == 2:
        _require_no_reuse(path, path.emit("and", is_for, is_against), operands)
        is_for = path.emit("and", is_for, path.negate(is_against))
        if not has_a_packed_one:
            return is_for
    path.guard(path.negate(is_for))
    return NO


def _require_no_reuse(b: Builder, orders_differ: Node, operands: tuple[Operand, ...]) -> None:
    """The result would have that operand's order, which need not be C's."""
    for operand in operands:
        if isinstance(operand, Formula):
            is_transposed = operand.is_fortran
        elif isinstance(operand, Array) and not (operand.is_view or operand.is_borrowed):
            is_transposed = b.emit("<", operand.strides[0], operand.strides[-1])
        else:
            continue
        if is_transposed is not NO:
            is_large = b.emit(">=", operand.count(b), _LEAST_REUSED_BYTES // operand.dtype.itemsize)
            b.guard(b.negate(b.emit("and", orders_differ, b.emit("and", is_transposed, is_large))))


def _require_no_repeats(b: Builder, array: Array) -> None:
    """A copy puts an axis whose stride is 0 innermost, whereas a ufunc leaves it where it is."""
    for size, stride in zip(array.sizes[:-1], array.strides[:-1], strict=True):
        if not stride.is_constant or not stride.detail:
            is_trivial = b.emit("or", b.emit("==", size, 1), b.emit("==", array.count(b), 0))
            b.guard(b.emit("or", b.emit("!=", stride, 0), is_trivial))


def _either(b: Builder, left: Node, right: Node) -> Node:
    return right if left is NO else b.emit("or", left, right)


def _spacings(b: Builder, array: Array) -> Iterator[Node]:
    """The size of each stride, or 0 where it says nothing of the order."""
    for extent, stride in zip(array.extents, array.strides, strict=True):
        if not is_one(extent):
            size = b.select(b.emit("<", stride, 0), b.emit("sub", 0, stride), stride)
            yield b.select(b.emit("==", constant(extent), 1), 0, size)


def _is_closer(b: Builder, one: Node, other: Node, symbol: str = "<") -> Node:
    return b.emit("and", b.emit("!=", one, 0), b.emit(symbol, one, other))
