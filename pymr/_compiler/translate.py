"""Runs a function's bytecode on types instead of values, and records what it computes.

Where paths meet they share a block only if every live variable has the same type on both. So
`total = 0; total += 0.5` gets one block for the int and one for the float, and is exact.
"""

from collections import defaultdict, deque
from collections.abc import Hashable
from types import FunctionType

from pymr._compiler import bytecode
from pymr._compiler.calls import call
from pymr._compiler.captures import Recorder, Route
from pymr._compiler.context import Signature
from pymr._compiler.foreign import call_c_function
from pymr._compiler.instructions import HANDLERS
from pymr._compiler.ir import Block, Jump, Kind, Node, Return
from pymr._compiler.paths import Path
from pymr._compiler.program import Constant, Program, Stop
from pymr._compiler.simplify import simplify
from pymr._compiler.values import Known, Number, Tuple, UnsupportedError, Value
from pymr._native.pointers import CFunction

# The compile budget. Past these, the paths not yet translated run in the interpreter.
MOST_INSTRUCTIONS = 10_000
MOST_VERSIONS = 32
MOST_LAYOUTS = 60

_LAYOUT_CODES = {Kind.BOOL: b"b", Kind.INT: b"i", Kind.FLOAT: b"f"}
_PLACEHOLDERS = {kind: Node("placeholder", kind) for kind in Kind}


def translate(
    function: object, signature: Signature, history: dict[Route, object]
) -> tuple[Program, list[object]]:
    """The program for `function` on such inputs, and the objects it captured."""
    translation = _Translation(function, history)
    return translation.run(signature), translation.recorder.captured


def _arguments(signature: Signature) -> list[Value]:
    args: list[Value] = []
    for index, source in enumerate(signature.inputs):
        args.append(Number(Node("input", source.kind, detail=index)))
        if source.field and not signature.star:
            _, width, position = source.field
            if position == width - 1:
                args[-width:] = [Tuple(tuple(args[-width:]))]
    return args


class _Translation:
    def __init__(self, function: object, history: dict[Route, object]) -> None:
        self.recorder = Recorder(function, history)
        self._program = Program(self.recorder.captures)
        self._pending: deque[Path] = deque()
        self._versions: dict[Hashable, dict[Hashable, Block]] = defaultdict(dict)
        self._instructions_left = MOST_INSTRUCTIONS

    def run(self, signature: Signature) -> Program:
        entry = Block()
        path = Path(self, entry, [])
        try:
            self._enter(path, _arguments(signature))
        except UnsupportedError as reason:
            self._stop(path, str(reason))
        while self._pending:
            path = self._pending.popleft()
            try:
                self._follow(path)
            except UnsupportedError as reason:
                self._stop(path, str(reason))
        self._program.blocks = simplify(entry)
        return self._program

    def queue(self, path: Path) -> None:
        self._pending.append(path)

    def finish(self, path: Path, result: Value) -> None:
        nodes: list[Node] = []
        layout = self._layout(result, nodes)
        layouts = self._program.layouts
        if layout not in layouts:
            if len(layouts) == MOST_LAYOUTS:
                raise UnsupportedError(f"returns over {MOST_LAYOUTS} different kinds of result")
            layouts.append(layout)
        path.block.exit = Return(layouts.index(layout), tuple(nodes))

    def _enter(self, path: Path, args: list[Value]) -> None:
        if not bytecode.IS_KNOWN_VERSION:
            raise UnsupportedError("is bytecode from a Python version that pymr does not know")
        function = self.recorder.root
        if isinstance(function.target, CFunction):
            self.finish(path, call_c_function(path, self.recorder, args))
        else:
            call(path, function, args, {})
            self.queue(path)

    def _follow(self, path: Path) -> None:
        while path.frames:
            frame = path.frame
            if (path.at_join or frame.position in frame.listing.joins) and self._join(path):
                return
            frame = path.frame
            if frame.function.place is not None:
                self._program.codes.add(frame.listing.code)
            op, arg, _ = frame.listing.instructions[frame.position]
            frame.position += 1
            self._instructions_left -= 1
            if self._instructions_left < 0:
                raise UnsupportedError(f"is longer than the budget of {MOST_INSTRUCTIONS} steps")
            HANDLERS[op](path, arg)

    def _join(self, path: Path) -> bool:
        """Jump to the block for the path's place and types. True if it was there already."""
        args: list[Node] = []

        def collect(node: Node) -> Node:
            args.append(node)
            return _PLACEHOLDERS[node.kind]

        frames = [frame.rewritten(collect) for frame in path.frames]
        versions = self._versions[tuple((frame.listing, frame.position) for frame in frames)]
        types = tuple(frame.contents() for frame in frames)
        is_translated = types in versions
        if not is_translated:
            if len(versions) == MOST_VERSIONS:
                path.frame.position += 1
                raise UnsupportedError(f"has over {MOST_VERSIONS} mixes of types at one place")
            versions[types] = Block()
        block = versions[types]
        path.block.exit = Jump(block, tuple(args))
        if not is_translated:
            block.params = [Node("param", arg.kind) for arg in args]
            params = iter(block.params)
            path.frames = [frame.rewritten(lambda _: next(params)) for frame in frames]
            path.block = block
            path.at_join = False
        return is_translated

    def _stop(self, path: Path, reason: str) -> None:
        own = [frame for frame in path.frames if frame.function.place is not None]
        if own:
            listing = own[-1].listing
            stop = Stop(listing.code, listing.instructions[own[-1].position - 1].line, reason)
        else:
            function = self.recorder.root.target
            code = function.__code__ if type(function) is FunctionType else None
            stop = Stop(code, code.co_firstlineno if code else 0, reason)
        self._program.stops.append(stop)

    def _layout(self, result: Value, nodes: list[Node]) -> bytes:
        if isinstance(result, Number):
            nodes.append(result.node)
            return _LAYOUT_CODES[result.node.kind]
        if isinstance(result, Tuple):
            parts = [self._layout(item, nodes) for item in result.items]
            return b"t" + bytes([len(parts)]) + b"".join(parts)
        constants = self._program.constants
        if isinstance(result, Known) and len(constants) < 256:
            constant = Constant(result.target if result.place is None else None, result.place)
            for index, other in enumerate(constants):
                if other.literal is constant.literal and other.place == constant.place:
                    return b"k" + bytes([index])
            constants.append(constant)
            return b"k" + bytes([len(constants) - 1])
        raise UnsupportedError(f"returns a {result.describe()}")
