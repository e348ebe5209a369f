"""Recursion as a loop: a call saves its callers on a stack and jumps, and a return restores them.

So every program is one flat graph, and a recursive function may return several types.
"""

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from pymr._compiler.frontend import closures
from pymr._compiler.ir.nodes import Block, Builder, Kind, Node, constant
from pymr._compiler.symbolic.fetching import fetch_recursion_limit
from pymr._compiler.symbolic.paths import Frame, Path
from pymr._compiler.symbolic.values import Number, Value, giving_nodes, taking_nodes
from pymr._compiler.types import lists, operators

# The frames that the caller of pymr may be using: past the limit less this, an item bails out.
_FRAMES_IN_USE = 100


class _Callers(NamedTuple):
    """Saved frames, with placeholders for their nodes."""

    frames: list[Frame]
    kinds: list[Kind]


class _Return(NamedTuple):
    """A return that goes on to test `label` against each new `_Callers`."""

    path: Path
    result: Value
    label: Node
    top: Node


class CallStack:
    def __init__(self, entry: Block) -> None:
        self._entry = entry
        self._header: Node | None = None
        # Both are kept apart for each place below the recursive function's outermost call.
        self._callers: dict[Hashable, dict[Hashable, _Callers]] = defaultdict(dict)
        self._returns: dict[Hashable, list[_Return]] = defaultdict(list)

    def call(self, path: Path, outermost: int, callee: Frame) -> None:
        if self._header is None:
            self._header = Node("new_list", Kind.INT, (constant(0),))
            self._entry.nodes.insert(0, self._header)
        waiting = path.frames[outermost:]
        for frame in waiting:
            for value in (*callee.variables.values(), *(callee.cells or ())):
                closures.refuse_escape(frame, value)
        callee.depth = self._deeper(path, waiting)
        # A constant argument would get its own copy of the function at every depth.
        callee.variables = {name: _varying(path, value) for name, value in callee.variables.items()}

        nodes: list[Node] = []
        frames = [frame.rewritten(taking_nodes(nodes)) for frame in waiting]
        del path.frames[outermost:]
        known, key = self._callers[path.place], tuple(frame.contents() for frame in frames)
        if key not in known:
            known[key] = _Callers(frames, [node.kind for node in nodes])
            for site in self._returns[path.place]:
                self._resume(site, len(known) - 1, known[key])
        self._push(path, [*nodes, constant(list(known).index(key))])
        path.frames.append(callee)
        path.at_join = True

    def return_(self, path: Path, result: Value) -> None:
        """The returning frame is gone already."""
        assert self._header
        top = lists.length(path, self._header)
        address = lists.item_address(path, self._header, top, lists.WORD)
        site = _Return(path, result, lists.load(path, address, -lists.WORD, Kind.INT), top)
        self._returns[path.place].append(site)
        for label, callers in enumerate(self._callers[path.place].values()):
            self._resume(site, label, callers)
        path.has_ended = True

    def _deeper(self, path: Path, waiting: list[Frame]) -> Node:
        depths = [frame.depth for frame in path.frames if frame.depth]
        depth = path.emit("add", depths[-1] if depths else 0, len(waiting))
        recorder = path.translation.recorder
        limit = recorder.read(recorder.root, fetch_recursion_limit, None, "the recursion limit")
        room = path.emit("sub", operators.as_int(path, limit), _FRAMES_IN_USE)
        path.guard(path.emit("<", depth, room))
        return depth

    def _push(self, b: Builder, words: list[Node]) -> None:
        assert self._header
        top = lists.length(b, self._header)
        lists.resize(b, self._header, b.emit("add", top, len(words)), lists.WORD)
        address = lists.item_address(b, self._header, top, lists.WORD)
        for slot, word in enumerate(words):
            lists.store(b, address, lists.WORD * slot, word)

    def _resume(self, site: _Return, label: int, callers: _Callers) -> None:
        assert self._header
        path = site.path.branch_off(site.path.emit("==", site.label, label))
        top = path.emit("sub", site.top, len(callers.kinds) + 1)
        address = lists.item_address(path, self._header, top, lists.WORD)
        slots = enumerate(callers.kinds)
        nodes = [lists.load(path, address, lists.WORD * slot, kind) for slot, kind in slots]
        lists.set_length(path, self._header, top)
        restore = giving_nodes(nodes)
        path.frames += [frame.rewritten(restore) for frame in callers.frames]
        path.push(site.result)
        path.at_join = True


def _varying(b: Builder, value: Value) -> Value:
    if isinstance(value, Number) and value.node.is_constant:
        return Number(b.emit("recast", value.node), value.numpy_type)
    return value
