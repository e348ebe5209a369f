"""The reductions that pass over NaNs. A group with too few other elements bails out."""

import math
from collections.abc import Callable

from pymr._compiler.arrays import float_errors, folds, memory, reductions
from pymr._compiler.arrays.float_sums import sum_floats
from pymr._compiler.arrays.folds import BOOL, INT
from pymr._compiler.arrays.formulas import elementwise
from pymr._compiler.arrays.groups import Groups, Reduced
from pymr._compiler.arrays.reductions import Rule, array_rule, divided, groups_of, root_of
from pymr._compiler.arrays.steps import Arithmetic
from pymr._compiler.arrays.values import Array, ArrayValue, Formula
from pymr._compiler.ir.nodes import Builder, Node, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import NONE, UnsupportedError, Value, number
from pymr._compiler.types.operators import as_int

_NO, _ZERO = number(False), number(0)


def _mapped(
    path: Path,
    groups: Groups,
    compute: Callable[..., Node],
    *others: Reduced,
    is_test: bool = False,
) -> Groups:
    dtype = BOOL if is_test else groups.array.dtype
    array = elementwise(path, compute, dtype, groups.array, *others)
    assert isinstance(array, ArrayValue)
    return groups._replace(array=array)


def _filled(path: Path, groups: Groups, filler: float) -> Groups:
    """With that in place of each NaN."""
    array = groups.array
    if isinstance(array, Array) and array.ndim > 1:
        # NumPy's copy of such an array has its axes in another order.
        for size, stride in zip(array.sizes, array.strides, strict=True):
            path.guard(path.emit("or", path.emit("!=", stride, 0), path.emit("<=", size, 1)))

    def fill(b: Builder, x: Node) -> Node:
        if filler:
            # `fmax` does not pass over a signalling NaN, which this finds.
            float_errors.checked(b, float_errors.USUAL, b.emit("mul", x, 1.0), x)
        return b.select(b.emit("==", x, x), x, constant(filler))

    return _mapped(path, groups, fill)


def _counts(path: Path, groups: Groups, spent: Node) -> Reduced:
    """Of the numbers in each group, less `spent`. It bails out unless all are positive."""
    present = _mapped(path, groups, lambda b, x: b.emit("==", x, x), is_test=True)

    def less(b: Builder, count: Node) -> Node:
        b.guard(b.emit(">", count, spent))
        return b.emit("sub", count, spent)

    return elementwise(path, less, INT, folds.sum_integers(path, present, INT))


def _reread(path: Path, groups: Groups) -> Groups:
    """Ready to be read more than once."""
    is_formula = isinstance(groups.array, Formula)
    return groups._replace(array=memory.held(path, groups.array)) if is_formula else groups


def _mean(path: Path, groups: Groups) -> Reduced:
    dtype = groups.array.dtype
    sums = sum_floats(path, _filled(path, groups, 0.0), dtype)
    return divided(path, sums, _counts(path, groups, constant(0)), dtype)


@array_rule("nansum")
def _nansum(
    path: Path, array: ArrayValue, /, axis: Value = NONE, *, keepdims: Value = _NO
) -> Value | None:
    if array.dtype.kind == "f":
        array = _filled(path, Groups(array, ()), 0.0).array
    return reductions.sum_(path, array, axis, keepdims=keepdims)


@array_rule("nanmean")
def _nanmean(
    path: Path, array: ArrayValue, /, axis: Value = NONE, *, keepdims: Value = _NO
) -> Value | None:
    if array.dtype.kind != "f":
        return reductions.mean(path, array, axis, keepdims=keepdims)
    return _mean(path, _reread(path, groups_of(path, array, axis, NONE, keepdims)))


def _spread(takes_the_root: bool) -> Rule:
    def apply(
        path: Path,
        array: ArrayValue,
        /,
        axis: Value = NONE,
        *,
        ddof: Value = _ZERO,
        keepdims: Value = _NO,
    ) -> Value | None:
        if array.dtype.kind != "f":
            plain = reductions.deviation if takes_the_root else reductions.variance
            return plain(path, array, axis, ddof=ddof, keepdims=keepdims)
        if ddof.python_type is not int:
            raise UnsupportedError("has a `ddof` that is not an int")
        path.guard(path.emit(">=", spent := as_int(path, ddof), 0))
        groups, floats = (
            _reread(path, groups_of(path, array, axis, NONE, keepdims)),
            Arithmetic.at(path, array.dtype),
        )

        def square(b: Builder, x: Node, centre: Node) -> Node:
            deviation = b.select(b.emit("==", x, x), floats.apply("subtract", b, x, centre), 0.0)
            return floats.apply("multiply", b, deviation, deviation)

        centres = _mean(path, groups._replace(keeps_axes=not groups.is_whole))
        squares = sum_floats(path, _mapped(path, groups, square, centres), array.dtype)
        variances = divided(path, squares, _counts(path, groups, spent), array.dtype)
        return root_of(path, variances, array.dtype) if takes_the_root else variances

    return apply


def _extreme(plain: Rule, filler: float) -> Rule:
    def apply(
        path: Path, array: ArrayValue, /, axis: Value = NONE, *, keepdims: Value = _NO
    ) -> Value | None:
        if array.dtype.kind == "f":
            groups = _reread(path, groups_of(path, array, axis, NONE, keepdims))
            if isinstance(counts := _counts(path, groups, constant(0)), Formula):
                counts.computed(path)
            array = _filled(path, groups, filler).array
        return plain(path, array, axis, keepdims=keepdims)

    return apply


array_rule("nanvar")(_spread(takes_the_root=False))
array_rule("nanstd")(_spread(takes_the_root=True))
array_rule("nanmax")(_extreme(reductions.maximum, -math.inf))
array_rule("nanmin")(_extreme(reductions.minimum, math.inf))
array_rule("nanargmax")(_extreme(reductions.argmax, -math.inf))
array_rule("nanargmin")(_extreme(reductions.argmin, math.inf))
