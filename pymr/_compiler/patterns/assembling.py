"""Writes a routine as an assembler would: with labels, variables and a stack."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager

from pymr._compiler.ir.nodes import (
    Block,
    Branch,
    Builder,
    Jump,
    Kind,
    Node,
    Operand,
    Return,
    Routine,
    RuntimeFunction,
    constant,
)
from pymr._compiler.patterns.tree import TOO_LARGE
from pymr._compiler.symbolic.values import UnsupportedError
from pymr._native import objects

# The time to compile follows this, and soon grows faster than it.
_MOST_NODES = 5000
_FIRST_STACK = objects.constant("PYMR_FIRST_STACK")
_STACK_GROWTH = objects.constant("PYMR_STACK_GROWTH")
# Growing once makes room for so many words.
_MOST_PUSHED = _FIRST_STACK * (_STACK_GROWTH - 1) // 8
_LOG_BYTES_TO_A_TRIP = 4


class Assembler(Builder):
    """Anything hashable names a variable. "top" is the size of the stack, in bytes."""

    def __init__(self, parameters: int) -> None:
        self.routine = Routine([Kind.INT] * parameters)
        self.arguments = [Node("argument", Kind.INT, detail=i) for i in range(parameters)]
        super().__init__(Block())
        self._prologue = Builder(self.routine.blocks[0])
        self._prologue.block.exit = Jump(self.block, ())
        self._known: dict[Hashable, Node] = {}
        self._data: dict[bytes, Node] = {}
        self._has_stack = False
        self._size = 0

    def place(self, label: Block) -> None:
        self._move_to(label)
        self._known = {}

    def _move_to(self, block: Block) -> None:
        self._size += len(self.block.nodes) + 1
        if self._size > _MOST_NODES:
            raise UnsupportedError(TOO_LARGE)
        self.block = block

    def jump(self, label: Block) -> None:
        self.block.exit = Jump(label, ())

    def label(self, label: Block | None = None) -> Block:
        """Here, for jumps to come to as well."""
        self.jump(label := label or Block())
        self.place(label)
        return label

    def require(self, condition: Node, otherwise: Block) -> None:
        onward = Block()
        self.block.exit = Branch((condition,), onward, otherwise)
        self._move_to(onward)

    def jump_if(self, condition: Node, label: Block) -> None:
        onward = Block()
        self.block.exit = Branch((condition,), label, onward)
        self._move_to(onward)

    @contextmanager
    def only_if(self, condition: Node) -> Iterator[None]:
        self.require(condition, after := Block())
        yield
        self.label(after)

    @contextmanager
    def aside(self, label: Block | None = None) -> Iterator[Block]:
        """Write at a label, and then carry on here."""
        here, known = self.block, self._known
        self.block, self._known = label or Block(), {}
        yield self.block
        self._move_to(here)
        self._known = known

    def __getitem__(self, variable: Hashable) -> Node:
        if variable not in self._known:
            self._known[variable] = self.emit("get", 0, detail=variable)
        return self._known[variable]

    def __setitem__(self, variable: Hashable, value: Operand) -> None:
        self._known[variable] = constant(value)
        self.emit("set", value, detail=variable)

    def add(self, variable: Hashable, amount: Operand) -> None:
        self[variable] = self.emit("add", self[variable], amount)

    def data(self, content: bytes) -> Node:
        if content not in self._data:
            self._data[content] = self._prologue.emit("data", 0, detail=content)
        return self._data[content]

    def ask(self, name: str, *words: Operand) -> Node:
        """The result of a C function that changes nothing."""
        return self.emit(
            "query", True, constant(0), *map(constant, words), kind=Kind.INT, detail=name
        )

    def spend(self, size: Node) -> None:
        """For C's work on so many bytes, so that Ctrl-C is heard."""
        self.emit("owe", self.emit("shr", size, _LOG_BYTES_TO_A_TRIP))

    def push(self, words: Sequence[Node]) -> None:
        if not self._has_stack:
            self._has_stack = True
            self._prologue.emit("set", self._prologue.emit("room", _FIRST_STACK), detail="stack")
            self._prologue.emit("set", _FIRST_STACK, detail="capacity")
        if len(words) > _MOST_PUSHED:
            raise UnsupportedError(TOO_LARGE)
        top = self["top"]
        self.add("top", 8 * len(words))
        with self.only_if(self.emit(">", self["top"], capacity := self["capacity"])):
            self["stack"] = self.run(RuntimeFunction("pymr_pattern_grow"), self["stack"], capacity)
            self["capacity"] = self.emit("mul", capacity, _STACK_GROWTH)
        address = self.emit("add", self["stack"], top)
        for index, word in enumerate(words):
            self.store(address, 8 * index, word, "backtracking")

    def pop(self, count: int) -> list[Node]:
        self.add("top", -8 * count)
        address = self.emit("add", self["stack"], self["top"])
        return [self.load(address, 8 * index, "backtracking") for index in range(count)]

    def finish(self, outcome: int) -> None:
        """Once every push has been written."""
        if self._has_stack:
            with self.only_if(self.emit(">", self["capacity"], _FIRST_STACK)):
                self.run(RuntimeFunction("pymr_pattern_release"), self["stack"], self["capacity"])
        self.block.exit = Return(outcome, ())
