"""Describes a program's objects to the C runtime, in the structs of `csrc/runtime/objects.h`."""

import enum
import itertools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from pymr._compiler.symbolic.values import Captured, Known, Shape
from pymr._native import _lists, objects

if TYPE_CHECKING:
    from pymr._compiler.symbolic.heap import Holder
    from pymr._compiler.symbolic.slots import Slot

_WORDS = {"CONSTANT": 0, "COMPLEX": 2, "STR": 2, "BYTES": 2, "DATETIME": 2, "TIME": 2}
TEXT_CODES = ("STR", "BYTES")
ARRAY_CODES = ("ARRAY", "VIEW")
DATE_CODES = ("DATE", "TIMEDELTA", "TIMEZONE", "DATETIME", "TIME")
# Tables give these a quicker hash than Python's, which needs its secret.
_SALTED = (*TEXT_CODES, *DATE_CODES)
_EQUAL_BY_WORDS = frozenset({"INT", "UNSIGNED", "SYMBOL", "DATE", "TIMEDELTA"})


class Constant(NamedTuple):
    """An object that results or copies refer to: a literal, or the capture numbered `place`."""

    literal: object
    place: int | None


def words_of(shape: Shape) -> int:
    if shape.code in ("TUPLE", "HIDDEN", "NUMPY", *ARRAY_CODES):
        return sum(map(words_of, shape.parts))
    return _WORDS.get(shape.code, 1)


def int_value(known: Known | None) -> int | None:
    """Of a member of an enum that is also an int."""
    member = known and known.target
    if not (isinstance(member, enum.Enum) and isinstance(member, int)):
        return None
    return value if abs(value := int.__index__(member)) < 2**63 else None


def _hash_of(known: Known | None) -> int:
    if (value := int_value(known)) is not None:
        return hash(value)
    is_fixed = known is not None and (known.target is None or type(known.target) is type)
    return hash(known.target) if known and is_fixed else -1


def _is_plain(shape: Shape) -> bool:
    if shape.code == "NUMPY":
        return shape.parts[0].code in _EQUAL_BY_WORDS
    if shape.code == "TUPLE":
        return all(map(_is_plain, shape.parts))
    if shape.holder:
        holder: Holder = shape.holder.root
        return holder.code == "INSTANCE" and holder.compared == "BY_IDENTITY" and holder.is_hashable
    if shape.code == "CONSTANT":
        return _hash_of(shape.constant) != -1
    return shape.code == "BOOL" or shape.code in _EQUAL_BY_WORDS


def _family(shape: Shape) -> object:
    """Plain values of two families are never equal. None if it might equal anything."""
    if shape.holder:
        return "OBJECT", shape.holder.root.kind
    if shape.code == "TUPLE":
        return "TUPLE", len(shape.parts)
    if shape.constant is None or int_value(shape.constant) is not None:
        return "NUMBER"
    target: Any = shape.constant.target
    is_apart = shape.code in ("CONSTANT", *DATE_CODES) or target.__eq__ is object.__eq__
    return (shape.code, target) if is_apart else None


def _may_be_equal(left: Shape, right: Shape) -> bool:
    if left.code == right.code == "CONSTANT" and None not in (
        values := (int_value(left.constant), int_value(right.constant))
    ):
        return values[0] == values[1]
    families = _family(left), _family(right)
    if None in families:
        return True
    return families[0] == families[1] and all(map(_may_be_equal, left.parts, right.parts))


def has_plain_keys(slot: "Slot") -> bool:
    """Whether two keys are equal exactly if their words are, with the tag if they have one."""
    shapes = shapes_in(slot)
    if not shapes or not all(map(_is_plain, shapes)):
        return False
    return not any(itertools.starmap(_may_be_equal, itertools.combinations(shapes, 2)))


def has_only_text(slot: "Slot") -> bool:
    shapes = shapes_in(slot)
    return len(shapes) == 1 and shapes[0].code in TEXT_CODES


def shapes_in(slot: "Slot") -> list[Shape]:
    return [variant.value.shape() for variant in slot.root.variants.values()]


def compared_slots(holder: "Holder") -> list["Slot"]:
    slots = [holder.slot(name) for name in holder.root.slots]
    if holder.code != "INSTANCE":
        return slots
    return slots[: holder.compared] if isinstance(holder.compared, int) else []


def within(shapes: list[Shape], slots_of: Callable[["Holder"], list["Slot"]]) -> Iterator[Shape]:
    """`shapes`, their parts, and what those slots of their objects hold."""
    wanted, seen = list(shapes), set()
    while wanted:
        shape = wanted.pop()
        yield shape
        wanted += shape.parts
        if shape.holder and shape.holder.root not in seen:
            seen.add(shape.holder.root)
            wanted += (each for slot in slots_of(shape.holder) for each in shapes_in(slot))


class Descriptions:
    """Machine code has their addresses built in, so `memory` must live as long as it does."""

    def __init__(self) -> None:
        self.constants: list[Constant] = []
        self.symbols = _lists.Arena((), None)
        self.memory: list[Any] = []
        self._indices: dict[object, int] = {}
        self._types: dict[Holder, Any] = {}

    def index(self, known: Known) -> int:
        """Among the constants."""
        place = known.place if isinstance(known, Captured) else None
        key = id(known.target) if place is None else (place,)
        if key not in self._indices:
            self._indices[key] = len(self.constants)
            self.constants.append(Constant(known.target if place is None else None, place))
        return self._indices[key]

    def forget_types(self) -> None:
        self._types.clear()

    def of_type(self, holder: "Holder") -> int:
        return objects.address(self._type(holder.root))

    def of_slot(self, slot: "Slot") -> int:
        return objects.address(self._array("pymr_slot", [self._slot(slot.root, 0, None)]))

    def of_shape(self, shape: Shape) -> int:
        return objects.address(self._array("pymr_shape", [self._shape(shape)]))

    def _array(self, struct: str, rows: list[Any]) -> Any:
        self.memory.append(objects.new(f"{struct}[]", rows))
        return self.memory[-1]

    def _type(self, holder: "Holder") -> Any:
        if holder in self._types:
            return self._types[holder]
        # It may hold objects of its own type, so it needs an address first.
        struct = self._types[holder] = self._array("pymr_class", [{}])
        offsets, is_instance = holder.offsets(), holder.code == "INSTANCE"
        slots = [
            self._slot(holder.slot(n), offsets[n], n if is_instance else None) for n in holder.slots
        ]
        keys = holder.slot("keys") if not is_instance and "keys" in holder.slots else None
        compared = holder.compared
        struct[0] = {
            "code": objects.constant(f"PYMR_CLASS_{holder.code}"),
            "constant": self.index(Known(holder.kind)),
            "factory": self.index(holder.factory) if holder.factory else -1,
            "size": offsets[None],
            "compared": compared
            if isinstance(compared, int)
            else objects.constant(f"PYMR_{compared}"),
            "is_hashable": holder.is_hashable,
            "is_whole": holder.has("whole"),
            "keeps_order": holder.code != "DICT" and keys is not None and "ordered" in keys.flags,
            "has_plain_keys": keys is not None and has_plain_keys(keys),
            "has_text_in_keys": keys is not None
            and any(each.code in _SALTED for each in within(shapes_in(keys), compared_slots)),
            "count": len(slots),
            "slots": self._array("pymr_slot", slots),
            "method_count": len(holder.methods),
            "methods": self._array(
                "int32_t",
                [
                    self.index(each)
                    for name, method in holder.methods.items()
                    for each in (Known(name), method)
                ],
            ),
        }
        return struct

    def _slot(self, slot: "Slot", offset: int, name: str | None) -> dict[str, Any]:
        variants = list(slot.variants.values())
        shapes = [
            self._shape(each.value.shape()) | {"tag": tag} for tag, each in enumerate(variants, 1)
        ]
        return {
            "offset": offset,
            "size": slot.size,
            "is_tagged": slot.is_tagged,
            "has_objects": any(node.holder for each in variants for node in each.nodes),
            "is_computed": "computed" in slot.flags,
            "name": self.index(Known(name)) if name else -1,
            "count": len(shapes),
            "variants": self._array("pymr_shape", shapes),
        }

    def _shape(self, shape: Shape) -> dict[str, Any]:
        value = int_value(shape.constant) if shape.value is None else shape.value
        return {
            "code": objects.constant(f"PYMR_SHAPE_{shape.code}"),
            "words": words_of(shape),
            "constant": self.index(shape.constant) if shape.constant else -1,
            "hash": _hash_of(shape.constant),
            "value": value or 0,
            "is_int": value is not None,
            "count": len(shape.parts),
            "parts": self._array("pymr_shape", list(map(self._shape, shape.parts))),
            "type": self._type(shape.holder.root) if shape.holder else objects.NULL,
            "hash_key": objects.hash_key() if shape.code in _SALTED else objects.NULL,
        }
