"""The hash table behind dicts and sets: finding a key, and going through the entries."""

from typing import Any

from pymr._compiler.ir.nodes import Builder, Kind, Node, RuntimeFunction, constant
from pymr._compiler.symbolic import fetching
from pymr._compiler.symbolic.captures import Fetch
from pymr._compiler.symbolic.descriptions import has_only_text, has_plain_keys
from pymr._compiler.symbolic.heap import Object
from pymr._compiler.symbolic.paths import Path, Then
from pymr._compiler.symbolic.rules import primitive
from pymr._compiler.symbolic.slots import WORD, Slot, Variant
from pymr._compiler.symbolic.values import (
    NONE,
    Collection,
    Known,
    Number,
    Tuple,
    UnsupportedError,
    Value,
    constant_text,
    value_class,
)
from pymr._compiler.types import texts
from pymr._compiler.types.iterators import Cursor
from pymr._compiler.types.text_searches import is_among
from pymr._native import objects

_LENGTH, _FIRST, _USED, _ENTRIES, _CHANGES = (
    objects.offset("pymr_table", field)
    for field in ("length", "first", "used", "entries", "changes")
)
_ABSENT = objects.constant("PYMR_ABSENT")

REMOVE = RuntimeFunction("pymr_table_remove")
_CLEAR = RuntimeFunction("pymr_table_clear")
_MERGE = RuntimeFunction("pymr_table_merge")
_NEXT_IN_ORDER = RuntimeFunction("pymr_set_next", only_reads=True)


def _spelt(b: Builder, keys: Slot, variant: Variant, nodes: tuple[Node, ...]) -> tuple[Node, ...]:
    """Every word of a plain key, with none left undefined."""
    words = [constant(keys.number_of(variant))] * keys.is_tagged
    words += [b.emit("to_int", node) if node.kind is Kind.BOOL else node for node in nodes]
    return *words, *[constant(0)] * (keys.size // WORD - len(words))


class Table(Object, Collection):
    """An entry is an address inside it, so nothing is made while one is in hand."""

    kind: type

    @property
    def python_type(self) -> type:
        return self.kind

    @property
    def keys(self) -> Slot:
        return self.holder.slot("keys")

    def length(self, path: Path) -> Node:
        return path.load(self.header, _LENGTH, "headers")

    def find(self, path: Path, key: Value) -> tuple[Node, Node]:
        """The key's entry, and whether there is one."""
        entry = self._search(path, key, "find")
        return entry, path.emit("!=", entry, _ABSENT)

    def add(self, path: Path, key: Value) -> Node:
        return self._search(path, key, "add")

    def _search(self, path: Path, key: Value, verb: str) -> Node:
        heap = path.translation.heap
        # A key that is only looked up is laid out as if it were stored, so the two can be compared.
        variant = self.keys.admit(key := heap.storable(path, key))
        texts.spend(path, key.items if isinstance(key, Tuple) else [key])
        heap.will_compare(path, self.keys)

        def call(b: Builder, header: Node, *words: Node) -> Node:
            name, only_reads = f"pymr_table_{verb}", verb == "find"
            keys = self.keys
            room_needed = max(WORD, keys.size)
            if has_only_text(keys):
                return b.run(RuntimeFunction(f"{name}_str", only_reads), header, *words)
            if not has_plain_keys(keys):
                keys.store(b, variant, room := b.emit("room", room_needed), *words)
            elif len(words := _spelt(b, keys, variant, words)) in (1, 2):
                return b.run(RuntimeFunction(f"{name}_{len(words)}", only_reads), header, *words)
            else:
                room = b.emit("room", room_needed)
                for index, word in enumerate(words):
                    b.store(room, WORD * index, word, keys.region)
            return b.run(RuntimeFunction(name, only_reads), header, room)

        return path.later(call, self.header, *variant.nodes)

    def read(self, path: Path, entry: Node, part: str, then: Then, key: Value = NONE) -> None:
        """`part` is "keys", "values" or "items". A constant key says which types to expect."""
        if part != "items":
            address = self.holder.address(path, entry, part)
            self.holder.slot(part).read(path, address, then, constant_text(key))
            return

        def with_key(path: Path, key: Value) -> None:
            self.read(path, entry, "values", lambda case, value: then(case, Tuple((key, value))))

        self.read(path, entry, "keys", with_key)

    def merge(self, path: Path, other: "Table") -> None:
        for name in self.holder.slots.keys() & other.holder.slots.keys():
            self.holder.slot(name).unite(other.holder.slot(name))
            self.holder.slot(name).mark("needed")
        path.translation.heap.will_compare(path, self.keys)
        path.run(_MERGE, self.header, other.header)
        path.emit("spend", other.length(path))

    @property
    def is_ordered(self) -> bool:
        """Whether the runtime must give the order. A copy's entries are in its origin's already."""
        holder = self.holder
        return holder.code != "DICT" and holder.has("made") and "ordered" in self.keys.flags

    def _start(self, b: Builder, header: Node) -> Node:
        return constant(0) if self.is_ordered else b.load(header, _FIRST, "headers")

    def entries(self, path: Path, part: str, direction: int = 1) -> "Entries":
        first = (
            path.later(self._start, self.header)
            if direction > 0
            else path.emit("sub", path.load(self.header, _USED, "headers"), 1)
        )
        return Entries(self, first, path.load(self.header, _CHANGES, "headers"), part, direction)


@value_class
class Entries(Cursor):
    """Python raises, or does what its table's state dictates, if the keys change on the way."""

    table: Table
    position: Node
    changes: Node
    part: str
    direction: int

    def step(self, path: Path) -> None:
        header = self.table.header
        path.guard(path.emit("==", path.load(header, _CHANGES, "headers"), self.changes))
        found = path.later(self._found, header, self.position)
        going, ended = path.split(path.later(self._is_inside, header, found, kind=Kind.BOOL))
        assert going
        assert ended
        ended.leave_loop()
        entry = going.later(self._entry, header, found)
        following = going.later(self._following, found)
        rest = Entries(self.table, following, self.changes, self.part, self.direction)
        removed = going.branch_off(going.emit("==", going.load(entry, 0, "keys"), 0))
        removed.push(rest)
        removed.frame.position -= 1
        removed.at_join = True
        self.table.read(going, entry, self.part, lambda case, item: case.go_round(rest, item))

    def _found(self, b: Builder, header: Node, position: Node) -> Node:
        """An entry's number. From the runtime, it has the following position in its high half."""
        return b.run(_NEXT_IN_ORDER, header, position) if self.table.is_ordered else position

    def _is_inside(self, b: Builder, header: Node, found: Node) -> Node:
        if self.table.is_ordered:
            return b.emit(">=", found, 0)
        return b.is_below(found, b.load(header, _USED, "headers"))

    def _following(self, b: Builder, found: Node) -> Node:
        if self.table.is_ordered:
            return b.emit("shr", found, 32)
        return b.emit("add", found, self.direction)

    def _entry(self, b: Builder, header: Node, found: Node) -> Node:
        number = b.emit("and", found, 2**32 - 1) if self.table.is_ordered else found
        offset = b.emit("mul", number, self.table.holder.offsets()[None])
        return b.emit("add", b.load(header, _ENTRIES, "headers"), offset)


class Unbuilt(Collection):
    """A dict that can be counted, and searched for a str, before `resolved` builds it."""

    kind = python_type = dict


def searched(path: Path, value: Value, key: Value) -> Any:
    """The form in which to look for that key."""
    is_ready = isinstance(value, Unbuilt) and key.python_type is str
    return value if is_ready else resolved(path, value)


def resolved(path: Path, value: Value) -> Any:
    form = value.resolved(path)
    if not isinstance(form, Table):
        raise UnsupportedError(f"looks into this {value.describe()}")
    return form


def own(path: Path, value: Value) -> Any:
    """`value`, which is about to change."""
    value = value.resolved(path) if isinstance(value, Unbuilt) else value
    if not isinstance(value, Table):
        raise UnsupportedError(f"changes a {value.describe()} that it did not make")
    path.translation.heap.will_change(path, value)
    return value


def _fact(path: Path, container: Value, fetch: Fetch) -> Any:
    """Of a captured dict or set. None for anything else."""
    if not isinstance(container, Known) or container.python_type not in (dict, set, frozenset):
        return None
    return path.translation.recorder.fact(container, fetch)


def small_keys(path: Path, container: Value) -> tuple[int | str, ...] | None:
    """Those of a captured dict or set that is small enough to be built into the code."""
    keys = _fact(path, container, fetching.fetch_keys)
    return keys if keys and all(type(key) is str or abs(key) < 2**62 for key in keys) else None


def _fetch_alphabet(keys: Any, _: None) -> frozenset[int] | None:
    """Their codes, if each is an ASCII character."""
    if len(keys) <= 128 and all(
        type(key) is str and len(key) == 1 and key < "\x80" for key in keys
    ):
        return frozenset(map(ord, keys))
    return None


def contains(path: Path, container: Value, key: Value, /) -> Value:
    if isinstance(key, texts.Character) and (codes := _fact(path, container, _fetch_alphabet)):
        return Number(is_among(path, key.code, codes))
    is_integer = isinstance(key, Number) and key.node.kind is Kind.INT
    keys = small_keys(path, container) if is_integer or constant_text(key) is not None else None
    if keys is None:
        return Number(searched(path, container, key).find(path, key)[1])
    if not isinstance(key, Number):
        return Number(constant(constant_text(key) in keys))
    is_present = constant(False)
    for each in keys:
        if type(each) is int:
            is_present = path.emit("or", is_present, path.emit("==", key.node, each))
    return Number(is_present)


def clear(path: Path, container: Value, /) -> Value:
    path.run(_CLEAR, own(path, container).header)
    return NONE


@primitive
def discard(path: Path, container: Value, key: Value, /) -> Value:
    """Gives whether the key was there."""
    table = own(path, container)
    entry, is_present = table.find(path, key)
    path.either(path.negate(is_present), Path.give, Number(constant(False)))
    path.run(REMOVE, table.header, entry)
    return Number(constant(True))


@primitive
def merge(path: Path, target: Value, source: Value, /) -> Value:
    own(path, target).merge(path, resolved(path, source))
    return NONE
