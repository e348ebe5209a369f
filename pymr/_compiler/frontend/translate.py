"""Runs a function's bytecode on types instead of values, and records what it computes.

Where paths meet they share a block only if every live variable has the same type on both. So
`total = 0; total += 0.5` gets one block for the int and one for the float, and is exact.
"""

import itertools
import math
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from types import FunctionType
from typing import Any

import numpy as np

from pymr._compiler.frontend.calls import call
from pymr._compiler.frontend.foreign import call_c_function
from pymr._compiler.frontend.instructions import HANDLERS, RAISES
from pymr._compiler.frontend.layouts import layout_of
from pymr._compiler.frontend.recursion import CallStack
from pymr._compiler.ir.context import Input, Signature
from pymr._compiler.ir.nodes import Bail, Block, Jump, Kind, Node, Return, constant
from pymr._compiler.ir.simplify import simplify
from pymr._compiler.symbolic import bytecode
from pymr._compiler.symbolic.captures import Recorder, Route
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.program import Program, Stop
from pymr._compiler.symbolic.values import (
    Complex,
    Known,
    Number,
    Table,
    Tuple,
    UnsupportedError,
    Value,
    giving_nodes,
    taking_nodes,
)
from pymr._compiler.types import sequences
from pymr._compiler.types.lists import Sites
from pymr._native.pointers import CFunction

# The compile budget. Past these, the paths not yet translated run in the interpreter.
MOST_INSTRUCTIONS = 20_000
MOST_VERSIONS = 48
MOST_LAYOUTS = 60
# Past this many attempts to settle what its lists hold, the function is not compiled at all.
MOST_ROUNDS = 8
_INSTRUCTIONS_PER_ASKING = 200


def translate(
    function: object,
    signature: Signature,
    history: dict[Route, object],
    go_on: Callable[[], bool] | None = None,
) -> tuple[Program, list[object]]:
    """The program for `function` on such inputs, and the objects it captured.

    `go_on` is asked at the start and now and then. A false answer raises TimeoutError.
    """
    recorder, sites = Recorder(function, history), Sites()
    for round_ in itertools.count(1):
        sites.has_grown = False
        translation = _Translation(recorder, sites, go_on)
        program = translation.run(signature)
        if not sites.has_grown:
            break
        if round_ == MOST_ROUNDS or translation.instructions_left < 0:
            program.blocks = [Block()]
            program.stops.append(Stop(None, 0, "has more kinds of list than the budget allows"))
            break
    return program, recorder.captured


class _Translation:
    def __init__(self, recorder: Recorder, sites: Sites, go_on: Callable[[], bool] | None) -> None:
        self._go_on = go_on
        self._entry = Block()
        self.recorder = recorder
        self.sites = sites
        self.call_stack = CallStack(self._entry)
        self.instructions_left = MOST_INSTRUCTIONS
        self._program = Program(recorder.captures)
        self._pending: deque[Path] = deque()
        self._versions: dict[Hashable, dict[Hashable, Block]] = defaultdict(dict)
        # The places in the user's code that a path has reached, and those where a built-in gave up.
        self._reached: set[Hashable] = set()
        self._gave_up: dict[Hashable, Stop] = {}
        # Of the last instruction in the user's code.
        self._line = 0

    def run(self, signature: Signature) -> Program:
        path = Path(self, self._entry, [])
        self._attempt(path, lambda: self._enter(path, signature))
        while self._pending:
            path = self._pending.popleft()
            self._attempt(path, lambda: self._follow(path))  # noqa: B023
        # A built-in that gives up only on some values is like any other guard.
        stuck = (stop for place, stop in self._gave_up.items() if place not in self._reached)
        self._program.stops += stuck
        self._program.blocks = simplify(self._entry)
        return self._program

    def queue(self, path: Path) -> None:
        self._pending.append(path)

    def call(self, path: Path, function: Any, *args: Value) -> None:
        call(path, Known(function), list(args), {})

    def finish(self, path: Path, result: Value) -> None:
        nodes: list[Node] = []
        layout = layout_of(path, result, nodes, self._program.constants)
        layouts = self._program.layouts
        if layout not in layouts:
            if len(layouts) == MOST_LAYOUTS:
                raise UnsupportedError(f"returns over {MOST_LAYOUTS} different kinds of result")
            layouts.append(layout)
        path.block.exit = Return(layouts.index(layout), tuple(nodes))

    def _attempt(self, path: Path, translate_it: Any) -> None:
        try:
            translate_it()
        except UnsupportedError as reason:
            self._stop(path, str(reason))
        except RecursionError:
            self._stop(path, "has an expression that is nested too deeply")

    def _enter(self, path: Path, signature: Signature) -> None:
        if not bytecode.IS_KNOWN_VERSION:
            raise UnsupportedError("is bytecode from a Python version that pymr does not know")
        function, args = self.recorder.root, _arguments(path, signature)
        if isinstance(function.target, CFunction):
            self.finish(path, call_c_function(path, self.recorder, args))
        else:
            call(path, function, args, {})
            self.queue(path)

    def _follow(self, path: Path) -> None:
        while path.frames and not path.has_ended:
            if path.at_join or path.frame.position in path.frame.listing.joins:
                self._join(path)
                if path.has_ended:
                    return
            frame = path.frame
            if frame.is_users:
                self._program.listings.add(frame.listing)
                self._reached.add(frame.place)
            op, arg, line = frame.listing.instructions[frame.position]
            self._line = line if frame.is_users else self._line
            frame.position += 1
            is_due = self.instructions_left % _INSTRUCTIONS_PER_ASKING == 0
            if is_due and self._go_on and not self._go_on():
                raise TimeoutError
            self.instructions_left -= 1
            if self.instructions_left < 0:
                raise UnsupportedError(f"is longer than the budget of {MOST_INSTRUCTIONS} steps")
            HANDLERS[op](path, arg)

    def _join(self, path: Path) -> None:
        """Jump to the block for the path's place and types. The path ends if that exists."""
        args: list[Node] = []
        frames = [frame.rewritten(taking_nodes(args)) for frame in path.frames]
        versions = self._versions[path.place]
        types = tuple(frame.contents() for frame in frames)
        path.has_ended = types in versions
        if not path.has_ended:
            if len(versions) == MOST_VERSIONS:
                path.frame.position += 1
                raise UnsupportedError(f"has over {MOST_VERSIONS} mixes of types at one place")
            versions[types] = Block()
        block = versions[types]
        path.block.exit = Jump(block, tuple(args))
        if not path.has_ended:
            block.params = [Node("param", arg.kind) for arg in args]
            restore = giving_nodes(block.params)
            path.frames = [frame.rewritten(restore) for frame in frames]
            path.block = block
            path.at_join = False

    def _stop(self, path: Path, reason: str) -> None:
        path.block.exit = Bail()
        own = [frame for frame in path.frames if frame.is_users]
        if not own:
            function = self.recorder.root.target
            code = function.__code__ if type(function) is FunctionType else None
            self._program.stops.append(
                Stop(code, self._line or (code.co_firstlineno if code else 0), reason)
            )
            return
        frame = own[-1]
        line = frame.listing.instructions[frame.position - 1].line
        if reason == RAISES and not path.frame.is_users:
            reason = "calls a built-in with arguments that do not compile"
            self._gave_up[frame.place] = Stop(frame.listing.code, line, reason)
        else:
            self._program.stops.append(Stop(frame.listing.code, line, reason))


def _arguments(path: Path, signature: Signature) -> list[Value]:
    args: list[Value] = []
    for index, source in enumerate(signature.inputs):
        args.append(_argument(path, source, index))
        if source.field and source.field[2] == source.field[1] - 1 and not signature.star:
            row_type, width, _ = source.field
            args[-width:] = [Tuple(tuple(args[-width:]), row_type)]
    if signature.star and isinstance(row := args[0], Table):
        return [sequences.row_of(path, row, constant(i)) for i in range(signature.inputs[0].row[0])]
    return args


def _argument(path: Path, source: Input, index: int) -> Value:
    node = Node("input", source.kind, detail=(index, 0))
    if source.dtype is not None and source.row:
        strides = [
            source.dtype.itemsize * math.prod(source.row[i + 1 :]) for i in range(len(source.row))
        ]
        shape = tuple(map(constant, source.row))
        return Table(node, shape, tuple(strides), source.dtype, (np.ndarray,) * len(shape))
    if source.dtype == complex:
        return Complex(node, Node("input", Kind.FLOAT, detail=(index, 1)))
    return Number(node)
