"""Calls that are not inlined: recursion, and helpers that would be copied too often.

A routine is made for each mix of argument types. It may end in several ways, with a result of any
type or with an exception, and its callers branch on which.
"""

from collections.abc import Hashable, Iterator

from pymr._compiler.frontend import unions
from pymr._compiler.frontend.joins import Versions
from pymr._compiler.ir.nodes import Block, Kind, Node, Return, Routine, constant
from pymr._compiler.ir.simplify import simplify
from pymr._compiler.symbolic import cells
from pymr._compiler.symbolic.fetching import fetch_recursion_limit
from pymr._compiler.symbolic.frames import Cell, Frame
from pymr._compiler.symbolic.listings import Listing
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.program import Stop
from pymr._compiler.symbolic.slots import Choices, Reader, Variant, unite_all
from pymr._compiler.symbolic.values import (
    Leaves,
    UnsupportedError,
    Value,
    value_class,
    with_nodes,
)
from pymr._compiler.types.operators import as_int

# The frames that the caller of pymr may be using: past the limit less this, an item bails out.
_FRAMES_IN_USE = 100
# The most that Python uses for each level of nested data, as `copy.deepcopy` does for a set.
_FRAMES_A_LEVEL = 5


@value_class
class _Outcome(Value):
    """`changed` has pairs of a caller's variable and its value now."""

    value: Value
    is_raised: bool
    changed: tuple[tuple[Cell, Value], ...]


class Scope:
    """A routine, while it is being translated."""

    def __init__(self, caller: Path, frame: Frame, family: Versions, nodes: list[Node]) -> None:
        self.listing = frame.listing
        self.family = family
        self.is_caught = caller.may_catch
        self.parent: Scope | None = caller.scope
        self.called_at: Stop = caller.stop_here("")
        # The first argument is how many frames the interpreter would have.
        self.routine = Routine([Kind.INT, *(node.kind for node in nodes)])
        self.depth = Node("argument", Kind.INT, detail=0)
        self.arguments = [Node("argument", n.kind, (), i, n.holder) for i, n in enumerate(nodes, 1)]
        self.outcomes = Choices()

    def end(self, path: Path, frame: Frame, value: Value, is_raised: bool) -> None:
        changed = tuple(
            (cell, v.widened(path)) for cell, v in frame.lifted.items() if cell.may_change
        )
        variant = self.outcomes.admit(_Outcome(value, is_raised, changed))
        self.routine.result_words = max(self.routine.result_words, len(variant.nodes))
        path.block.exit = Return(self.outcomes.number_of(variant), tuple(variant.nodes))
        path.has_ended = True


def _scopes(path: Path) -> Iterator[Scope]:
    scope = path.scope
    while scope:
        yield scope
        scope = scope.parent


def calls_in_progress(path: Path, listing: Listing) -> int:
    inlined = sum(frame.listing is listing for frame in path.frames)
    lifted = path.frames and any(cell.owner is listing for cell in path.frames[0].lifted)
    return inlined + bool(lifted) + sum(scope.listing is listing for scope in _scopes(path))


def _lift(path: Path, frame: Frame) -> None:
    """Give the frame those variables of its callers that its closures can reach."""
    own = (frame.listing,)
    frame.variables = {name: cells.detached(path, v, own) for name, v in frame.variables.items()}
    frame.cells = frame.cells and tuple(cells.detached(path, cell, own) for cell in frame.cells)
    leaves: Leaves = []
    frame.flatten(leaves)
    wanted = cells.local_cells(leaves)
    for cell in wanted:
        if cell not in frame.lifted and (value := cells.value_of(path, cell)):
            if cell.owner is frame.listing:
                raise UnsupportedError("passes a closure over its own variables to itself")
            frame.lifted[cell] = value.widened(path) if cell.may_change else value
            wanted += cells.local_cells(value.leaves())


def _depth(path: Path, callee: Frame) -> Node:
    users = sum(frame.is_users for frame in path.frames)
    frames = max(1, users + (users < len(path.frames)))
    if not callee.is_users:
        levels = sum(frame.listing is callee.listing for frame in path.frames)
        frames += _FRAMES_A_LEVEL * levels
    if path.scope is None:
        return constant(frames)
    depth, recorder = path.emit("add", path.scope.depth, frames), path.translation.recorder
    limit = recorder.read(recorder.root, fetch_recursion_limit, None, "the recursion limit")
    path.guard(path.emit("<", depth, path.emit("sub", as_int(path, limit), _FRAMES_IN_USE)))
    return depth


class Routines:
    def __init__(self) -> None:
        self._families: dict[Hashable, Versions] = {}

    def call(self, path: Path, frame: Frame) -> None:
        _lift(path, frame)
        family = self._family(path, frame)
        state = family.state(path, [frame], keeps_constants=False)
        if scope := family.made.get(state.key):
            unite_all(scope.arguments, state.nodes)
        else:
            scope = family.made[state.key] = Scope(path, frame, family, state.nodes)
            inside = Path(path.translation, scope.routine.blocks[0], [])
            inside.scope, inside.is_caught_outside = scope, path.may_catch
            supply = with_nodes(state.leaves, scope.arguments)
            inside.start(state.frames[0].refilled(supply, keeps_constants=False))
            path.translation.queue(inside)
        ending = path.emit(
            "call", _depth(path, frame), *state.nodes, kind=Kind.INT, detail=scope.routine
        )

        def test(path: Path, variant: Variant) -> Node:
            return path.emit("==", ending, scope.outcomes.number_of(variant))

        def take(path: Path, variant: Variant) -> Value | None:
            outcome = variant.made_of(
                lambda i, kind: path.emit("returned", ending, kind=kind, detail=i)
            )
            assert isinstance(outcome, _Outcome)
            for cell, value in outcome.changed:
                variables, name = cells.home_of(path, cell)
                variables[name] = value
            (path.throw if outcome.is_raised else path.give)(outcome.value)
            return None if outcome.is_raised or not path.translation.heap.slots else outcome.value

        scope.outcomes.subscribe(Reader(path, test, take))

    @staticmethod
    def called_from(blocks: list[Block]) -> list[Routine]:
        """Simplified, and with those that they call."""
        found: dict[Routine, None] = {}
        wanted = [blocks]
        while wanted:
            calls = (node for block in wanted.pop() for node in block.nodes if node.op == "call")
            for routine in (call.detail for call in calls):
                if routine not in found:
                    found[routine] = None
                    routine.blocks = simplify(routine.blocks[0], is_a_routine=True)
                    wanted.append(routine.blocks)
        return list(found)

    def _family(self, path: Path, frame: Frame) -> Versions:
        """Callers share a routine only if their lists hold the same types, or one calls another."""
        for scope in _scopes(path):
            if scope.listing is frame.listing and scope.is_caught == path.may_catch:
                return scope.family
        leaves: Leaves = []
        frame.flatten(leaves)
        holders = (leaf.holder.root for leaf in leaves if type(leaf) is Node and leaf.holder)
        holders = (holder for holder in holders if holder.kind is not unions.Union)
        return self._families.setdefault((frame.listing, path.may_catch, *holders), Versions())
