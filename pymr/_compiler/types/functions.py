"""Functions that compiled code defines, methods that it binds, and generators."""

from collections.abc import Hashable, Iterator
from types import FunctionType, MethodType
from typing import Any

from pymr._compiler.symbolic.cells import Bound
from pymr._compiler.symbolic.frames import Frame
from pymr._compiler.symbolic.listings import Listing
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import (
    NONE,
    Keywords,
    Known,
    Leaves,
    Value,
    value_class,
)
from pymr._compiler.types.arguments import Named, bind
from pymr._compiler.types.iterators import Cursor


@value_class
class Closure(Value):
    """It has the globals of `outer`."""

    listing: Listing
    outer: Known
    cells: tuple[Value, ...] = ()
    defaults: tuple[Value, ...] = ()
    keyword_defaults: Named | None = None
    python_type = FunctionType

    def call(self, path: Path, args: list[Value], keywords: Keywords) -> None:
        variables = bind(path, self.listing, args, keywords, self._default)
        cells = tuple(
            Bound(self) if isinstance(cell, Bound) and cell.contents is None else cell
            for cell in self.cells
        )
        path.translation.enter(path, Frame(self.outer, self.listing, variables, cells))

    def _default(self, key: int | str) -> Value | None:
        if isinstance(key, str):
            return self.keyword_defaults and self.keyword_defaults.keywords.get(key)
        return self.defaults[key] if -key <= len(self.defaults) else None


@value_class
class Method(Value):
    function: Value
    receiver: Value
    python_type = MethodType

    def call(self, path: Path, args: list[Value], keywords: Keywords) -> None:
        self.function.call(path, [self.receiver, *args], keywords)

    def shared(self, path: Path) -> Value:
        receiver = self.receiver.shared(path)
        return self if receiver is self.receiver else Method(self.function, receiver)

    def settled(self, path: Path) -> Value:
        receiver = self.receiver.settled(path)
        return self if receiver is self.receiver else Method(self.function, receiver)


class Generator(Cursor):
    """A suspended frame, which is never changed: resuming it takes a copy."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame

    def describe(self) -> str:
        return "generator"

    def flatten(self, leaves: Leaves) -> Hashable:
        return self.frame.flatten(leaves)

    def refilled(self, leaves: Iterator[Any]) -> Any:
        return Generator(self.frame.refilled(leaves))

    def step(self, path: Path) -> None:
        path.start(self.frame.copy())
        path.push(NONE)
