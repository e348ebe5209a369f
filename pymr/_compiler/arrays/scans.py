"""Running totals and differences, and the `reduce` and `accumulate` of a ufunc."""

import numpy as np

from pymr._compiler.arrays import folds, formulas, memory, reductions, views
from pymr._compiler.arrays.casts import as_dtype
from pymr._compiler.arrays.converting import from_any, operand_of
from pymr._compiler.arrays.folds import BOOL
from pymr._compiler.arrays.groups import Groups
from pymr._compiler.arrays.joining import flat, joined
from pymr._compiler.arrays.looping import Indices, for_each
from pymr._compiler.arrays.naming import axis_of, fixed_number, fuses, numpy_targets
from pymr._compiler.arrays.reductions import Rule, array_rule, total_dtype
from pymr._compiler.arrays.steps import Fold, by_ufunc
from pymr._compiler.arrays.values import (
    NO,
    ArrayValue,
    Formula,
    is_tiny,
    new_array,
    tabulate,
)
from pymr._compiler.ir.nodes import Builder, Node, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import rule
from pymr._compiler.symbolic.values import NONE, Known, Slice, UnsupportedError, Value, number

_ZERO, _ONE, _LAST = map(number, (0, 1, -1))


def _scan(path: Path, array: ArrayValue, axis: int, how: Fold) -> ArrayValue:
    array = as_dtype(path, array, how.dtype)
    lines, items = Groups(array, (axis,)), dict[Indices, Node]()
    if how.identity is None:
        path.guard(path.emit(">", lines.size(path), 0))
    is_fortran = formulas.is_fortran(path, array.extents, array)
    is_small = is_tiny(array.extents) and is_fortran is NO
    made = None if is_small else new_array(path, array.extents, how.dtype, is_fortran=is_fortran)

    def along(b: Builder, line: Indices) -> None:
        def element(b: Builder, within: Indices) -> Node:
            return lines.element(b, line, within)

        def keep(b: Builder, within: Indices, so_far: Node) -> None:
            if made:
                made.store(b, lines.indices(line, within), so_far)
            else:
                items[lines.indices(line, within)] = so_far

        how.run(b, lines.extents, element, how.identity or lines.first(b, line), keep)

    for_each(path, lines.result_extents, along)
    return made or tabulate(path, array.extents, how.dtype, lambda b, at: items[at])


def _running(name: str) -> Rule:
    def apply(path: Path, array: ArrayValue, /, axis: Value = NONE, dtype: Value = NONE) -> Value:
        how = by_ufunc(path, name, total_dtype(path, array, dtype))
        if name == "add" and how.dtype.kind == "f":
            # The first element is copied, with its sign.
            how = how._replace(identity=constant(-0.0))
        if axis != NONE:
            return _scan(path, array, axis_of(path, axis, array.ndim), how)
        return _scan(path, array if array.ndim == 1 else views.flattened(path, array), 0, how)

    return apply


_running_sum = array_rule("cumsum")(_running("add"))
_running_product = array_rule("cumprod")(_running("multiply"))


@array_rule("diff")
def _diff(
    path: Path,
    array: ArrayValue,
    /,
    n: Value = _ONE,
    axis: Value = _LAST,
    prepend: Value | None = None,
    append: Value | None = None,
) -> Value:
    order, along = fixed_number(path, n, "an `n`"), axis_of(path, axis, array.ndim)
    if type(order) is not int or not 0 < order < 8:
        raise UnsupportedError("takes differences of an order that is not from 1 to 7")
    if prepend or append:
        pieces = [operand_of(path, each) for each in (prepend, array, append) if each]
        if any(isinstance(each, ArrayValue) and each.ndim > 1 for each in pieces):
            raise UnsupportedError("adds ends to the differences of an array with several axes")
        array = joined(path, [flat(path, each) for each in pieces], 0)
    how = by_ufunc(path, "logical_xor" if array.dtype == BOOL else "subtract", array.dtype)
    for _ in range(order):
        whole = memory.held(path, array) if isinstance(array, Formula) else array
        later, earlier = (
            views.sliced(
                path, whole, views.spelt_out([*[views.WHOLE] * along, part], array.ndim - along - 1)
            )
            for part in (Slice((_ONE, NONE, NONE)), Slice((NONE, _LAST, NONE)))
        )
        difference = formulas.elementwise(path, how.step, array.dtype, later, earlier)
        assert isinstance(difference, ArrayValue)
        array = difference
    return array


# ---- The methods of a ufunc ----


def _running_best(is_max: bool) -> Rule:
    def apply(path: Path, array: ArrayValue, /, axis: Value) -> Value:
        return _scan(
            path, array, axis_of(path, axis, array.ndim), folds.better(path, array.dtype, is_max)
        )

    return apply


def _running_truth(name: str) -> Rule:
    def apply(path: Path, array: ArrayValue, /, axis: Value) -> Value:
        return _scan(path, array, axis_of(path, axis, array.ndim), by_ufunc(path, name, BOOL))

    return apply


_REDUCE = {
    "add": reductions.sum_,
    "multiply": reductions.product,
    "maximum": reductions.maximum,
    "minimum": reductions.minimum,
    "logical_or": reductions.any_,
    "logical_and": reductions.all_,
}
_ACCUMULATE = {
    "add": _running_sum,
    "multiply": _running_product,
    "maximum": _running_best(is_max=True),
    "minimum": _running_best(is_max=False),
    "logical_or": _running_truth("logical_or"),
    "logical_and": _running_truth("logical_and"),
}


def _method(name: str, rules: dict[str, Rule]) -> Rule:
    def apply(
        path: Path, ufunc: Value, a: Value, /, axis: Value = _ZERO, **others: Value
    ) -> Value | None:
        assert isinstance(ufunc, Known)
        called = ufunc.target.__name__
        is_known = called in rules and ufunc.target in numpy_targets(called)
        if not is_known or (axis == NONE and name == "accumulate"):
            raise UnsupportedError(f"calls `{called}.{name}`")
        array = from_any(path, a)
        return reductions.called(f"{called}.{name}", rules[called], path, array, axis, **others)

    return apply


rule(np.ufunc.reduce)(fuses(_method("reduce", _REDUCE)))
rule(np.ufunc.accumulate)(fuses(_method("accumulate", _ACCUMULATE)))
