"""A path through the user's code: the interpreter's state, with nodes in place of values."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from pymr._compiler.ir.nodes import Block, Branch, Builder, Node, constant
from pymr._compiler.symbolic import listings
from pymr._compiler.symbolic.bytecode import SLOTS_AT_THE_END
from pymr._compiler.symbolic.captures import Recorder
from pymr._compiler.symbolic.frames import Activation, Frame
from pymr._compiler.symbolic.program import Stop
from pymr._compiler.symbolic.values import (
    NONE,
    NULL,
    Keywords,
    Known,
    Leaves,
    Library,
    Raised,
    UnsupportedError,
    Value,
    with_nodes,
)

if TYPE_CHECKING:
    from pymr._compiler.symbolic.heap import Heap

# How a path goes on with a value that has been read for it.
Then = Callable[["Path", Value], None]


def _apply(function: Any, first: Any, result: Any) -> Any:
    return function(first, result)


class Translation(Protocol):
    """What values and rules need of the front end."""

    recorder: Recorder
    heap: "Heap"
    calls_numpy: bool

    def queue(self, path: "Path") -> None: ...

    def leave(self, path: "Path", outcome: Value, is_raised: bool) -> None: ...

    def delegate(self, path: "Path", function: Any, args: list[Value], named: Keywords) -> None: ...

    def enter(self, path: "Path", frame: Frame) -> None: ...

    def call_known(self, path: "Path", f: Known, args: list[Value], named: Keywords) -> None: ...

    def attribute(self, path: "Path", owner: Value, name: str) -> Value | None: ...

    def known_attribute(self, path: "Path", owner: Known, name: str) -> Value | None: ...

    def class_attribute(self, path: "Path", owner: Value, name: str) -> Value | None: ...

    def blend(self, path: "Path", value: Value) -> Value: ...

    def int_or_float(self, path: "Path", is_float: Node, word: Node) -> Value: ...

    def or_none(self, path: "Path", is_present: Node, value: Value) -> Value: ...

    def has_met(self, event: Hashable, detail: Hashable) -> int:
        """With how many different details, this one included."""


class Path(Builder):
    """Most helpers are inlined, so a path holds a frame for each call in progress."""

    def __init__(self, translation: Translation, block: Block, frames: list[Frame]) -> None:
        super().__init__(block)
        self.translation = translation
        self.frames = frames
        self.keywords: tuple[str, ...] = ()
        # The routine that it is in, or None in the kernel itself.
        self.scope: Any = None
        # Whether a caller of that routine has a handler.
        self.is_caught_outside = False
        # The rest of the instruction in progress, for a path that has branched off within it.
        self.first_step: Callable[[], object] | None = None
        # Set where other paths may arrive although the bytecode has no jump, as after a return.
        self.at_join = False
        # Whether another path has parted from this one over a value's type.
        self.has_sibling = False
        # Whether it has branched off to take the next instruction, and has nobody to meet first.
        self.is_within_instruction = False
        self.has_ended = False

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    def push(self, *values: Value) -> None:
        self.frames[-1].stack.extend(values)

    def pop(self) -> Value:
        return self.frames[-1].stack.pop()

    def pop_many(self, count: int) -> list[Value]:
        stack = self.frames[-1].stack
        values = stack[len(stack) - count :]
        del stack[len(stack) - count :]
        return values

    def stop_here(self, reason: str) -> Stop:
        """At the line of the user's code that is in progress."""
        frame = next((frame for frame in reversed(self.frames) if frame.is_users), None)
        if frame is None:
            return (
                self.scope.called_at._replace(reason=reason)
                if self.scope
                else Stop(None, 0, reason)
            )
        line = frame.listing.instructions[max(0, frame.position - 1)].line
        return Stop(frame.listing.code, line, reason)

    def refuse_if(self, is_refused: Callable[[], bool], reason: str) -> None:
        """Asked once every type is known."""
        stop = self.stop_here(reason)
        self.translation.heap.late_stops.append(lambda: stop if is_refused() else None)
        self.later(lambda b: b.guard(constant(not is_refused())))

    # ---- Calls ----

    def settle_the_stack(self) -> None:
        """Before anything that may change what an array formula reads."""
        if self.translation.heap.has_formulas and self.frames:
            self.frame.stack[:] = [value.settled(self) for value in self.frame.stack]

    def start(self, frame: Frame) -> None:
        # A store in the callee will settle only its own stack.
        self.settle_the_stack()
        frame.activation = Activation()
        self.frames.append(frame)

    def give(self, result: Value | None) -> None:
        """Hand a call's result to its caller. None is from a rule that has seen to this."""
        if result is not None:
            self.frames[-1].stack.append(result)

    def delegate(self, function: Any, /, *args: Value, **keywords: Value) -> None:
        """Have a built-in, or a function that replaces one, give the result."""
        self.translation.delegate(self, function, list(args), keywords)

    def then(self, function: Any, first: Value) -> None:
        """Have `function(first, result)` give the result of the call that comes next."""
        frame = Frame(Library(_apply), listings.read(_apply.__code__), {})
        frame.position = len(frame.listing.instructions) - 2
        frame.stack = [NULL, Library(function), first]
        self.start(frame)

    def again_with(self, function: Any, *args: Value) -> None:
        """Repeat the instruction in progress, with that call's result on the stack."""
        self.frame.position -= 1
        self.delegate(function, *args)

    def method(self, kind: type, name: str) -> Value | None:
        """What the class has under that name."""
        return self.translation.recorder.in_class(kind, name)

    def call_method(self, receiver: Value, name: str, /, *args: Value, **keywords: Value) -> None:
        """As an operator calls a special method."""
        method = receiver.own_method(name) or self.method(receiver.python_type, name)
        if method is None or method == NONE or not callable(getattr(method, "target", None)):
            raise UnsupportedError(f"needs `{name}` of a {receiver.describe()}")
        method.call(self, [receiver, *args], keywords)

    # ---- Branches ----

    def branch_off(self, condition: Node) -> "Path":
        """A new path for where `condition` holds. This one goes on where it does not."""
        then, otherwise = Block(), Block()
        self.block.exit = Branch((condition,), then, otherwise)
        self.block = otherwise
        other = Path(self.translation, then, [frame.copy() for frame in self.frames])
        other.scope, other.is_caught_outside = self.scope, self.is_caught_outside
        other.has_sibling, other.keywords = self.has_sibling, self.keywords
        self.translation.queue(other)
        return other

    def split(self, condition: Node) -> tuple["Path | None", "Path | None"]:
        """The paths on which `condition` holds and fails; None for one that cannot happen."""
        if condition.is_constant:
            return (self, None) if condition.detail else (None, self)
        self.note_branch()
        return self.branch_off(condition), self

    def note_branch(self) -> None:
        for frame in self.frames:
            frame.activation.has_branched = True

    def either(self, condition: Node, then: Callable[..., object], *args: Any) -> None:
        """Within an instruction, both ways of which give its result. This path takes the other."""
        self.note_branch()
        self.when(condition, then, *args).at_join = self.at_join = True

    def when(self, condition: Node, then: Callable[..., object], *args: Any) -> "Path":
        """Have a new path go on with `then(path, *args)` where `condition` holds."""
        other = self.branch_off(condition)
        other.first_step = functools.partial(then, other, *args)
        return other

    def choose(self, position: Node, options: Sequence[Value], then: Then) -> None:
        """Go on with the option at `position`: without branching, if they have one type."""
        if len({exact_type(option, []) for option in options}) > 1:
            options = [option.widened(self) for option in options]
        rows: list[Leaves] = [[] for _ in options]
        types = {exact_type(option, row) for option, row in zip(options, rows, strict=True)}
        if len(types) != 1:
            self.note_branch()
            for index, option in enumerate(options):
                case = self.when(self.emit("==", position, index), then, option)
                case.at_join = case.has_sibling = True
            self.has_ended = True
            return
        *others, chosen = ([leaf for leaf in row if type(leaf) is Node] for row in rows)
        for index, nodes in enumerate(others):
            is_it = self.emit("==", position, index)
            chosen = [
                self._selected(is_it, new, old) for new, old in zip(nodes, chosen, strict=True)
            ]
        then(self, options[0].refilled(with_nodes(rows[0], chosen)))

    def _selected(self, condition: Node, then: Node, otherwise: Node) -> Node:
        chosen = self.select(condition, then, otherwise)
        chosen.holder = then.holder and then.holder.unite(otherwise.holder)
        return chosen

    # ---- Loops. The frame is just after the instruction that asked for an item. ----

    def go_round(self, iterator: Value, item: Value) -> None:
        self.push(iterator, item)

    def leave_loop(self) -> None:
        frame = self.frame
        op, frame.position, _ = frame.listing.instructions[frame.position - 1]
        self.push(*[NONE] * SLOTS_AT_THE_END[op])

    # ---- Exceptions ----

    @property
    def may_catch(self) -> bool:
        return self.is_caught_outside or any(
            frame.position - 1 in frame.listing.in_a_try for frame in self.frames
        )

    def check(self, condition: Node, error: type[Exception]) -> None:
        if self.may_catch and not (condition.is_constant and condition.detail):
            self.note_branch()
            self.when(self.negate(condition), Path.throw, Raised(error))
        else:
            self.guard(condition)

    def throw(self, exception: Value | type[Exception]) -> None:
        """Go to the nearest handler. Without one, the interpreter raises it."""
        exception = Raised(exception) if isinstance(exception, type) else exception
        if not self.may_catch:
            raise RaisesError(exception.python_type)
        self.keywords = ()
        while self.frame.position - 1 not in self.frame.listing.in_a_try:
            if self.frame.listing.is_generator and issubclass(exception.python_type, StopIteration):
                raise UnsupportedError("lets a StopIteration out of a generator")
            if len(self.frames) == 1:
                self.translation.leave(self, exception, is_raised=True)
                return
            self.frames.pop()
        frame = self.frame
        frame.position, depth, pushes_position = frame.listing.handlers[frame.position - 1]
        frame.stack[depth:] = [NONE] * pushes_position + [exception]


class RaisesError(UnsupportedError):
    """Python is sure to raise this here. A rule may raise it in place of calling `Path.throw`."""

    def __init__(self, kind: type) -> None:
        super().__init__(f"raises {kind.__name__}")
        self.kind = kind


class ConvertFirstError(UnsupportedError):
    """A rule raises it to be called again, with `convert(argument, *more)` for that argument."""

    def __init__(self, argument: Value, convert: Any, *more: Value) -> None:
        super().__init__(f"passes on a {argument.describe()} that it would have to convert")
        self.argument, self.convert, self.more = argument, convert, more


def exact_type(value: Value, leaves: Leaves) -> Hashable:
    """Equal for values that differ only in their nodes. `leaves` starts empty, and is filled."""
    key = value.flatten(leaves)
    return key, *[leaf for leaf in leaves if type(leaf) is not Node]
