"""Small arrays in a result leave as bare words, so that a kernel can keep them in registers."""

from collections.abc import Callable, Hashable

from pymr._compiler.arrays.values import Small
from pymr._compiler.symbolic.heap import Holder
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import (
    Known,
    Leaves,
    Shape,
    Tuple,
    Value,
    fixed_shape,
    value_class,
)


@value_class
class _Elements(Value):
    array: Small

    def shape(self) -> Shape:
        extents = tuple(map(fixed_shape, self.array.extents))
        return Shape("ELEMENTS", Known(self.array.dtype.type), extents)

    def flatten(self, leaves: Leaves) -> Hashable:
        leaves += self.array.items
        return self.shape()


def _with_each(value: Value, change: Callable[[Value], Value]) -> Value:
    if isinstance(value, Tuple):
        return Tuple(tuple(_with_each(item, change) for item in value.items), value.kind)
    return change(value)


def as_words(path: Path, result: Value) -> Value:
    """A view must show its base, and so must be in memory, as must two that may be one."""
    holders: list[Holder] = []

    def change(value: Value) -> Value:
        if not isinstance(value, Small) or value.is_view:
            return value
        holders.append(value.token.holder)
        return _Elements(value)

    path.translation.heap.returned_together.append(holders)
    return _with_each(result, change)


def as_storage(path: Path, result: Value) -> Value:
    """Undoes `as_words`, for a result that is not flat after all."""

    def change(value: Value) -> Value:
        return value.array.copy_in_memory(path) if isinstance(value, _Elements) else value

    return _with_each(result, change)
