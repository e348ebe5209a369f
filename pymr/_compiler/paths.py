"""A path through the user's code: the interpreter's state, with nodes in place of values."""

from collections.abc import Hashable
from typing import Protocol

from pymr._compiler.bytecode import Listing
from pymr._compiler.captures import Recorder
from pymr._compiler.ir import Block, Branch, Builder, Node
from pymr._compiler.values import Known, Rewrite, Value


class Frame:
    """One call in progress. A variable that is not in `variables` is unbound."""

    def __init__(self, function: Known, listing: Listing, variables: dict[str, Value]) -> None:
        self.function = function
        self.listing = listing
        self.variables = variables
        self.stack: list[Value] = []
        self.position = 0

    def rewritten(self, rewrite: Rewrite) -> "Frame":
        """A copy of what can still be read, with `rewrite` applied to each node."""
        live = sorted(self.variables.keys() & self.listing.live[self.position])
        variables = {name: self.variables[name].rewritten(rewrite) for name in live}
        frame = Frame(self.function, self.listing, variables)
        frame.stack = [value.rewritten(rewrite) for value in self.stack]
        frame.position = self.position
        return frame

    def contents(self) -> Hashable:
        return self.function, tuple(self.variables.items()), tuple(self.stack)


class Translation(Protocol):
    recorder: Recorder

    def queue(self, path: "Path") -> None: ...

    def finish(self, path: "Path", result: Value) -> None: ...


class Path(Builder):
    """Helpers are inlined, so a path holds a frame for each call in progress."""

    def __init__(self, translation: Translation, block: Block, frames: list[Frame]) -> None:
        super().__init__(block)
        self.translation = translation
        self.frames = frames
        self.keywords: tuple[str, ...] = ()
        # Set where other paths may arrive although the bytecode has no jump: after a return.
        self.at_join = False

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    def push(self, *values: Value) -> None:
        self.frame.stack.extend(values)

    def give(self, result: Value) -> None:
        """Hand a call's result to its caller."""
        if self.frames:
            self.push(result)
        else:
            self.translation.finish(self, result)

    def pop(self) -> Value:
        return self.frame.stack.pop()

    def pop_many(self, count: int) -> list[Value]:
        stack = self.frame.stack
        values = stack[len(stack) - count :]
        del stack[len(stack) - count :]
        return values

    def split(self, condition: Node) -> tuple["Path | None", "Path | None"]:
        """The paths on which `condition` holds and fails; None for one that cannot happen."""
        if condition.is_constant:
            return (self, None) if condition.detail else (None, self)
        then, otherwise = Block(), Block()
        self.block.exit = Branch((condition,), then, otherwise)
        self.block = then
        frames = [frame.rewritten(lambda node: node) for frame in self.frames[:-1]]
        frames.append(self._copy_of_top_frame())
        other = Path(self.translation, otherwise, frames)
        self.translation.queue(other)
        return self, other

    def _copy_of_top_frame(self) -> Frame:
        # Nothing is dropped: the copy may be about to jump to where other variables are live.
        frame = Frame(self.frame.function, self.frame.listing, dict(self.frame.variables))
        frame.stack = list(self.frame.stack)
        frame.position = self.frame.position
        return frame
