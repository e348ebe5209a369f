"""What every function has: its variables, its branches and its polling. A kernel has items too."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir as llvm

from pymr._compiler.backend.machine_types import BYTE, HALF, POINTER, TYPES, WORD
from pymr._compiler.ir import context
from pymr._compiler.ir.context import Input, Signature
from pymr._compiler.ir.nodes import Kind, Node
from pymr._compiler.symbolic.program import Program

# Trips round a loop between looks at whether the job was cancelled.
TRIPS_PER_POLL = 1 << 14


class FunctionFrame:
    """`function` takes the kernel's context first. It goes to `leave` if the job is cancelled."""

    def __init__(self, program: Program, signature: Signature, function: Any) -> None:
        self.program = program
        self.signature = signature
        self.module = function.module
        function.attributes.add("nounwind")
        self.context = function.args[0]
        self.new_block = function.append_basic_block
        self._prologue = llvm.IRBuilder(self.new_block("prologue"))
        self._first, self.leave = self.new_block("first"), self.new_block("leave")
        self.b = llvm.IRBuilder(self._first)
        first = context.FIRST_COLUMN_WORD + 2 * len(signature.inputs)
        self._indices = {place: index for index, place in enumerate(program.variables, first)}
        self._variables: dict[int, Any] = {}
        self._nearly_always = self.module.add_metadata(["branch_weights", HALF(1 << 20), HALF(1)])
        self._trips_left = self.slot(WORD(TRIPS_PER_POLL))

    def slot(self, initial: Any) -> Any:
        """A variable, which LLVM will keep in a register if it can."""
        slot = self._prologue.alloca(initial.type)
        self._prologue.store(initial, slot)
        return slot

    def array(self, item_type: Any, length: int) -> Any:
        room = self._prologue.alloca(item_type, length)
        room.align = 64
        return self._prologue.inttoptr(self._prologue.ptrtoint(room, WORD), POINTER)

    def words(self, count: int) -> Any:
        return self._prologue.alloca(WORD, count)

    def at(self, pointer: Any, index: Any, item_type: Any) -> Any:
        return self.b.gep(pointer, [index], source_etype=item_type)

    def word_address(self, index: int) -> Any:
        return self.at(self.context, WORD(index), WORD)

    def variable(self, node: Node) -> Any:
        if node.detail not in self._variables:
            self._variables[node.detail] = self._word(self._indices[node.detail], WORD)
        convert = self.b.trunc if node.kind is Kind.BOOL else self.b.bitcast
        return convert(self._variables[node.detail], TYPES[node.kind])

    def _branch_nearly_always(self, condition: Any, likely: Any, rare: Any) -> None:
        self.b.cbranch(condition, likely, rare).set_metadata("prof", self._nearly_always)

    def continue_if(self, condition: Any, otherwise: Any) -> None:
        onward = self.new_block()
        self._branch_nearly_always(condition, onward, otherwise)
        self.b.position_at_end(onward)

    @contextmanager
    def rarely_unless(self, condition: Any) -> Iterator[None]:
        rare, onward = self.new_block(), self.new_block()
        self._branch_nearly_always(condition, onward, rare)
        self.b.position_at_end(rare)
        yield
        self.b.branch(onward)
        self.b.position_at_end(onward)

    @contextmanager
    def repeating(self) -> Iterator[Any]:
        """An endless loop. It gives the block to branch to for leaving it."""
        top, after = self.new_block(), self.new_block()
        self.b.branch(top)
        self.b.position_at_end(top)
        yield after
        self.b.branch(top)
        self.b.position_at_end(after)

    def break_unless(self, condition: Any, after: Any) -> None:
        onward = self.new_block()
        self.b.cbranch(condition, onward, after)
        self.b.position_at_end(onward)

    @contextmanager
    def each_set_bit(self, bits: Any) -> Iterator[Any]:
        left = self.slot(WORD(0))
        self.b.store(bits, left)
        with self.repeating() as after:
            rest = self.b.load(left)
            self.break_unless(self.b.icmp_unsigned("!=", rest, WORD(0)), after)
            self.b.store(self.b.and_(rest, self.b.sub(rest, WORD(1))), left)
            yield self.b.cttz(rest, llvm.IntType(1)(1))

    def deduct(self, weight: Any, counter: Any = None) -> Any:
        """`weight` is a number or a value. `counter` is the address of one other than its own."""
        counter = counter or self._trips_left
        spent = WORD(weight) if isinstance(weight, int) else weight
        left = self.b.sub(self.b.load(counter, typ=WORD), spent)
        self.b.store(left, counter)
        return left

    def count_trip(self, weight: Any = 1, counter: Any = None) -> None:
        counter = counter or self._trips_left
        left = self.deduct(weight, counter)
        with self.rarely_unless(self.b.icmp_signed(">", left, WORD(0))):
            self.b.store(WORD(TRIPS_PER_POLL), counter)
            self.poll()

    def poll(self) -> None:
        cancelled = self.call("pymr_cancelled", BYTE, [], "cold", "inaccessiblememonly")
        self.continue_if(self.b.icmp_unsigned("==", cancelled, BYTE(0)), self.leave)

    def call(self, name: str, result: Any, args: list[Any], *attributes: str) -> Any:
        function = self.module.globals.get(name)
        if function is None:
            signature = llvm.FunctionType(result, [arg.type for arg in args])
            function = llvm.Function(self.module, signature, name)
            for attribute in ("nounwind", *attributes):
                function.attributes.add(attribute)
        return self.b.call(function, args)

    def close(self) -> None:
        self._prologue.branch(self._first)

    def _word(self, index: int, kind: Any) -> Any:
        """Of the context."""
        address = self._prologue.gep(self.context, [WORD(index)], source_etype=WORD)
        return self._prologue.load(address, typ=kind)


class KernelFrame(FunctionFrame):
    """Builds `void kernel(int64_t *context, size_t begin, size_t end)` in a module of its own."""

    def __init__(self, program: Program, signature: Signature) -> None:
        shape = llvm.FunctionType(llvm.VoidType(), [POINTER, WORD, WORD])
        function = llvm.Function(llvm.Module(), shape, "kernel")
        super().__init__(program, signature, function)
        self.inputs = signature.inputs
        _, self.begin, self.end = function.args
        self.tags = self._word(context.TAGS_WORD, POINTER)
        self.results = self._word(context.RESULTS_WORD, POINTER)
        first = context.FIRST_COLUMN_WORD
        self._columns = [self._word(first + i, WORD) for i in range(2 * len(self.inputs))]
        self._seen = self.slot(WORD(0))

    def step(self, number: int) -> Any:
        """From one item of an input to the next: in bytes, or along a range."""
        source: Input = self.inputs[number]
        if source.dtype is None:
            return self._columns[2 * number + 1]
        return WORD(source.strides[0] if source.row else source.dtype.itemsize)

    def buffer(self, number: int) -> Any:
        """The one that an input's spans are in, or the owner of its rows."""
        return self._columns[2 * number + 1]

    def place(self, number: int, index: Any) -> Any:
        """An item's address or, for a range, its value."""
        return self.b.add(self._columns[2 * number], self.b.mul(index, self.step(number)))

    def result_address(self, index: Any, word: int) -> Any:
        start = self.b.mul(index, WORD(self.program.result_size))
        return self.at(self.results, self.b.add(start, WORD(8 * word)), BYTE)

    def note_tags(self, bits: Any) -> None:
        self.b.store(self.b.or_(self.b.load(self._seen), bits), self._seen)

    def start_leaving(self) -> None:
        self.b.branch(self.leave)
        self.b.position_at_end(self.leave)

    def finished(self) -> Any:
        self.b.atomic_rmw(
            "or", self.word_address(context.SEEN_WORD), self.b.load(self._seen), "monotonic"
        )
        self.b.ret_void()
        self.close()
        return self.module
