"""What `json.loads` gives. `csrc/strings/json.h` says how a dict is read without being built."""

from collections.abc import Iterable
from types import NoneType

from pymr._compiler.ir.nodes import Builder, Kind, Node, RuntimeFunction
from pymr._compiler.symbolic.heap import Heap, Holder, stand_in
from pymr._compiler.symbolic.paths import Path, Then
from pymr._compiler.symbolic.schemas import ITEM, ROOT, Schema
from pymr._compiler.symbolic.slots import WORD, Reader, Variant
from pymr._compiler.symbolic.values import (
    NONE,
    Tuple,
    Value,
    constant_text,
    number,
    value_class,
)
from pymr._compiler.types import texts
from pymr._compiler.types.dicts import Dict
from pymr._compiler.types.lists import List
from pymr._compiler.types.tables import Unbuilt
from pymr._native import objects

_ABSENT = objects.constant("PYMR_ABSENT")
_BUILD = RuntimeFunction("pymr_json_build")
_COUNT = RuntimeFunction("pymr_json_count")
_FIND = RuntimeFunction("pymr_json_find")
# Keys that no example has may hold anything. Beyond so many, paths would multiply.
_MOST_UNKNOWN_KEYS = 2


class _Contents:
    """All the dicts of a program's documents are laid out alike, and so are all their lists."""

    def __init__(self, heap: Heap) -> None:
        self._heap = heap
        self.dicts: Holder = heap.holder("DICT", dict, "keys", "values")
        lists = heap.holder("LIST", list, "items")
        self.models: dict[type, Value] = {
            dict: Dict(stand_in(holder=self.dicts)),
            list: List(stand_in(holder=lists)),
            NoneType: NONE,
            str: texts.stand_in_for(heap, str),
            **{kind: number(kind()) for kind in (int, float, bool)},
        }
        for holder in (self.dicts, lists, texts.buffers(heap)):
            holder.mark("made")
        self.dicts.slot("keys").admit(self.models[str])
        self.schema: Schema = heap.reading.find_schema()
        # Any dict can be built, though code that reads a key is made only for its usual types.
        self._admit(self.models, "" if self.schema else None)
        for key, kinds in self.schema.items():
            if isinstance(key, str):
                self._admit(kinds, key)
        for kind in self.schema.get(ITEM, self.models):
            lists.slot("items").admit(self.models[kind])
        heap.reading.schema = self.schema

    def _admit(self, kinds: Iterable[type], key: str | None) -> None:
        for kind in kinds:
            self.dicts.slot("values").admit(self.models[kind], key)

    def expect(self, path: Path, key: str | None) -> None:
        if self.schema and key is not None and key not in self.schema:
            is_one_of_few = path.translation.has_met(_Contents, key) <= _MOST_UNKNOWN_KEYS
            self._admit(self.models if is_one_of_few else (str,), key)

    def describe(self, b: Builder) -> int:
        types = Tuple(tuple(self.models[kind] for kind in (dict, list, NoneType)))
        return self._heap.descriptions.of_shape(types.shape())

    def read(
        self, path: Path, address: Node, then: Then, key: str | None, skipped: Iterable[type] = ()
    ) -> None:
        """As `Slot.read`, except that a dict stays unbuilt."""
        values = self.dicts.slot("values")

        def test(path: Path, variant: Variant) -> Node:
            number = path.later(lambda _: values.root.number_of(variant))
            return path.emit("==", values.tag(path, address), number)

        def take(path: Path, variant: Variant) -> Value:
            def word(index: int, kind: Kind = Kind.INT) -> Node:
                return path.load(address, WORD * (index + 1), "values", kind)

            if isinstance(variant.value, Dict) and variant.value.kind is dict:
                owner = word(0)
                owner.holder = texts.buffers(self._heap)
                value: Value = Document(owner, path.emit("unsigned_shr", word(-1), 32))
            else:
                value = variant.made_of(word)
            then(path, value)
            return value

        reader = Reader(path, test, take, key)
        reader.taken.update(values.admit(self.models[kind], "").key for kind in skipped)
        values.mark("needed")
        values.subscribe(reader)


def _contents(path: Path) -> _Contents:
    heap = path.translation.heap
    if _Contents not in heap.notes:
        heap.notes[_Contents] = _Contents(heap)
    contents: _Contents = heap.notes[_Contents]
    return contents


@value_class
class Document(Unbuilt):
    """A dict, at any depth in a document."""

    owner: Node
    place: Node

    def resolved(self, path: Path) -> Dict:
        header = path.run(_BUILD, self.owner, self.place)
        header.holder = _contents(path).dicts
        return Dict(header)

    widened = resolved

    def blended(self, path: Path) -> Value:
        return self

    def length(self, path: Path) -> Node:
        return path.emit("sub", path.run(_COUNT, self.owner, self.place), 1)

    def find(self, path: Path, key: Value) -> tuple[Node, Node]:
        text = texts.of(path, key)
        texts.spend(path, [text])
        address = path.run(_FIND, self.owner, self.place, text.header, text.span)
        return address, path.emit("!=", address, _ABSENT)

    def read(self, path: Path, entry: Node, part: str, then: Then, key: Value = NONE) -> None:
        contents = _contents(path)
        contents.expect(path, constant_text(key))
        contents.read(path, entry, then, constant_text(key))


def load(path: Path, text: texts.Text, error: type[Exception]) -> None:
    """Gives the value, as a rule does."""
    contents = _contents(path)
    address = texts.run(path, "pymr_json_load", text, path.later(contents.describe))
    path.check(path.emit("!=", address, _ABSENT), error)
    usual = {dict, *contents.schema.get(ROOT, contents.models)}
    contents.read(path, address, Path.give, "", [k for k in contents.models if k not in usual])
