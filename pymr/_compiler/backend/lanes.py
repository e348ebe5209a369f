"""The forms that give each item a lane: in lockstep, or with finished lanes refilled.

They leave an item's tag pending if its lane fails, for the scalar form to take afterwards.
"""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir as llvm

from pymr._compiler.backend.frame import KernelFrame
from pymr._compiler.backend.jit import host
from pymr._compiler.backend.loops import Loop, Structure
from pymr._compiler.backend.lowering import storage_type
from pymr._compiler.backend.machine_types import BIT, BYTE, DOUBLE, HALF, POINTER, TYPES, WORD
from pymr._compiler.backend.masked import Group, MaskedFlow
from pymr._compiler.backend.ranges import Ranges, Span, within
from pymr._compiler.backend.single import SingleLowering
from pymr._compiler.backend.uniform import Sharing
from pymr._compiler.ir import context
from pymr._compiler.ir.context import Signature
from pymr._compiler.ir.nodes import Node
from pymr._compiler.symbolic.program import Program

_SMALL_INPUTS: Span = (-(2**41), 2**41)
# Above this many values carried round a loop, four vectors of each would not fit the registers.
_FEW_CARRIED = 5


class _Lanes(MaskedFlow):
    """`spans` has the range that each integer input is expected to keep to."""

    is_resumable = False

    def __init__(self, program: Program, signature: Signature, spans: dict[int, Span]) -> None:
        frame, structure = KernelFrame(program, signature), Structure(program.blocks)
        self.spans, self.ranges = spans, Ranges(structure, spans)
        is_small = all(within(span, _SMALL_INPUTS) for span in spans.values())
        carried = max(
            (len(loop.header.params) for loop in structure.loops if loop.header), default=0
        )
        count = 1 if not structure.loops else 4 if carried <= _FEW_CARRIED else 2
        groups = [Group(frame, self.ranges, host(), is_small) for _ in range(count)]
        sharing = Sharing(structure, self.is_resumable)
        sharing.find(self.ranges)
        super().__init__(frame, structure, groups, sharing)
        self.width = host().lanes
        self.lanes = count * self.width
        self.words = max(1, program.result_size // 8)
        self.has_gaps = any(source.has_gaps for source in signature.inputs)
        self.arguments: dict[Group, list[list[Any]]] = {}
        for group in groups:
            group.start(functools.partial(self._outside, group))
            group.kept = sharing.kept

    def _outside(self, group: Group, node: Node) -> Any:
        if node.op != "input":
            return group.spread(self.scalars.value(node))
        number, part = node.detail
        return self.arguments[group][number][part]

    def enter(self, group: Group, mask: Any) -> None:
        for number, span in self.spans.items():
            mask = self.b.and_(mask, group.is_within(self.arguments[group][number][0], span))
        group.send(self.structure.blocks[0], group.mask_of(mask))

    def take_tags(self, group: Group, item_type: Any) -> Any:
        tags = group.constant(item_type, context.PENDING)
        for index in range(len(self.frame.program.layouts)):
            done = group.take(("layout", index))
            tags = self.b.select(group.is_in(done), group.constant(item_type, index + 1), tags)
            bit = self.b.select(self.any_of([done]), WORD(context.tag_bit(index + 1)), WORD(0))
            self.frame.note_tags(bit)
        return tags

    def take_results(self, group: Group) -> list[Any]:
        results = [self.b.load(group.slot(("result", word), WORD)) for word in range(self.words)]
        for word in range(self.words):
            group.write(("result", word), WORD, group.word(0))
        return results


class Lockstep(_Lanes):
    """Neighbouring items start together, and the slowest of them holds up the rest."""

    def module(self) -> Any:
        frame, b = self.frame, self.b
        position = frame.slot(frame.begin)
        with frame.repeating() as after:
            first = b.load(position)
            following = b.add(first, WORD(self.lanes))
            frame.break_unless(b.icmp_unsigned("<=", following, frame.end), after)
            b.store(following, position)
            starts = [b.add(first, WORD(offset)) for offset in range(0, self.lanes, self.width)]
            for group, start in zip(self.groups, starts, strict=True):
                self._load(group, start)
            self.emit(self.structure.whole.body)
            for group, start in zip(self.groups, starts, strict=True):
                self._store(group, start)
        frame.start_leaving()
        return frame.finished()

    def _tags_at(self, group: Group, start: Any) -> Any:
        return self.b.load(
            self.frame.at(self.frame.tags, start, BYTE), typ=group.shaped(BYTE), align=1
        )

    def _load(self, group: Group, start: Any) -> None:
        self.arguments[group] = [self._read(group, n, start) for n in range(len(self.frame.inputs))]
        mask = group.constant(BIT, 1)
        if self.has_gaps:
            bailed = group.constant(BYTE, context.BAILED)
            mask = self.b.icmp_unsigned("!=", self._tags_at(group, start), bailed)
        self.enter(group, mask)

    def _read(self, group: Group, number: int, start: Any) -> list[Any]:
        frame, b, source = self.frame, self.b, self.frame.inputs[number]
        place = frame.place(number, start)
        places = b.add(
            group.spread(place), b.mul(group.counting(0), group.spread(frame.step(number)))
        )
        if source.dtype is None or source.row:
            return [places, group.spread(frame.buffer(number))] if source.row else [places]
        if source.dtype == "complex128":
            return [group.gather(b.add(places, group.word(offset)), DOUBLE) for offset in (0, 8)]
        stored = group.shaped(storage_type(source.dtype))
        items = group.widen(b.load(b.inttoptr(place, POINTER), typ=stored, align=1), source.dtype)
        return [items, group.spread(frame.buffer(number))] if source.text else [items]

    def _store(self, group: Group, start: Any) -> None:
        frame, b = self.frame, self.b
        tags, results = self.take_tags(group, BYTE), self.take_results(group)
        if self.has_gaps:
            old = self._tags_at(group, start)
            tags = b.select(
                b.icmp_unsigned("==", old, group.constant(BYTE, context.BAILED)), old, tags
            )
        if frame.program.result_size == 1:
            b.store(
                b.trunc(results[0], group.shaped(BYTE)), frame.result_address(start, 0), align=1
            )
        elif self.words == 1:
            b.store(results[0], frame.result_address(start, 0), align=8)
        else:
            for lane in range(self.width):
                for word, result in enumerate(results):
                    address = frame.result_address(start, lane * self.words + word)
                    b.store(b.extract_element(result, HALF(lane)), address)
        b.store(tags, frame.at(frame.tags, start, BYTE), align=1)


class Refill(_Lanes):
    """When enough lanes have left an outermost loop, they are given new items."""

    is_resumable = True

    def module(self) -> Any:
        frame, b = self.frame, self.b
        self._next = frame.slot(frame.begin)
        self._indices, self._tags = frame.array(WORD, self.lanes), frame.array(WORD, self.lanes)
        self._results = [frame.array(WORD, self.lanes) for _ in range(self.words)]
        parts = [source.parts for source in frame.inputs]
        self._inputs = [[frame.array(WORD, self.lanes) for _ in range(n)] for n in parts]
        for room in (self._tags, *(room for rooms in self._inputs for room in rooms)):
            self._store_vectors(room, [group.word(0) for group in self.groups])
        with frame.repeating() as after:
            busy = self._busy_lanes()
            fresh = self._exchange(b.xor(busy, WORD(2**self.lanes - 1)))
            has_work = b.icmp_unsigned("!=", b.or_(busy, fresh), WORD(0))
            frame.break_unless(b.or_(has_work, self._has_more()), after)
            for offset, group in zip(range(0, self.lanes, self.width), self.groups, strict=True):
                self.arguments[group] = self._load_arguments(group, offset)
                own = b.trunc(b.lshr(fresh, WORD(offset)), llvm.IntType(self.width))
                self.enter(group, b.bitcast(own, group.shaped(BIT)))
            self.emit(self.structure.whole.body)
            self._store_vectors(self._tags, [self.take_tags(group, WORD) for group in self.groups])
            for room, vectors in zip(
                self._results, zip(*map(self.take_results, self.groups), strict=True), strict=True
            ):
                self._store_vectors(room, vectors)
        frame.start_leaving()
        return frame.finished()

    @contextmanager
    def looping(self, loop: Loop) -> Iterator[None]:
        if loop.parent is not self.structure.whole:
            with super().looping(loop):
                yield
            return
        frame, b = self.frame, self.b
        at_entry = self._count(loop)
        # It takes a quarter of the lanes to be worth a refill at first, and fewer as trips go by.
        has_more = self._has_more()
        floor = frame.slot(WORD(0))
        b.store(
            b.select(has_more, b.shl(b.sub(at_entry, WORD(self.lanes // 4)), WORD(3)), WORD(0)),
            floor,
        )
        highest = b.select(has_more, b.shl(b.sub(at_entry, WORD(1)), WORD(3)), WORD(0))
        with b.if_then(b.icmp_unsigned("!=", at_entry, WORD(0))), frame.repeating() as after:
            yield
            self.count_trip(loop)
            raised = self.groups[0].intrinsic("smin", b.add(b.load(floor), WORD(1)), highest)
            b.store(raised, floor)
            least = self.groups[0].intrinsic("smax", raised, WORD(0))
            frame.break_unless(b.icmp_signed(">", b.shl(self._count(loop), WORD(3)), least), after)

    def _has_more(self) -> Any:
        return self.b.icmp_unsigned("<", self.b.load(self._next), self.frame.end)

    def _lanes_in(self, loops: list[Loop]) -> Any:
        bits = WORD(0)
        for offset, group in zip(range(0, self.lanes, self.width), self.groups, strict=True):
            mask = functools.reduce(self.b.or_, (group.waiting_at(loop.header) for loop in loops))
            bits = self.b.or_(bits, self.b.shl(group.bits_of(mask), WORD(offset)))
        return bits

    def _busy_lanes(self) -> Any:
        return self._lanes_in(
            [part for part in self.structure.whole.body if isinstance(part, Loop)]
        )

    def _count(self, loop: Loop) -> Any:
        counts = (
            self.b.ctpop(group.bits_of(group.waiting_at(loop.header))) for group in self.groups
        )
        return functools.reduce(self.b.add, counts)

    def _exchange(self, idle: Any) -> Any:
        """Write out the idle lanes' results and give them new items. Returns those that got one."""
        frame, b = self.frame, self.b
        single, fresh = SingleLowering(frame, self.ranges), frame.slot(WORD(0))
        b.store(WORD(0), fresh)
        with frame.each_set_bit(idle) as lane:
            tag = b.load(frame.at(self._tags, lane, WORD), typ=WORD)
            with b.if_then(b.icmp_unsigned("!=", tag, WORD(context.PENDING)), likely=True):
                self._write_out(lane, tag)
            index = b.load(self._next)
            with b.if_then(b.icmp_unsigned("<", index, frame.end), likely=True):
                b.store(b.add(index, WORD(1)), self._next)
                b.store(index, frame.at(self._indices, lane, WORD))
                for number, rooms in enumerate(self._inputs):
                    for room, part in zip(rooms, single.read_input(number, index), strict=True):
                        stored = b.zext(part, WORD) if part.type == BIT else part
                        b.store(stored, frame.at(room, lane, WORD))
                is_item = BIT(1)
                if self.has_gaps:
                    old = b.load(frame.at(frame.tags, index, BYTE), typ=BYTE)
                    is_item = b.icmp_unsigned("!=", old, BYTE(context.BAILED))
                b.store(b.or_(b.load(fresh), b.shl(b.zext(is_item, WORD), lane)), fresh)
        return b.load(fresh)

    def _write_out(self, lane: Any, tag: Any) -> None:
        frame, b = self.frame, self.b
        index = b.load(frame.at(self._indices, lane, WORD), typ=WORD)
        for word, room in enumerate(self._results):
            result = b.load(frame.at(room, lane, WORD), typ=WORD)
            stored = b.trunc(result, BYTE) if frame.program.result_size == 1 else result
            b.store(stored, frame.result_address(index, word))
        b.store(b.trunc(tag, BYTE), frame.at(frame.tags, index, BYTE))

    def _load_arguments(self, group: Group, offset: int) -> list[list[Any]]:
        def loaded(room: Any, item_type: Any) -> Any:
            words = self.b.load(self.frame.at(room, WORD(offset), WORD), typ=group.shaped(WORD))
            return (self.b.trunc if item_type == BIT else self.b.bitcast)(
                words, group.shaped(item_type)
            )

        sources = zip(self._inputs, self.frame.inputs, strict=True)
        return [[loaded(room, TYPES[source.kind]) for room in rooms] for rooms, source in sources]

    def _store_vectors(self, room: Any, vectors: Any) -> None:
        for offset, vector in zip(range(0, self.lanes, self.width), vectors, strict=True):
            self.b.store(vector, self.frame.at(room, WORD(offset), WORD))
