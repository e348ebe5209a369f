"""Lists that an item builds for itself, in the worker's scratch memory.

A list's layout depends on every type that is stored in any list from the same site. Those types
are only known at the end, so the translation is repeated until no site gains one.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from pymr._compiler.ir.nodes import Builder, Kind, Node, Operand
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import (
    Character,
    Complex,
    Known,
    List,
    Number,
    Range,
    Table,
    Tuple,
    UnsupportedError,
    Value,
    giving_nodes,
    taking_nodes,
)

# The words of a list's header, which `csrc/runtime.h` declares.
LENGTH, CAPACITY, ITEMS = 0, 8, 16
WORD = 8

_MOST_TYPES = 4
_STORED_AS: dict[Kind, np.dtype[Any]] = {
    Kind.BOOL: np.dtype(bool),
    Kind.INT: np.dtype(np.int64),
    Kind.UNSIGNED: np.dtype(np.uint64),
    Kind.FLOAT: np.dtype(float),
}


def load(b: Builder, address: Node, offset: Operand, kind: Kind, region: str = "items") -> Node:
    """Memory in different regions never overlaps, which lets LLVM keep more in registers."""
    return b.emit("load", address, offset, kind=kind, detail=(_STORED_AS[kind], region))


def store(
    b: Builder, address: Node, offset: Operand, value: Operand, region: str = "items"
) -> None:
    b.emit("store", address, offset, value, detail=region)


def length(b: Builder, header: Node) -> Node:
    return load(b, header, LENGTH, Kind.INT, "headers")


def set_length(b: Builder, header: Node, count: Operand) -> None:
    store(b, header, LENGTH, count, "headers")


def resize(b: Builder, header: Node, count: Node, item_size: int) -> None:
    b.emit("reserve", header, count, item_size)
    set_length(b, header, count)


def item_address(b: Builder, header: Node, index: Node, item_size: int) -> Node:
    return b.emit(
        "add", load(b, header, ITEMS, Kind.INT, "headers"), b.emit("mul", index, item_size)
    )


class Sites:
    """The types of item that the lists from each place in the code hold."""

    def __init__(self) -> None:
        self._types: dict[Hashable, list[tuple[Value, list[Kind]]]] = defaultdict(list)
        self.has_grown = False

    def types(self, site: Hashable) -> list[tuple[Value, list[Kind]]]:
        return self._types[site]

    def tag(self, site: Hashable, item: Value, nodes: list[Node]) -> int:
        """Which of the site's types `item` has. Its nodes are added to `nodes`."""
        for part in item.parts():
            if not isinstance(
                part, Number | Complex | Known | Character | Tuple | List | Range | Table
            ):
                raise UnsupportedError(f"puts a {part.describe()} in a list")
        entry = item.rewritten(taking_nodes(nodes)), [node.kind for node in nodes]
        types = self._types[site]
        if entry not in types:
            if len(types) == _MOST_TYPES:
                raise UnsupportedError(f"puts over {_MOST_TYPES} types of item in one list")
            types.append(entry)
            self.has_grown = True
        return types.index(entry)

    def item_size(self, site: Hashable) -> int:
        """Several types take a word for a tag. Bools alone take a byte, which suits a sieve."""
        kinds = [kinds for _, kinds in self._types[site]]
        if kinds == [[Kind.BOOL]]:
            return 1
        return WORD * max(1, max(map(len, kinds), default=0) + (len(kinds) > 1))


def new_list(path: Path, count: Node | None = None) -> List:
    made = List(path.emit("new_list", 0), path.place)
    if count is not None:
        resize(path, made.header, count, path.translation.sites.item_size(made.site))
    return made


def set_item(path: Path, target: List, index: Node, item: Value) -> None:
    sites = path.translation.sites
    nodes: list[Node] = []
    tag = sites.tag(target.site, item, nodes)
    words: list[Operand] = [tag, *nodes] if len(sites.types(target.site)) > 1 else [*nodes]
    address = item_address(path, target.header, index, sites.item_size(target.site))
    for slot, word in enumerate(words):
        store(path, address, WORD * slot, word)


def append(path: Path, target: List, item: Value) -> None:
    index = length(path, target.header)
    size = path.translation.sites.item_size(target.site)
    resize(path, target.header, path.emit("add", index, 1), size)
    set_item(path, target, index, item)


def get_item(path: Path, source: List, index: Node) -> Iterator[tuple[Path, Value]]:
    """A path for each type that the item may have."""
    sites = path.translation.sites
    types = list(sites.types(source.site))
    if not types:
        path.has_ended = True
        return
    address = item_address(path, source.header, index, sites.item_size(source.site))
    first = int(len(types) > 1)
    cases = path.cases(load(path, address, 0, Kind.INT), range(len(types))) if first else [path]
    for case, (shape, kinds) in zip(cases, types, strict=True):
        nodes = [load(case, address, WORD * slot, kind) for slot, kind in enumerate(kinds, first)]
        yield case, shape.rewritten(giving_nodes(nodes))


def own(value: Value) -> List:
    """Changing any other list would be a side effect."""
    if not isinstance(value, List) or value.kind is not list:
        raise UnsupportedError(f"changes a {value.describe()} that it did not make")
    return value
