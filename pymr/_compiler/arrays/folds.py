"""The reductions that take one element after another: all but the sums of floats."""

import numpy as np

from pymr._compiler.arrays import formulas
from pymr._compiler.arrays.arithmetic import Floats, compare
from pymr._compiler.arrays.casts import cast
from pymr._compiler.arrays.groups import Groups, Reduced, expecting_windows, reduce_in_c
from pymr._compiler.arrays.looping import Indices, for_each
from pymr._compiler.arrays.steps import Fold, by_ufunc
from pymr._compiler.arrays.values import Array, DType, Formula, fill, new_array
from pymr._compiler.ir.nodes import Builder, Kind, Node, constant
from pymr._compiler.symbolic.paths import Path

BOOL, INT = np.dtype(bool), np.dtype(np.int64)


@expecting_windows
def fold(path: Path, groups: Groups, how: Fold) -> Reduced:
    if how.identity is None:
        path.guard(path.emit(">", groups.size(path), 0))

    def converted(b: Builder, node: Node) -> Node:
        return node if groups.array.dtype == how.dtype else cast(b, node, how.dtype)

    def start(b: Builder, group: Indices) -> Node:
        return how.identity or converted(b, groups.first(b, group))

    def of_group(b: Builder, group: Indices) -> Node:
        if how.in_c and isinstance(groups.array, Array) and not groups.is_tiny:
            return how.in_c(b, groups.view(b, group))

        def element(b: Builder, within: Indices) -> Node:
            return converted(b, groups.element(b, group, within))

        return how.run(b, groups.extents, element, start(b, group))

    # Its groups are then likely to be the runs in memory.
    is_transposed = isinstance(groups.array, Array) and not groups.array.is_packed
    if groups.is_tiny or not groups.runs_across or (is_transposed and how.in_c):
        return groups.each(path, how.dtype, of_group)
    groups.require_c_order_of_result(path)
    results = fill(path, new_array(path, groups.result_extents, how.dtype), start)

    def update(b: Builder, at: Indices) -> None:
        group, element = groups.group_of(at), converted(b, groups.array.element(b, at))
        results.store(b, group, how.step(b, results.element(b, group), element))

    for_each(path, groups.array.extents, update)
    return results


def sum_integers(path: Path, groups: Groups, dtype: DType) -> Reduced:
    def in_c(b: Builder, group: Array) -> Node:
        return reduce_in_c(b, "pymr_array_total", group, dtype)

    how = by_ufunc(path, "add", dtype)
    has_a_c_form = dtype.itemsize == 8 and groups.array.dtype.kind != "f"
    return fold(path, groups, how._replace(in_c=in_c) if has_a_c_form else how)


def product(path: Path, groups: Groups, dtype: DType) -> Reduced:
    if dtype.kind == "f" and len(groups.axes) > 1:
        path.guard(path.negate(formulas.is_fortran(path, groups.array.extents, groups.array)))
    return fold(path, groups, by_ufunc(path, "multiply", dtype))


def any_or_all(path: Path, groups: Groups, name: str) -> Reduced:
    def in_c(b: Builder, group: Array) -> Node:
        return reduce_in_c(b, "pymr_array_extreme", group, BOOL, int(name == "logical_or"))

    how = by_ufunc(path, name, BOOL)
    return fold(path, groups, how._replace(in_c=in_c) if groups.array.dtype == BOOL else how)


# ---- Extremes ----


def _beats(b: Builder, x: Node, best: Node, is_max: bool) -> Node:
    """The first NaN beats everything."""
    if x.kind is Kind.FLOAT:
        is_no_better = b.emit("<=" if is_max else ">=", x, best)
        return b.emit("and", b.negate(is_no_better), b.emit("==", best, best))
    return compare(">" if is_max else "<", b, x, best)


def better(path: Path, dtype: DType, is_max: bool) -> Fold:
    def of_floats(b: Builder, best: Node, x: Node) -> Node:
        """Which of two zeros a reduction gives depends on the processor, so that bails out."""
        return Floats(b, dtype, 0).extreme(">" if is_max else "<", best, x, None)

    def in_c(b: Builder, group: Array) -> Node:
        return reduce_in_c(b, "pymr_array_extreme", group, dtype, int(is_max))

    if dtype.kind == "f":
        return Fold(dtype, of_floats, None, in_c)
    return by_ufunc(path, "maximum" if is_max else "minimum", dtype)._replace(in_c=in_c)


def extreme(path: Path, groups: Groups, is_max: bool) -> Reduced:
    dtype = groups.array.dtype
    # LLVM cannot vectorise the step for floats.
    is_slow = dtype.kind == "f" and not groups.is_tiny
    if isinstance(groups.array, Formula) and is_slow:
        groups = groups.in_memory(path)
    return fold(path, groups, better(path, dtype, is_max))


def place_of_extreme(path: Path, groups: Groups, is_max: bool) -> Reduced:
    def in_registers(b: Builder, group: Indices) -> Node:
        best, *others = (groups.element(b, group, at) for at in groups.every_index())
        place = constant(0)
        for index, x in enumerate(others, 1):
            wins = _beats(b, x, best, is_max)
            best, place = b.select(wins, x, best), b.select(wins, constant(index), place)
        return place

    def in_c(b: Builder, group: Indices) -> Node:
        return reduce_in_c(b, "pymr_array_locate", groups.view(b, group), INT, int(is_max))

    if groups.is_tiny:
        return groups.each(path, INT, in_registers)
    path.guard(path.emit(">", groups.size(path), 0))
    groups = groups.in_memory(path)
    return groups.each(path, INT, in_c)
