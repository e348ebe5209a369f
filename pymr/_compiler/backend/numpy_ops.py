"""The operations that follow NumPy: its floating-point errors, and its loops on single numbers."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

from llvmlite import ir as llvm

from pymr._compiler.backend.lowering import Lowering, storage_type
from pymr._compiler.backend.machine_types import BIT, DOUBLE, HALF, POINTER, SINGLE, WORD
from pymr._compiler.ir.float_checks import Tolerance
from pymr._compiler.ir.nodes import Node

# A float's type, that of its bits, the bits of infinity, and the bit that makes a NaN quiet.
_DOUBLES = DOUBLE, WORD, 0x7FF << 52, 1 << 51
_SINGLES = SINGLE, HALF, 0xFF << 23, 1 << 22
# The words between two operands of a loop. NumPy may take neighbours to overlap.
_ROOM = 16
_VECTOR_BYTES = 64
_LOOP = llvm.FunctionType(HALF, [WORD, POINTER, POINTER, POINTER, WORD])
# No arithmetic gives a signalling NaN.
_QUIETEN = frozenset({"add", "sub", "mul", "div", "sqrt", "round_to_single", "to_float"})


class NumpyLowering(Lowering):
    def guard_either(self, quick: Any, precise: Callable[[], Any]) -> None:
        """Bail out unless one of them holds. A form may ask only the quick one."""
        raise NotImplementedError

    def run_loop(self, node: Node, args: list[Any], rooms: list[Any]) -> None:
        """Have `call_loop` compute each item in hand. Each room holds one operand of them all."""
        raise NotImplementedError

    # ---- Errors ----

    def _is_silent(self, node: Node, *values: Any) -> Any:
        return self._are_silent([(node.detail, node.args, values)])

    def _guard_silence(self, node: Node, is_finite: Any, *values: Any) -> None:
        nodes, rest = iter(node.args[1:]), iter(values)
        checks = [
            (tolerance, (*itertools.islice(nodes, count),), (*itertools.islice(rest, count),))
            for count, tolerance in node.detail
        ]
        self.guard_either(is_finite, lambda: self._are_silent(checks))

    def _are_silent(self, checks: list[tuple[Tolerance, tuple[Node, ...], tuple[Any, ...]]]) -> Any:
        """Without their signs, the bits of floats rise from finite to infinite to NaN.

        A result that is not finite is an error, unless an operand was as far along. So is any
        signalling NaN.
        """
        b, tests = self.b, []
        known: dict[tuple[Node, bool], Any] = {}
        for (allows_infinity, allows_nan, are_singles), nodes, values in checks:
            real, whole, infinity, quiet = _SINGLES if are_singles else _DOUBLES
            bits = functools.partial(self.constant, whole)
            for node, value in zip(nodes, values, strict=True):
                if (node, are_singles) in known:
                    continue
                signed = b.bitcast(b.fptrunc(value, self.shaped(real)), self.shaped(whole))
                size = known[node, are_singles] = b.and_(signed, bits(infinity | (2 * quiet - 1)))
                if node is not nodes[0] and node.op not in _QUIETEN and not allows_nan:
                    tests.append(
                        b.icmp_signed("<=", b.xor(size, bits(quiet)), bits(infinity | quiet))
                    )
            result, *operands = (known[node, are_singles] for node in nodes)
            limit = bits(infinity - (not allows_infinity))
            for size in operands:
                limit = self.intrinsic("smax", limit, size)
            test = b.icmp_signed("<=", result, limit)
            is_nan = allows_nan and b.icmp_signed(">", result, bits(infinity))
            tests.append(b.or_(test, is_nan) if allows_nan else test)
        return functools.reduce(b.and_, tests)

    # ---- Loops. The detail is a `Loop`, and the number of the operand that is wanted. ----

    def _numpy_loop(self, node: Node, *args: Any) -> Any:
        loop, wanted = node.detail
        rooms = self._rooms(node)
        self.run_loop(node, list(args), rooms)
        dtype = loop.dtypes[wanted]
        return self.widen(self.b.load(rooms[wanted], typ=self.shaped(storage_type(dtype))), dtype)

    def _guard_loop(self, node: Node, is_ordinary: Any, *args: Any) -> None:
        """Here the detail's number is the errors that are watched."""
        loop, watched = node.detail

        def is_silent() -> Any:
            rooms = self._rooms(node)
            self.fill(node, list(args), rooms)
            arguments = self._loop_arguments(node, rooms, 1)
            words = [WORD(0), WORD(loop.address), *(self.b.ptrtoint(x, WORD) for x in arguments)]
            outcome = self.frame.call("pymr_loop_call", WORD, [*words, WORD(watched)])
            return self.b.icmp_unsigned("!=", outcome, WORD(0))

        self.guard_either(is_ordinary, is_silent)

    def _rooms(self, node: Node) -> list[Any]:
        return [self.frame.array(WORD, _ROOM) for _ in node.detail[0].dtypes]

    def fill(self, node: Node, args: list[Any], rooms: list[Any]) -> None:
        for value, dtype, room in zip(args, node.detail[0].dtypes, rooms, strict=False):
            element = getattr(value.type, "element", value.type)
            narrow = {DOUBLE: self.b.fptrunc, BIT: self.b.zext}.get(element, self.b.trunc)
            stored = narrow(value, self.shaped(storage_type(dtype)))
            if not isinstance(stored.type, llvm.VectorType):
                # A loop that loads a whole vector would stall after a narrower store.
                stored = self.repeated(stored, _VECTOR_BYTES // dtype.itemsize)
            self.b.store(stored, room)

    def repeated(self, scalar: Any, count: int) -> Any:
        vector = llvm.Constant(llvm.VectorType(scalar.type, count), None)
        first = self.b.insert_element(vector, scalar, HALF(0))
        return self.b.shuffle_vector(first, vector, llvm.VectorType(HALF, count)(None))

    def call_loop(self, node: Node, addresses: list[Any], count: int) -> None:
        function, context, extra = node.detail[0].words
        arguments = self._loop_arguments(node, addresses, count)
        callee = self.b.inttoptr(WORD(function), _LOOP.as_pointer())
        self.b.call(callee, [WORD(context), *arguments, WORD(extra)])

    def _loop_arguments(self, node: Node, addresses: list[Any], count: int) -> list[Any]:
        """A loop of two may take a short cut for the strides of 0 that NumPy gives to scalars."""
        loop = node.detail[0]
        strides = [dtype.itemsize * (loop.inputs == 1) for dtype in loop.dtypes]
        frame, words = self.frame, [*addresses, WORD(count), *map(WORD, strides)]
        room = frame.array(WORD, len(words))
        places = [frame.at(room, WORD(index), WORD) for index in range(len(words))]
        for word, place in zip(words, places, strict=True):
            self.b.store(word, place)
        return [places[0], places[len(addresses)], places[len(addresses) + 1]]
