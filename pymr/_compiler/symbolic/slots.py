"""The types that may be found in a place in memory, or that a routine may return.

Nothing declares them. A path that reads such a place waits there, and branches off for each type
that any other path puts in it, before or after. So one pass over the code finds them all.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from pymr._compiler.ir.nodes import Builder, Kind, Node, constant
from pymr._compiler.symbolic.paths import Path, Then, exact_type
from pymr._compiler.symbolic.values import (
    Leaves,
    UnsupportedError,
    Value,
    with_nodes,
)

if TYPE_CHECKING:
    from pymr._compiler.symbolic.heap import Heap

WORD = 8
MOST_TYPES = 24
# The keys of these two variants.
INT, FLOAT = (Kind.INT,), (Kind.FLOAT,)

_ZERO = constant(0)
_TAG = np.dtype(np.int32)

# Lists of objects that a slot's copy will hold, each with its label. They are read only if needed.
Examples = Callable[[], Iterable[tuple[str | None, list[Any]]]]


def unite_all(nodes: list[Node], others: list[Node]) -> None:
    """Objects that meet in one place must lay out their contents alike."""
    for node, other in zip(nodes, others, strict=True):
        if node.holder is not other.holder:
            node.holder.unite(other.holder)


class Undecided(Value):
    """One of several storable values. It can be put in a slot without finding out which."""

    def write(self, path: Path, slot: "Slot", address: Node, label: str | None) -> None:
        raise NotImplementedError


class Variant:
    """One type. A dict's values have labels: the constant keys that they were stored under."""

    def __init__(self, key: Hashable, value: Value, leaves: Leaves) -> None:
        self.key = key
        self.value = value
        self.leaves = leaves
        self.nodes: list[Node] = [leaf for leaf in leaves if type(leaf) is Node]
        self.labels: set[str | None] = set()

    def made_of(self, fetch: Callable[[int, Kind], Node]) -> Value:
        nodes = [fetch(index, node.kind) for index, node in enumerate(self.nodes)]
        for node, model in zip(nodes, self.nodes, strict=True):
            node.holder = model.holder
        return self.value.refilled(with_nodes(self.leaves, nodes))


class Reader:
    """A waiting path. It bails out for any type that it has not been offered."""

    def __init__(
        self,
        path: Path,
        test: Callable[[Path, Variant], Node],
        take: Callable[[Path, Variant], object],
        label: str | None = None,
    ) -> None:
        """`take` may give back a value that it has pushed, to be blended with its rivals."""
        path.has_ended = True
        self._path, self._test, self._take = path, test, take
        self.label = label
        self.taken: set[Hashable] = set()

    def offer(self, variant: Variant, has_rivals: bool) -> None:
        is_possible = self.label is None or not variant.labels.isdisjoint((None, self.label))
        if is_possible and variant.key not in self.taken:
            case = self._path.when(self._test(self._path, variant), self._go_on, variant)
            if self.taken or (has_rivals and self.label is None):
                case.has_sibling = True
                case.note_branch()
            self.taken.add(variant.key)

    def _go_on(self, path: Path, variant: Variant) -> None:
        value = self._take(path, variant)
        if len(self.taken) > 1 and value and not path.has_ended and path.frame.is_users:
            stack = path.frame.stack
            if stack and stack[-1] is value:
                stack[-1] = path.translation.blend(path, stack[-1])
                if stack[-1] is not value:
                    path.at_join, path.has_sibling = True, self._path.has_sibling


class Forwarder:
    """In place of a reader: it has `target` admit each type that it can."""

    def __init__(self, target: "Slot", label: str | None) -> None:
        self._target, self._label = target, label
        self.taken: set[Hashable] = set()

    def offer(self, variant: Variant, has_rivals: bool) -> None:
        is_built = type(variant.value).blended is Value.blended
        if is_built and (
            variant.key in self._target.root.variants or not self._target.root.is_full
        ):
            self._target.root.admit(variant.value, self._label)
            self.taken.add(variant.key)


class Choices:
    def __init__(self) -> None:
        self.variants: dict[Hashable, Variant] = {}
        self.readers: list[Reader | Forwarder] = []
        # In the order of their first use.
        self.labels: dict[str | None, None] = {}

    @property
    def is_full(self) -> bool:
        return len(self.variants) >= MOST_TYPES

    def admit(self, value: Value, label: str | None = None) -> Variant:
        leaves: Leaves = []
        variant = Variant(exact_type(value, leaves), value, leaves)
        if variant.key not in self.variants and self.is_full:
            raise UnsupportedError(f"puts over {MOST_TYPES} types of value in one place")
        variant.labels.add(label)
        self.labels[label] = None
        self._merge(variant)
        return variant

    def _merge(self, variant: Variant) -> None:
        own = self.variants.setdefault(variant.key, variant)
        if own is variant or not variant.labels <= own.labels:
            own.labels |= variant.labels
            for reader in self.readers:
                reader.offer(own, len(self.variants) > 1)
        unite_all(own.nodes, variant.nodes)

    def subscribe(self, reader: Reader | Forwarder) -> None:
        self.readers.append(reader)
        for variant in self.variants.values():
            reader.offer(variant, len(self.variants) > 1)

    def number_of(self, variant: Variant) -> int:
        """From 1."""
        return list(self.variants).index(variant.key) + 1


class Slot(Choices):
    """Room for one value. `region` is "items", "keys", "values", "attributes" or "inputs".

    Slots that come to stand for the same memory are united, and `root` then speaks for them all.
    """

    def __init__(self, heap: "Heap", region: str) -> None:
        super().__init__()
        self._heap = heap
        self._parent: Slot | None = None
        self.region = region
        self.examples: list[Examples] = []
        self.flags: set[str] = set()
        heap.slots.append(self)

    @property
    def root(self) -> "Slot":
        slot = self
        while slot._parent:
            slot = slot._parent
        return slot

    def unite(self, other: "Slot") -> None:
        own, other = self.root, other.root
        if own is other:
            return
        other._parent = own
        own.examples += other.examples
        own.labels |= other.labels
        own.mark(*other.flags)
        for reader in other.readers:
            own.subscribe(reader)
        for variant in list(other.variants.values()):
            own.root._merge(variant)

    def mark(self, *flags: str) -> None:
        """Unless it is marked "needed", copies leave it out."""
        root = self.root
        root.flags.update(flags)
        if root.examples and "needed" in root.flags:
            self._heap.agenda.append(root)

    def expect(self, examples: Examples) -> None:
        self.root.examples.append(examples)
        self.mark("copied")

    def read(self, path: Path, address: Node, then: Then, label: str | None = None) -> None:
        """Go on with `then(path, value)`, for each type of value."""

        def test(path: Path, variant: Variant) -> Node:
            return path.later(
                lambda b, at: self.root._holds(b, at, variant), address, kind=Kind.BOOL
            )

        def take(path: Path, variant: Variant) -> Value:
            words = path.later(lambda b, at: self.root._after_tag(b, at), address)
            value = variant.made_of(lambda i, kind: path.load(words, WORD * i, self.region, kind))
            then(path, value)
            return value

        self.mark("needed")
        self._heap.learn()
        reader, variants = Reader(path, test, take, label), self.root.variants
        is_for_the_user = then is Path.give and path.frame.is_users and label is None
        if is_for_the_user and INT in variants and FLOAT in variants:
            reader.taken.update((INT, FLOAT))
            is_float = test(path, variants[FLOAT])
            is_number = path.emit("or", is_float, test(path, variants[INT]))
            path.when(is_number, self._give_a_number, is_float, address)
        self.root.subscribe(reader)

    def _give_a_number(self, path: Path, is_float: Node, address: Node) -> None:
        word = path.load(address, WORD, self.region)
        path.give(path.translation.int_or_float(path, is_float, word))

    def write(
        self, path: Path, address: Node, value: Value, label: str | None = None, rank: Node = _ZERO
    ) -> None:
        """`value` must be in the form that `Heap.storable` gives. `rank` goes beside its tag."""
        # Once it has a type, copies must fill it too.
        self.mark("needed")
        if isinstance(value, Undecided):
            value.write(path, self, address, label)
            return
        variant = self.root.admit(value, label)

        def store(b: Builder, address: Node, rank: Node, *nodes: Node) -> None:
            self.root.store(b, variant, address, *nodes, rank=rank)

        path.later(store, address, rank, *variant.nodes)

    def address_if(self, b: Builder, condition: Node, address: Node) -> Node:
        """Otherwise that of a place which nothing reads, so that a write needs no branch."""
        return b.select(condition, address, b.emit("room", max(WORD, self.root.size)))

    # ---- Once every type is known ----

    @property
    def is_tagged(self) -> bool:
        return len(self.variants) > 1 or self.region == "attributes"

    @property
    def size(self) -> int:
        """A list of bools takes a byte for each, which suits a sieve."""
        rows = [[node.kind for node in variant.nodes] for variant in self.variants.values()]
        if self.region == "items" and list(self.variants) == [(Kind.BOOL,)]:
            return 1
        words = max(map(len, rows), default=0) + self.is_tagged
        return WORD * (words if self.region in ("keys", "values") else max(1, words))

    def tag(self, b: Builder, address: Node) -> Node:
        return b.emit("load", address, 0, kind=Kind.INT, detail=(_TAG, self.region))

    def store(
        self, b: Builder, variant: Variant, address: Node, *nodes: Node, rank: Node = _ZERO
    ) -> None:
        if self.is_tagged:
            high = constant(rank.detail << 32) if rank.is_constant else b.emit("shl", rank, 32)
            nodes = b.emit("or", high, self.number_of(variant)), *nodes
        for index, word in enumerate(nodes):
            b.store(address, WORD * index, word, self.region)

    def _holds(self, b: Builder, address: Node, variant: Variant) -> Node:
        if not self.is_tagged:
            return constant(True)
        return b.emit("==", self.tag(b, address), self.number_of(variant))

    def _after_tag(self, b: Builder, address: Node) -> Node:
        return b.emit("add", address, WORD) if self.is_tagged else address
