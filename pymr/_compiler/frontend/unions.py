"""Values whose type is known only when the item runs.

A copy of the code for each mix of types is quickest, but fields that hold 0 or 0.5, or any node of
a tree, would need too many. So a small value may carry a tag. It is moved about as it is, and
the path branches only at an instruction that needs its type.
"""

from collections.abc import Callable, Hashable

from pymr._base.limits import EXACT_IN_FLOAT
from pymr._compiler.ir.nodes import COMPARISONS, Builder, Kind, Node, constant
from pymr._compiler.symbolic.frames import Cell
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.slots import FLOAT, INT, Forwarder, Reader, Slot, Undecided, Variant
from pymr._compiler.symbolic.values import (
    NONE,
    NULL,
    Number,
    Tuple,
    UnsupportedError,
    Unused,
    Value,
    is_kind,
    number,
    value_class,
)
from pymr._compiler.types import operators
from pymr._compiler.types.iterators import Cursor

_ARITHMETIC = {"+": "add", "-": "sub", "*": "mul"}
# Each of these makes another copy of the rest of its statement.
_MOST_FLOAT_BRANCHES = 4


@value_class
class Union(Undecided):
    """An object is in `pointer`, where the collector sees it, and anything else in `word`."""

    tag: Node
    word: Node
    pointer: Node

    @property
    def python_type(self) -> type:
        raise UnsupportedError("uses a value that may have several types")

    @property
    def types(self) -> Slot:
        slot: Slot = self.pointer.holder.slot("items")
        return slot

    def has_tag(self, path: Path, key: Hashable) -> Node:
        def test(b: Builder, tag: Node) -> Node:
            return b.emit("==", tag, self.types.number_of(self.types.variants[key]))

        return path.later(test, self.tag, kind=Kind.BOOL)

    def as_type(self, b: Builder, variant: Variant) -> Value:
        def fetch(index: int, kind: Kind) -> Node:
            return _from_word(b, self.pointer if variant.nodes[index].holder else self.word, kind)

        return variant.made_of(fetch)

    def write(self, path: Path, slot: Slot, address: Node, label: str | None) -> None:
        self.types.subscribe(forwarder := Forwarder(slot, label))
        stop = path.stop_here("puts too many types of value in one place")
        path.translation.heap.late_stops.append(
            lambda: None if forwarder.taken >= self.types.variants.keys() else stop
        )

        def store(b: Builder, address: Node, *nodes: Node) -> None:
            union = Union(*nodes)
            for variant in self.types.variants.values():
                is_it = b.emit("==", union.tag, self.types.number_of(variant))
                if variant.key in forwarder.taken:
                    words = union.as_type(b, variant).nodes()
                    slot.root.store(b, variant, slot.address_if(b, is_it, address), *words)
                else:
                    b.guard(b.negate(is_it))

        path.later(store, address, *self.nodes())


def can_blend(value: Value) -> bool:
    if isinstance(value, Union):
        return True
    if isinstance(value, Cursor | Tuple | Unused) or value is NULL:
        return False
    leaves = value.leaves()
    are_objects = [bool(leaf.holder) for leaf in leaves if type(leaf) is Node]
    fits = len(set(are_objects)) == len(are_objects)
    return fits and not any(type(leaf) is Cell for leaf in leaves)


def _new(path: Path, tag: Callable[[Slot], Node], word: Node, pointer: Node | None = None) -> Union:
    holder = path.translation.heap.holder("LIST", Union, "items")
    holder.mark("made")
    address = path.emit("recast", pointer or constant(0))
    address.holder = holder
    return Union(tag(holder.slot("items")), word, address)


def blend(path: Path, value: Value) -> Value:
    """`value` as a union, if it can be one."""
    if isinstance(value, Union) or not can_blend(value):
        return value
    wide = value.blended(path)
    if not can_blend(wide):
        return value
    pointer = next((node for node in wide.nodes() if node.holder), None)
    word = next((node for node in wide.nodes() if not node.holder), constant(0))

    def tag(types: Slot) -> Node:
        variant = types.admit(wide)
        return path.later(lambda _: types.root.number_of(variant))

    return _new(path, tag, _as_word(path, word), pointer)


def or_none(path: Path, is_present: Node, value: Value) -> Value:
    union = blend(path, value)
    assert isinstance(union, Union)
    absent = union.types.admit(NONE)
    tag = path.later(lambda _: union.types.number_of(absent))
    return Union(path.select(is_present, union.tag, tag), union.word, union.pointer)


def _as_word(b: Builder, node: Node) -> Node:
    if node.kind is Kind.INT:
        return node
    return b.emit(
        {Kind.FLOAT: "bitcast", Kind.BOOL: "to_int"}.get(node.kind, "recast"), node, kind=Kind.INT
    )


def _from_word(b: Builder, word: Node, kind: Kind) -> Node:
    if kind is Kind.BOOL:
        return b.emit("!=", word, 0)
    return b.emit("bitcast" if kind is Kind.FLOAT else "recast", word, kind=kind)


def split(path: Path, depth: int, is_remembered: bool, skipped: tuple[Hashable, ...] = ()) -> None:
    """Take the next instruction again with each type of the union that is so deep in the stack.

    Unless that type `is_remembered` by its other names, the paths meet again straight after.
    """
    union = path.frame.stack[-depth]
    assert isinstance(union, Union)

    def take(path: Path, variant: Variant) -> None:
        value, frame = union.as_type(path, variant), path.frame
        frame.stack[-depth] = value
        if is_remembered:
            frame.stack = [value if each is union else each for each in frame.stack]
            frame.variables = {n: value if v is union else v for n, v in frame.variables.items()}
        path.is_within_instruction = True

    reader = Reader(path, lambda path, variant: union.has_tag(path, variant.key), take)
    reader.taken.update(skipped)
    union.types.subscribe(reader)


def _is_a_number(value: Value) -> bool:
    if isinstance(value, Union):
        return value.types.variants.keys() >= {INT, FLOAT}
    return is_kind(value, Kind.INT, Kind.FLOAT) and value.python_type in (int, float)


def _parts(path: Path, depth: int) -> tuple[Node, Node, Node]:
    """Whether an operand is a float; its word; and its value as a float."""
    value = path.frame.stack[-depth]
    if isinstance(value, Number):
        word = value.node if value.node.kind is Kind.INT else constant(0)
        return constant(value.node.kind is Kind.FLOAT), word, operators.as_float(path, value)
    assert isinstance(value, Union)
    is_float = value.has_tag(path, FLOAT)

    def is_other(b: Builder, is_float: Node, is_int: Node) -> Node:
        has_others = len(value.types.variants) > 2
        return b.negate(b.emit("or", is_float, is_int)) if has_others else constant(False)

    condition = path.later(is_other, is_float, value.has_tag(path, INT), kind=Kind.BOOL)
    path.when(condition, split, depth, True, (INT, FLOAT))
    bits = path.emit("bitcast", value.word, kind=Kind.FLOAT)
    return is_float, value.word, path.select(is_float, bits, path.emit("to_float", value.word))


def _branch_off_floats(path: Path, symbol: str) -> None:
    """Numbers that start as ints mostly become floats, and the rest of a formula is then plain."""
    operands = path.frame.stack[-2:]
    if any(is_kind(each, Kind.FLOAT) for each in operands):
        return
    if path.translation.has_met(_branch_off_floats, object()) > _MOST_FLOAT_BRANCHES:
        return
    tests = [each.has_tag(path, FLOAT) for each in operands if isinstance(each, Union)]
    path.note_branch()
    path.when(path.emit("and", tests[0], tests[-1]), _compute_on_floats, symbol)


def _compute_on_floats(path: Path, symbol: str) -> None:
    operands = [
        Number(_from_word(path, each.word, Kind.FLOAT)) if isinstance(each, Union) else each
        for each in path.pop_many(2)
    ]
    path.frame.position += 1
    path.push(operators.binary(path, symbol, *operands))


def compute(path: Path, spelling: str) -> bool:
    """The next instruction, for ints and floats at once, if it is a simple operator on those."""
    symbol = spelling if spelling in COMPARISONS else spelling.removesuffix("=")
    is_simple = symbol in _ARITHMETIC or symbol in COMPARISONS or symbol == "/"
    if not is_simple or not all(map(_is_a_number, path.frame.stack[-2:])):
        return False
    if symbol in _ARITHMETIC:
        _branch_off_floats(path, symbol)
    (x_is_float, i, x), (y_is_float, j, y) = _parts(path, 2), _parts(path, 1)
    path.pop_many(2)
    path.frame.position += 1
    if symbol not in _ARITHMETIC:
        for is_float, word in ((x_is_float, i), (y_is_float, j)):
            is_exact = path.within(word, -EXACT_IN_FLOAT, EXACT_IN_FLOAT)
            path.guard(path.emit("or", is_float, is_exact))
    rule = operators.compare if symbol in COMPARISONS else operators.binary
    result = rule(path, symbol, Number(x), Number(y))
    if symbol not in _ARITHMETIC or constant(True) in (x_is_float, y_is_float):
        path.push(result)
        return True
    is_float = path.emit("or", x_is_float, y_is_float)
    whole = path.emit(
        f"checked_{_ARITHMETIC[symbol]}", *(path.select(is_float, 0, n) for n in (i, j))
    )
    path.push(
        int_or_float(path, is_float, path.select(is_float, _as_word(path, result.node), whole))
    )
    return True


def int_or_float(path: Path, is_float: Node, word: Node) -> Value:
    def tag(types: Slot) -> Node:
        variants = [types.admit(number(example)) for example in (0.0, 0)]
        return path.later(
            lambda b, test: b.select(test, *map(types.root.number_of, variants)), is_float
        )

    return _new(path, tag, word)
