"""The operations on an item's objects, and the calls of routines."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir as llvm

from pymr._compiler.backend.frame import FunctionFrame
from pymr._compiler.backend.machine_types import BIT, DOUBLE, POINTER, TYPES, WORD
from pymr._compiler.backend.ranges import Ranges
from pymr._compiler.backend.twister import TwisterLowering
from pymr._compiler.ir.nodes import Kind, Node, Routine
from pymr._native import objects

_CAPACITY = objects.offset("pymr_list", "capacity")
_PAIR = llvm.LiteralStructType([WORD, WORD])
# The words that a kernel shares with its routines.
CALLS_LEFT, STACK_LIMIT, WRITER = range(3)


class Thread(NamedTuple):
    """What each routine is passed, after the context."""

    heap: Any
    shared: Any
    # The address of the caller's `pymr_roots`, or 0.
    roots: Any


def declare(module: Any, routine: Routine, name: str) -> Any:
    """It returns how it ended, or 0 for a bail-out, and then the words of that outcome."""
    result = llvm.LiteralStructType([WORD] * (1 + routine.result_words))
    parameters = [POINTER, WORD, POINTER, WORD, *(TYPES[kind] for kind in routine.parameters)]
    function = llvm.Function(module, llvm.FunctionType(result, parameters), name)
    function.linkage = "internal"
    function.args[2].add_attribute("noalias")
    return function


class ObjectLowering(TwisterLowering):
    def __init__(self, frame: FunctionFrame, ranges: Ranges, functions: dict[Routine, Any]) -> None:
        super().__init__(frame, ranges)
        self.functions = functions
        self.thread = Thread(WORD(0), POINTER(None), WORD(0))
        self._outcomes: dict[Node, Any] = {}
        self._roots: Any = None
        self.most_roots = 0
        self._borrowed: dict[Node, tuple[Any, Any]] = {}

    def as_word(self, value: Any) -> Any:
        if value.type == BIT:
            return self.b.zext(value, WORD)
        return self.b.bitcast(value, WORD) if value.type == DOUBLE else value

    def _run(self, name: str, args: list[Any], *attributes: str) -> Any:
        result = self.frame.call(name, WORD, [self.thread.heap, *args], *attributes)
        self.guard(self.b.icmp_unsigned("!=", result, WORD(0)))
        return result

    def _runtime(self, node: Node, *words: Any) -> Any:
        name, only_reads, gives_a_pair, is_rare = node.detail
        attributes = ["readonly"] * only_reads + ["cold"] * is_rare
        if not gives_a_pair:
            return self._run(name, list(words), *attributes)
        return self._run_for_a_pair(node, name, words, *attributes)

    def _run_for_a_pair(self, node: Node, name: str, words: Any, *attributes: str) -> Any:
        pair = self.frame.call(name, _PAIR, [self.thread.heap, *words], *attributes)
        self._outcomes[node], first = pair, self.b.extract_value(pair, 0)
        self.guard(self.b.icmp_unsigned("!=", first, WORD(0)))
        return first

    def _query(self, node: Node, condition: Any, otherwise: Any, *words: Any) -> Any:
        def call() -> Any:
            return self.frame.call(node.detail, WORD, [self.thread.heap, *words], "readonly")

        if node.args[0].is_constant:
            return call()
        result = self.frame.slot(WORD(0))
        self.b.store(otherwise, result)
        with self.frame.rarely_unless(self.b.not_(condition)):
            self.b.store(call(), result)
        return self.b.load(result)

    def _room(self, node: Node, _: Any) -> Any:
        """A few words on the stack."""
        return self.b.ptrtoint(self.frame.words(node.args[0].detail // 8), WORD)

    def _spend(self, node: Node, trips: Any) -> None:
        self.frame.count_trip(trips, self.frame.at(self.thread.shared, WORD(CALLS_LEFT), WORD))

    def _owe(self, node: Node, trips: Any) -> None:
        """As "spend", but the poll is left to the next trip round a loop, or the next call."""
        self.frame.deduct(trips)
        self.frame.deduct(trips, self.frame.at(self.thread.shared, WORD(CALLS_LEFT), WORD))

    def _reserve(self, node: Node, header: Any, count: Any) -> None:
        capacity = self.read(header, WORD(_CAPACITY), np.dtype(np.int64), "headers")
        with self.frame.rarely_unless(self.b.icmp_signed("<=", count, capacity)):
            self._run("pymr_list_reserve", [header, count])

    def last_borrowed(self, node: Node) -> tuple[Any, Any]:
        """The slots for the generator that a "borrow" last had, and for its state."""
        key = node.args[0] if node.args[0].op == "variable" else node
        if key not in self._borrowed:
            self._borrowed[key] = self.frame.slot(WORD(0)), self.frame.slot(WORD(0))
        return self._borrowed[key]

    def _borrow(self, node: Node, origin: Any) -> Any:
        """The state of one of Python's generators. The detail is whether it is to be seeded."""
        b, (last, state) = self.b, self.last_borrowed(node)
        with self.frame.rarely_unless(b.icmp_unsigned("==", b.load(last), origin)):
            words = [origin, WORD(int(node.detail))]
            b.store(self._run("pymr_borrow", words, "inaccessiblememonly"), state)
            b.store(origin, last)
        return b.load(state)

    def _listed(self, roots: tuple[Any, ...]) -> Any:
        """The address of a `pymr_roots` of these."""
        if not roots:
            return self.thread.roots
        if self._roots is None:
            self._roots = self.frame.words(2 + self.most_roots)
        for index, word in enumerate((self.thread.roots, WORD(len(roots)), *roots)):
            self.b.store(word, self.frame.at(self._roots, WORD(index), WORD))
        return self.b.ptrtoint(self._roots, WORD)

    def _collect(self, node: Node, _: Any, *roots: Any) -> None:
        is_due = self.read(self.thread.heap, WORD(0), np.dtype(np.int64), "heap")
        with self.frame.rarely_unless(self.b.icmp_unsigned("==", is_due, WORD(0))):
            self.frame.call(
                "pymr_collect", llvm.VoidType(), [self.thread.heap, self._listed(roots)], "cold"
            )
            self.frame.poll()

    def _new(self, node: Node, description: Any, *roots: Any) -> Any:
        self._collect(node, description, *roots)
        return self._run("pymr_new", [description])

    def _make(self, node: Node, *values: Any) -> Any:
        """The pair from a runtime function of an array of words, which only makes an object."""
        name, count = node.detail
        self._collect(node, None, *values[count:])
        words = self.frame.words(count)
        for index, value in enumerate(values[:count]):
            self.b.store(self.as_word(value), self.frame.at(words, WORD(index), WORD))
        return self._run_for_a_pair(node, name, [self.b.ptrtoint(words, WORD)])

    def _call(self, node: Node, *values: Any) -> Any:
        count, (heap, shared, _) = len(node.detail.parameters), self.thread
        args = [self.frame.context, heap, shared, self._listed(values[count:]), *values[:count]]
        outcome = self._outcomes[node] = self.b.call(self.functions[node.detail], args)
        return self.b.extract_value(outcome, 0)

    def _returned(self, node: Node, _: Any) -> Any:
        word = self.b.extract_value(self._outcomes[node.args[0]], 1 + node.detail)
        convert = self.b.trunc if node.kind is Kind.BOOL else self.b.bitcast
        return convert(word, TYPES[node.kind])
