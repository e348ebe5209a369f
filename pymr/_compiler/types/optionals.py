"""Values that may be None, in forms for which the path need not branch."""

from collections.abc import Iterable

from pymr._compiler.ir.nodes import Node
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.slots import Slot, Undecided
from pymr._compiler.symbolic.values import NONE, Value, make_tuple, value_class
from pymr._compiler.types import lists

_MOST_BRANCHES = 2


@value_class
class Maybe(Undecided):
    """It is never on the stack."""

    is_present: Node
    value: Value
    otherwise: Value = NONE

    def write(self, path: Path, slot: Slot, address: Node, label: str | None) -> None:
        cases = (self.is_present, self.value), (path.negate(self.is_present), self.otherwise)
        for condition, value in cases:
            slot.write(path, path.later(slot.address_if, condition, address), value, label)


def loaded(path: Path, value: Value) -> Value:
    """The form that it must have on the stack or in a variable."""
    if isinstance(value, Maybe):
        return path.translation.or_none(path, value.is_present, value.value)
    return value


@value_class
class Sparse(Value):
    """A tuple with undecided items. For most uses, it is first put in memory."""

    items: tuple[Value, ...]
    kind: type = tuple

    @property
    def python_type(self) -> type:
        return self.kind

    def unpacked(self, path: Path) -> tuple[Value, ...]:
        return tuple(loaded(path, item) for item in self.items)

    def resolved(self, path: Path) -> Value:
        return lists.make(path, *self.items, kind=self.kind)

    widened = resolved


def give_tuple(path: Path, items: Iterable[Value]) -> None:
    """A plain tuple serves more uses, so the path branches if few items are undecided."""
    items = list(items)
    undecided = [(index, item) for index, item in enumerate(items) if isinstance(item, Maybe)]
    if not 0 < len(undecided) <= _MOST_BRANCHES:
        path.give(tuple_of(items))
        return
    index, maybe = undecided[0]
    present, absent = (
        [*items[:index], x, *items[index + 1 :]] for x in (maybe.value, maybe.otherwise)
    )
    path.either(maybe.is_present, give_tuple, present)
    give_tuple(path, absent)


def tuple_of(items: Iterable[Value], kind: type = tuple) -> Value:
    made = make_tuple(items, kind)
    return Sparse(made.items, kind) if any(isinstance(x, Undecided) for x in made.items) else made
