"""Where paths meet.

They share a block only if every live variable has the same type on both. So `total = 0;
total += 0.5` gets one block for the int and one for the float, and is exact.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple

from pymr._compiler.frontend import unions
from pymr._compiler.frontend.unions import Union
from pymr._compiler.ir.nodes import Block, Jump, Node
from pymr._compiler.symbolic.frames import Frame
from pymr._compiler.symbolic.paths import Path, exact_type
from pymr._compiler.symbolic.slots import unite_all
from pymr._compiler.symbolic.values import Leaves, UnsupportedError, with_nodes
from pymr._compiler.types.iterators import Unrolled

MOST_VERSIONS = 48
# Where constants are needed, so many versions may keep their own.
_MOST_UNWIDENED = 4


class State(NamedTuple):
    """Some frames, taken apart."""

    frames: list[Frame]
    key: Hashable
    leaves: Leaves
    nodes: list[Node]


class Versions:
    """What has been made for one place, for each mix of types."""

    def __init__(self) -> None:
        self.made: dict[Hashable, Any] = {}
        self._first_objects: dict[Hashable, Leaves] = {}
        # Those that each variable, and each place on the stack, has had.
        self._types: dict[str | int, set[Hashable]] = {}

    def state(self, path: Path, frames: list[Frame], keeps_constants: bool = True) -> State:
        state = self._general_state(path, frames, keeps_constants)
        # Without objects, code is small and may have a vector form, which unions would slow.
        may_blend = (
            frames[-1].is_users and path.translation.heap.slots and state.key not in self.made
        )
        if (
            may_blend
            and not self._keeps_objects(path)
            and self._blend(path, top := state.frames[-1].copy())
        ):
            state = self._general_state(path, [*state.frames[:-1], top], keeps_constants)
        if state.key not in self.made and len(self.made) == MOST_VERSIONS:
            raise UnsupportedError(f"has over {MOST_VERSIONS} mixes of types at one place")
        return state

    def _keeps_objects(self, path: Path) -> bool:
        return path.translation.heap.unrolls_loops and len(self.made) < _MOST_UNWIDENED

    def _blend(self, path: Path, frame: Frame) -> bool:
        """Make a union of each value that has been one here, or that has had several types."""
        live = frame.listing.live[frame.position]
        homes: list[tuple[Any, Any]] = [
            (frame.variables, name) for name in frame.variables if name in live
        ]
        homes += [(frame.stack, depth) for depth in range(len(frame.stack))]
        # A loop is given room to settle into the types that suit it.
        is_crowded = len(self.made) >= (2 if frame.position in frame.listing.loop_heads else 1)
        has_changed = False
        for values, key in homes:
            seen, value = self._types.setdefault(key, set()), values[key]
            if unions.can_blend(value):
                seen.add(Union if type(value) is Union else exact_type(value, []))
                if len(seen) > 1 and (is_crowded or Union in seen):
                    values[key] = unions.blend(path, value)
                    has_changed |= values[key] is not value
        return has_changed

    def _general_state(self, path: Path, frames: list[Frame], keeps_constants: bool) -> State:
        """A variable that has held two strings, or two captured objects, may hold any."""
        for is_last_try in (False, False, True):
            leaves: Leaves = []
            types = tuple([frame.flatten(leaves, keeps_constants) for frame in frames])
            objects = [leaf for leaf in leaves if type(leaf) is not Node]
            first = self._first_objects.setdefault(types, objects)
            if first == objects or is_last_try or self._keeps_objects(path):
                break
            earlier = iter(first)
            wider = [
                x if type(x) is Node or x == next(earlier) else x.widened(path) for x in leaves
            ]
            if wider == leaves:
                break
            supply = iter(wider)
            frames = [frame.refilled(supply, keeps_constants) for frame in frames]
        key = types, *objects
        return State(frames, key, leaves, [leaf for leaf in leaves if type(leaf) is Node])


def meet(path: Path) -> None:
    """Join, unless no other path can come here. Constants then stay what they are."""
    frame = path.frame
    listing, position = frame.listing, frame.position
    is_unrolled = bool(frame.stack) and type(frame.stack[-1]) is Unrolled
    may_return = position in listing.loop_heads and not (
        is_unrolled and listing.instructions[position].op == "for_iter"
    )
    if path.at_join or may_return or frame.activation.has_branched:
        path.has_sibling &= not (frame.is_users and position in listing.joins)
        _join(path)


def _join(path: Path) -> None:
    """Jump to the block for the path's place and types. The path ends if that exists."""
    # A frame's callers are the same on all its paths, unless it can assign to their variables.
    frames = path.frames
    base = next((i for i, frame in enumerate(frames) if frame.is_changed_by_calls), len(frames) - 1)
    joins, place = frames[base].activation.joins, tuple([frame.place for frame in frames[base:]])
    versions = joins.get(place) or joins.setdefault(place, Versions())
    state = versions.state(path, frames[base:])
    block = versions.made.get(state.key)
    path.has_ended = block is not None
    if block is not None:
        unite_all(block.params, state.nodes)
    else:
        block = versions.made[state.key] = Block()
        block.params = [Node("param", node.kind, holder=node.holder) for node in state.nodes]
        supply = with_nodes(state.leaves, block.params)
        frames[base:] = [frame.refilled(supply) for frame in state.frames]
    path.block.exit = Jump(block, tuple(state.nodes))
    if not path.has_ended:
        path.block, path.at_join = block, False
