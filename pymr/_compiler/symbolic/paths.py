"""A path through the user's code: the interpreter's state, with nodes in place of values."""

import copy
from collections.abc import Hashable, Iterator, Sequence
from types import GeneratorType
from typing import TYPE_CHECKING, Any, Protocol

from pymr._compiler.ir.nodes import Block, Branch, Builder, Node
from pymr._compiler.symbolic.bytecode import Listing
from pymr._compiler.symbolic.captures import Recorder
from pymr._compiler.symbolic.values import Known, Rewrite, Value, constant_number

if TYPE_CHECKING:
    from pymr._compiler.frontend.recursion import CallStack
    from pymr._compiler.types.lists import Sites


class Frame:
    """One call in progress. A variable that is not in `variables` is unbound.

    `function` has the globals. It is the frame's own function unless that is a nested one.
    """

    def __init__(
        self,
        function: Known,
        listing: Listing,
        variables: dict[str, Value],
        cells: tuple[Value, ...] | None = None,
    ) -> None:
        self.function = function
        self.listing = listing
        self.variables = variables
        # A nested function's free variables.
        self.cells = cells
        self.stack: list[Value] = []
        self.position = 0
        # For a recursive call, whose caller waits on the call stack: how deep it is.
        self.depth: Node | None = None

    @property
    def is_users(self) -> bool:
        return self.function.place is not None

    def copy(self) -> "Frame":
        frame = copy.copy(self)
        frame.variables, frame.stack = dict(self.variables), list(self.stack)
        return frame

    def rewritten(self, rewrite: Rewrite) -> "Frame":
        """A copy of what can still be read, with `rewrite` applied to each node.

        A constant that is assigned only once stays as it is, for the rules to see.
        """
        frame = copy.copy(self)
        frame.variables = {}
        for name in sorted(self.variables.keys() & self.listing.live[self.position]):
            value = self.variables[name]
            is_fixed = name in self.listing.assigned_once and constant_number(value) is not None
            frame.variables[name] = value if is_fixed else value.rewritten(rewrite)
        frame.stack = [value.rewritten(rewrite) for value in self.stack]
        frame.depth = self.depth and rewrite(self.depth)
        return frame

    @property
    def place(self) -> Hashable:
        return self.listing, self.position

    def contents(self) -> Hashable:
        variables = tuple(self.variables.items())
        return self.place, self.function, self.cells, variables, tuple(self.stack), self.depth


class Generator(Value):
    """A suspended frame, which is never changed: resuming it takes a copy."""

    python_type = GeneratorType

    def __init__(self, frame: Frame) -> None:
        self.frame = frame

    def __eq__(self, other: object) -> bool:
        return type(other) is Generator and self.frame.contents() == other.frame.contents()

    def __hash__(self) -> int:
        return hash(self.frame.place)

    def rewritten(self, rewrite: Rewrite) -> Any:
        return Generator(self.frame.rewritten(rewrite))

    def parts(self) -> Iterator[Value]:
        yield self
        frame = self.frame
        for value in (*frame.variables.values(), *frame.stack, *(frame.cells or ())):
            yield from value.parts()


class Translation(Protocol):
    recorder: Recorder
    sites: "Sites"
    call_stack: "CallStack"

    def queue(self, path: "Path") -> None: ...

    def finish(self, path: "Path", result: Value) -> None: ...

    def call(self, path: "Path", function: Any, *args: Value) -> None: ...


class Path(Builder):
    """Helpers are inlined, so a path holds a frame for each call in progress."""

    def __init__(self, translation: Translation, block: Block, frames: list[Frame]) -> None:
        super().__init__(block)
        self.translation = translation
        self.frames = frames
        self.keywords: tuple[str, ...] = ()
        # Set where other paths may arrive although the bytecode has no jump, as after a return.
        self.at_join = False
        self.has_ended = False

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    @property
    def place(self) -> Hashable:
        return tuple(frame.place for frame in self.frames)

    def push(self, *values: Value) -> None:
        self.frame.stack.extend(values)

    def give(self, result: Value) -> None:
        """Hand a call's result to its caller."""
        if self.frames:
            self.push(result)
        else:
            self.translation.finish(self, result)

    def delegate(self, function: Any, *args: Value) -> None:
        """Have a function from `library` give the result."""
        self.translation.call(self, function, *args)

    def pop(self) -> Value:
        return self.frame.stack.pop()

    def pop_many(self, count: int) -> list[Value]:
        stack = self.frame.stack
        values = stack[len(stack) - count :]
        del stack[len(stack) - count :]
        return values

    def branch_off(self, condition: Node) -> "Path":
        """A new path for where `condition` holds. This one goes on where it does not."""
        then, otherwise = Block(), Block()
        self.block.exit = Branch((condition,), then, otherwise)
        self.block = otherwise
        other = Path(self.translation, then, [frame.copy() for frame in self.frames])
        self.translation.queue(other)
        return other

    def split(self, condition: Node) -> tuple["Path | None", "Path | None"]:
        """The paths on which `condition` holds and fails; None for one that cannot happen."""
        if condition.is_constant:
            return (self, None) if condition.detail else (None, self)
        return self.branch_off(condition), self

    def cases(self, selector: Node, labels: Sequence[int]) -> Iterator["Path"]:
        """A path for each label, one of which `selector` equals. They meet again at once."""
        paths = [self.branch_off(self.emit("==", selector, label)) for label in labels[:-1]]
        for path in (*paths, self):
            path.at_join |= len(labels) > 1
            yield path
