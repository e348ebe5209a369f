"""An array divided by some of its axes into groups, each of which reduces to one number."""

import functools
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

from pymr._compiler.arrays import formulas, memory
from pymr._compiler.arrays.looping import Extents, Indices, branch, spend, times
from pymr._compiler.arrays.values import Array, ArrayValue, DType, is_one, is_tiny, tabulate
from pymr._compiler.ir.nodes import Builder, Node, Operand, RuntimeFunction, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import Number, kind_for
from pymr._native import columns

Reduced = ArrayValue | Number
Reduce = TypeVar("Reduce", bound=Callable[..., Reduced])

_WINDOW = 3


class Groups(NamedTuple):
    """`axes` are the reduced ones, in order. A group is named by its indices in the result."""

    array: ArrayValue
    axes: tuple[int, ...]
    keeps_axes: bool = False

    @property
    def extents(self) -> Extents:
        """Those of one group."""
        return tuple(self.array.extents[axis] for axis in self.axes)

    @property
    def result_extents(self) -> Extents:
        return tuple(
            1 if axis in self.axes else extent
            for axis, extent in enumerate(self.array.extents)
            if self.keeps_axes or axis not in self.axes
        )

    @property
    def is_whole(self) -> bool:
        return len(self.axes) == self.array.ndim

    @property
    def is_tiny(self) -> bool:
        return is_tiny(self.extents)

    @property
    def inner_extents(self) -> Extents:
        """Those after the last reduced axis."""
        return self.array.extents[self.axes[-1] + 1 :]

    @property
    def runs_across(self) -> bool:
        """Whether neighbours in C order may be in different groups."""
        return not all(map(is_one, self.inner_extents))

    def size(self, b: Builder) -> Node:
        return functools.reduce(functools.partial(times, b), map(constant, self.extents))

    def indices(self, group: Indices, within: Indices) -> Indices:
        """In the array."""
        kept = iter(
            index for axis, index in enumerate(group) if not (self.keeps_axes and axis in self.axes)
        )
        reduced = dict(zip(self.axes, within, strict=True))
        return tuple(reduced.get(axis) or next(kept) for axis in range(self.array.ndim))

    def group_of(self, indices: Indices) -> Indices:
        return tuple(
            constant(0) if axis in self.axes else index
            for axis, index in enumerate(indices)
            if self.keeps_axes or axis not in self.axes
        )

    def element(self, b: Builder, group: Indices, within: Indices) -> Node:
        return self.array.element(b, self.indices(group, within))

    def first(self, b: Builder, group: Indices) -> Node:
        return self.element(b, group, (constant(0),) * len(self.axes))

    def every_index(self) -> list[Indices]:
        """Those within a tiny group, in C order."""
        ranges = (map(constant, range(constant(extent).detail)) for extent in self.extents)
        return list(itertools.product(*ranges))

    def in_memory(self, path: Path) -> "Groups":
        return self._replace(array=memory.in_memory(path, self.array))

    def view(self, b: Builder, group: Indices) -> Array:
        array = self.array
        assert isinstance(array, Array)
        corner = self.indices(group, (constant(0),) * len(self.axes))
        start = b.emit("add", array.start, array.offset(b, corner))
        return array.view(start, self.extents, tuple(array.strides[axis] for axis in self.axes))

    def require_c_order_of_result(self, path: Path) -> None:
        """NumPy lays a result out as the array is, and a later sum would follow that order."""
        if sum(not is_one(extent) for extent in self.result_extents) > 1:
            path.guard(path.negate(formulas.is_fortran(path, self.array.extents, self.array)))

    def each(self, path: Path, dtype: DType, reduce: Callable[[Builder, Indices], Node]) -> Reduced:
        """`reduce(builder, group)` for each group."""
        if self.result_extents:
            self.require_c_order_of_result(path)
            return tabulate(path, self.result_extents, dtype, reduce)
        plain = Builder(path.block)
        node = reduce(plain, ())
        path.block = plain.block
        return Number(node, dtype.type)


def expecting_windows(reduce: Reduce) -> Reduce:
    """A slice of a matrix has sizes that are not known while compiling, since its edges clip it.

    It is so often an element with its neighbours that that case is kept in registers.
    """

    def either_way(path: Path, groups: Groups, *args: Any, **keywords: Any) -> Reduced:
        def of(array: Array) -> tuple[Node]:
            results.append(reduce(path, groups._replace(array=array), *args, **keywords))
            return (results[-1].node,)

        array, results = groups.array, list[Any]()
        is_slice = isinstance(array, Array) and array.is_view and array.is_packed
        is_unknown = array.ndim == 2 and not any(size.is_constant for size in array.sizes)
        if groups.result_extents or not (is_slice and is_unknown):
            return reduce(path, groups, *args, **keywords)
        assert isinstance(array, Array)
        is_window = path.emit("and", *(path.emit("==", size, _WINDOW) for size in array.sizes))
        window = array.view(array.start, (_WINDOW, _WINDOW), array.strides)
        (node,) = branch(path, is_window, lambda: of(window), lambda: of(array))
        return Number(node, results[0].numpy_type)

    return cast(Reduce, either_way)


def reduce_in_c(b: Builder, name: str, array: Array, dtype: DType, *words: Operand) -> Node:
    """By one of the functions of `csrc/arrays/reductions.h` that give a `pymr_reduced`."""
    spend(b, array.count(b))
    function = RuntimeFunction(name, only_reads=True, gives_a_pair=True)
    call = b.run(function, memory.described(b, array), columns.type_of(array.dtype), *words)
    return b.emit("returned", call, kind=kind_for(dtype), detail=0)
