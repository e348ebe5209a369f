"""Values that may be None, in forms for which the path need not branch."""

from collections.abc import Iterable

from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.slots import Maybe
from pymr._compiler.symbolic.values import Value, make_tuple, value_class
from pymr._compiler.types import lists


def loaded(path: Path, value: Value) -> Value:
    """The form that it must have on the stack or in a variable."""
    if isinstance(value, Maybe):
        return path.translation.or_none(path, value.is_present, value.value)
    return value


@value_class
class Sparse(Value):
    """A tuple, some of whose items are `Maybe`. It goes into memory unless it is only unpacked."""

    items: tuple[Value, ...]
    python_type = tuple

    def unpacked(self, path: Path) -> tuple[Value, ...]:
        return tuple(loaded(path, item) for item in self.items)

    def resolved(self, path: Path) -> Value:
        return lists.make(path, *self.items, kind=tuple)

    widened = resolved


def tuple_of(items: Iterable[Value]) -> Value:
    made = make_tuple(items)
    return Sparse(made.items) if Maybe in map(type, made.items) else made
