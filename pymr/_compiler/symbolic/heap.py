"""What a program's objects hold: those that an item makes, and its copies of Python's."""

import enum
import itertools
from collections import deque
from collections.abc import Callable, Hashable
from types import FunctionType
from typing import Any, NamedTuple

from pymr._compiler.ir.nodes import Builder, Kind, Node, constant
from pymr._compiler.symbolic import rules
from pymr._compiler.symbolic.captures import Recorder, is_singular
from pymr._compiler.symbolic.cells import detached
from pymr._compiler.symbolic.descriptions import (
    Descriptions,
    compared_slots,
    int_value,
    shapes_in,
    within,
)
from pymr._compiler.symbolic.examples import Reading, distinct
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.program import Stop
from pymr._compiler.symbolic.slots import WORD, Slot
from pymr._compiler.symbolic.values import (
    Known,
    Shape,
    Tuple,
    UnsupportedError,
    Value,
    value_class,
)
from pymr._native import objects

ORIGIN = objects.offset("pymr_object", "origin")
HEADER_BYTES = objects.size("pymr_instance")
_DEEPEST_COMPARISON = 12
# More functions and classes than this in one slot are only passed on.
_MOST_CONSTANTS = 12


class Holder:
    """The objects that lay out their contents alike. `code` is a `pymr_class_code`.

    Its flags say how they are used: "made" by an item, "copied" from Python, "returned".
    """

    def __init__(self, code: str, kind: type, slots: dict[str, Slot], header: int = 0) -> None:
        self._parent: Holder | None = None
        self.code = code
        self.kind = kind
        self.slots = slots
        # The bytes before the first slot of an item, an entry or an instance.
        self.header = header
        self.flags: set[str] = set()
        self.factory: Known | None = None
        # For an instance: how many of its first slots `==` compares, or else why none.
        self.compared: int | str = "BY_IDENTITY"
        # The methods that were called, which an instance's own attributes must not hide.
        self.methods: dict[str, Known] = {}
        self.is_hashable = code in ("TUPLE", "FROZENSET")

    @property
    def root(self) -> "Holder":
        holder = self
        while holder._parent:
            holder = holder._parent
        return holder

    def has(self, flag: str) -> bool:
        return flag in self.root.flags

    def mark(self, flag: str) -> None:
        self.root.flags.add(flag)

    def slot(self, name: str) -> Slot:
        return self.root.slots[name].root

    def unite(self, other: "Holder") -> "Holder":
        own, other = self.root, other.root
        if own is not other:
            other._parent = own
            own.flags |= other.flags
            for name, slot in other.slots.items():
                own.slots[name].unite(slot)
        return self

    def offsets(self) -> dict[str | None, int]:
        """Of each slot, and under None of their end. Only once every type is known."""
        found: dict[str | None, int] = {}
        offset = self.header
        for name in self.root.slots:
            found[name] = offset
            offset += self.slot(name).size
        return found | {None: offset}

    def size(self, path: Path) -> Node:
        return path.later(lambda _: self.offsets()[None])

    def address(self, path: Path, start: Node, name: str) -> Node:
        return path.later(lambda b, at: b.emit("add", at, self.offsets()[name]), start)


class Object(Value):
    """A value that is the address of an object, which is its first field."""

    header: Node

    @property
    def holder(self) -> Holder:
        holder: Holder = self.header.holder
        return holder

    def shape(self) -> Shape:
        return Shape("OBJECT", holder=self.holder)


@value_class
class Opaque(Value):
    """One of Python's objects, which compiled code can only pass on."""

    address: Node
    kind: type

    @property
    def python_type(self) -> type:
        return self.kind

    def describe(self) -> str:
        return "huge int" if self.kind is int else super().describe()

    def shape(self) -> Shape:
        return Shape("OPAQUE", Known(self.kind))

    def resolved(self, path: Path) -> Value:
        raise UnsupportedError(f"looks into a {self.describe()}")

    def attribute(self, path: Path, name: str) -> Value:
        raise UnsupportedError(f"reads `.{name}` of a {self.describe()}")


def stand_in(kind: Kind = Kind.INT, holder: Holder | None = None) -> Node:
    """A node for a value that only describes a type."""
    return Node("stand_in", kind, holder=holder)


class Copy(NamedTuple):
    """A captured object that each job copies into native memory."""

    value: Value
    slot: Slot


class Effects:
    """Those that a program logs."""

    def __init__(self) -> None:
        self.are_allowed = self.are_logged = False
        # The places of the captured lists that it appends to.
        self.appended: set[int] = set()


class Heap:
    def __init__(self, recorder: Recorder, reading: Reading, poll: Callable[[], None]) -> None:
        """`poll` raises if the translation has taken too long."""
        self.recorder = recorder
        self.reading = reading
        self._poll = poll
        self.descriptions = Descriptions()
        self.slots: list[Slot] = []
        # The slots whose examples are needed.
        self.agenda: deque[Slot] = deque()
        self.copies: dict[int, Copy] = {}
        # What a module of `types` keeps for the whole program, under a key of its own.
        self.notes: dict[object, Any] = {}
        # Each gives a stop that can be told only once every type is known, or None.
        self.late_stops: list[Callable[[], Stop | None]] = []
        self.returned: list[Shape] = []
        self.effects = Effects()
        # How many tuples enclose the examples that are being read.
        self.nesting = 0
        # Set by a rule that leaves some values to the interpreter, without following them.
        self.is_partly_followed = False
        # Whether a union may hold a value that must be built before it is stored.
        self.has_unbuilt_values = False
        # Set by a rule that needed a str while compiling, and was given one that varies.
        self.lacks_a_constant = False
        # Whether to keep more constants: a loop over any small captured container is unrolled.
        self.unrolls_loops = False
        # Whether an array formula may be waiting on the stack.
        self.has_formulas = False
        # The places in the code whose small arrays must be in memory. None is for all.
        self.sites_in_memory: set[Hashable] | None = set()
        # The holders of the small arrays in each result.
        self.returned_together: list[list[Holder]] = []
        self.reads_a_memory_map = False
        self._sites_in_registers: dict[Hashable, Holder] = {}
        self._idle_levels: dict[Slot, int] = {}
        self._depth_compared = 0

    def holder(self, code: str, kind: type, *regions: str) -> Holder:
        """For a container, which has a slot named for each region."""
        header = WORD if "keys" in regions else 0
        return Holder(code, kind, {region: Slot(self, region) for region in regions}, header)

    def new(self, path: Path, holder: Holder) -> Node:
        holder.mark("made")
        node = path.emit("new", path.later(lambda _: self.descriptions.of_type(holder)))
        node.holder = holder
        return node

    def storable(self, path: Path, value: Value) -> Value:
        """This may make objects, so it comes before any address inside one is taken."""
        return detached(path, value.shared(path).widened(path))

    def will_change(self, path: Path, target: Object) -> None:
        """Changing a copy would be a side effect."""
        holder, reason = target.holder, f"changes a {target.describe()} that it did not make"
        if target.header.op == "variable":
            raise UnsupportedError(reason)
        if target.header.op == "new":
            return

        def guard(b: Builder, header: Node) -> None:
            if holder.has("copied"):
                is_own = holder.has("made") and b.emit("==", b.load(header, ORIGIN, "headers"), 0)
                b.guard(constant(is_own))

        path.later(guard, target.header)
        stop = path.stop_here(reason)
        self.late_stops.append(lambda: stop if holder.has("copied") else None)

    def will_compare(self, path: Path, slot: Slot) -> None:
        """The runtime will hash or order the slot's values, and bail out where it cannot."""
        slot.mark("needed", "compared")
        stop, obstacles = path.stop_here(""), []

        def late_stop() -> Stop | None:
            obstacles.append(name := self._obstacle_to_comparing(slot))
            return stop._replace(reason=f"hashes or sorts {name}") if name else None

        self.late_stops.append(late_stop)
        path.later(lambda b: b.guard(constant(not any(obstacles))))

    def _obstacle_to_comparing(self, slot: Slot) -> str:
        """What the slot may hold whose comparisons the runtime does not know."""
        for shape in within(shapes_in(slot), compared_slots):
            kind: Any = (
                shape.holder.kind if shape.holder else shape.constant and shape.constant.target
            )
            if shape.code == "HIDDEN":
                return "a value that it cannot compare"
            if shape.code == "CONSTANT" and isinstance(kind, enum.Enum):
                is_int = int_value(shape.constant) is not None
                if self.has_own_order(type(kind), int) if is_int else slot.region == "keys":
                    return f"a member of {type(kind).__name__}"
            is_a_tuple = (shape.holder or shape).code == "TUPLE"
            if shape.code == "OPAQUE" or (is_a_tuple and self.has_own_order(kind)):
                return f"a {kind.__name__}"
            if shape.holder and shape.holder.compared == "BY_USER_CODE":
                return f"a {kind.__name__}, which has its own `__eq__` or `__hash__`"
        return ""

    def classes_within(self, slot: Slot) -> list[type]:
        """Of the objects that comparing its values may reach."""
        shapes = within(shapes_in(slot), compared_slots)
        return [shape.holder.kind for shape in shapes if shape.holder]

    def has_own_order(self, kind: type, base: type = tuple) -> bool:
        """Whether it compares otherwise than its built-in `base`."""
        names = "__eq__", "__hash__", "__lt__", "__gt__"
        return any(self.recorder.in_class(kind, n) != Known(vars(base)[n]) for n in names)

    # ---- Small arrays, which stay in registers unless they are marked "held" ----

    def may_use_registers(self, site: Hashable) -> bool:
        return self.sites_in_memory is not None and site not in self.sites_in_memory

    def in_registers(self, site: Hashable) -> Holder:
        """The holder for the arrays that are made at that place in the code."""
        return self._sites_in_registers.setdefault(site, Holder("STORAGE", object, {}))

    @property
    def sites_to_move(self) -> set[Hashable]:
        """Unless there are none, the translation is wrong."""
        for holders in self.returned_together:
            for first, second in itertools.combinations(holders, 2):
                if first.root is second.root:
                    first.mark("held")
        return {site for site, holder in self._sites_in_registers.items() if holder.has("held")}

    # ---- Copies of Python's objects ----

    def form_of(self, path: Path, known: Known, is_to_be_read: bool) -> Value:
        if is_singular(known.target) and not isinstance(known.target, enum.Enum):
            return known
        form = rules.inherited(rules.FORMS, known.python_type)
        return (form and form(path, known, is_to_be_read)) or self.copy_of(known)

    def copy_of(self, known: Known) -> Value:
        """`known` itself, if there is no native form for it."""
        kind = known.python_type
        describe = rules.inherited(rules.COPIES, kind)
        if describe is None or kind is FunctionType:
            return known
        place = self.recorder.pinned(known).place
        if place not in self.copies:
            options = describe(self, kind, [known.target], is_captured=True)
            if not options or not isinstance(options[0], Object):
                return known
            address = Node("variable", Kind.INT, detail=place, holder=options[0].holder)
            value = options[0].refilled(iter([address, *options[0].leaves()[1:]]))
            slot = Slot(self, "inputs")
            slot.admit(value)
            self.copies[place] = Copy(value, slot)
        return self.copies[place].value

    def values_like(self, examples: list[Any]) -> list[Value]:
        """The types that the copies of `examples` will have."""
        kinds = dict.fromkeys(map(type, examples))
        values: list[Value] = []
        for kind in kinds:
            group = examples if len(kinds) == 1 else [x for x in examples if type(x) is kind]
            # A member that is an int or a str equals other things, so it cannot be a symbol.
            is_a_symbol = issubclass(kind, enum.Enum) and not issubclass(kind, int | str)
            if kind is FunctionType or (is_singular(group[0]) and not is_a_symbol):
                values += self._constants(kind, group)
                continue
            describe = rules.inherited(rules.COPIES, kind)
            found = describe and describe(self, kind, group, is_captured=False)
            values += found or [Opaque(stand_in(), kind)]
        return values

    def _constants(self, kind: type, group: list[Any]) -> list[Value]:
        group = distinct(group)
        if len(group) > _MOST_CONSTANTS:
            return [Opaque(stand_in(), kind)]
        return [
            self.recorder.pinned(Known(each)) if kind is FunctionType else Known(each)
            for each in group
        ]

    def learn(self) -> None:
        """Read the examples that are needed. Paths that wait for their types are queued."""
        while self.agenda:
            slot = self.agenda.popleft().root
            pending, slot.examples = slot.examples, []
            if not pending or self.reading.gives_up_after(self._idle_levels.get(slot, 0)):
                continue
            self._poll()
            count = len(slot.variants)
            by_label: dict[str | None, list[Any]] = {}
            for label, examples in (pair for batch in pending for pair in batch()):
                by_label.setdefault(label, []).extend(examples)
            for label, examples in by_label.items():
                for value in self.values_like(examples):
                    try:
                        slot.root.admit(value, label)
                    except UnsupportedError:
                        break
            is_idle = len(slot.variants) == count
            self._idle_levels[slot] = is_idle * (self._idle_levels.get(slot, 0) + 1)

    def look_deeper(self) -> bool:
        """What is compared is needed whole. False once that leaves nothing more to learn."""
        self._depth_compared += 1
        for slot in [slot for slot in self.slots if "compared" in slot.flags]:
            for shape in within(shapes_in(slot), compared_slots):
                for inner in compared_slots(shape.holder) if shape.holder else ():
                    inner.mark("needed")
        return bool(self.agenda) and self._depth_compared < _DEEPEST_COMPARISON

    def finish(self) -> list[Stop]:
        for shape in within(self.returned, own_slots):
            if shape.holder:
                shape.holder.mark("returned")
                if shape.holder.code in ("SET", "FROZENSET") and shape.holder.has("made"):
                    shape.holder.slot("keys").mark("ordered")
        return [stop for late_stop in self.late_stops if (stop := late_stop())]

    @property
    def gives_arrays(self) -> bool:
        shapes = within(self.returned, own_slots)
        return any(shape.holder and shape.holder.code == "STORAGE" for shape in shapes)

    @property
    def has_blind_spots(self) -> bool:
        """Whether an item may bail out with a value that no path has followed."""
        # A copied dict may have any of its types under any key.
        slots = (slot for slot in self.slots if slot.root is slot and "copied" in slot.flags)
        return self.is_partly_followed or any(
            len(r.taken) < len(slot.variants) for slot in slots for r in slot.readers
        )


def unreturnable(value: Value, is_deep: bool) -> Value | None:
    """It, or something that it may hold, that has no form in Python."""
    wanted, seen = [value], set()
    while wanted:
        shape = (value := wanted.pop()).shape()
        if shape.code == "HIDDEN":
            return value
        if isinstance(value, Tuple):
            wanted += value.items
        elif is_deep and shape.holder and shape.holder.root not in seen:
            seen.add(shape.holder.root)
            slots = own_slots(shape.holder)
            wanted += (variant.value for slot in slots for variant in slot.variants.values())
    return None


def own_slots(holder: Holder) -> list[Slot]:
    return [holder.slot(name) for name in holder.root.slots] if holder.has("made") else []
