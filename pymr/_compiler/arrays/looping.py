"""Loops and branches that a rule writes straight into the IR, and after which its path goes on.

Nothing inside them may raise, or read a slot.
"""

from collections.abc import Callable, Sequence

from pymr._compiler.ir.nodes import Block, Branch, Builder, Jump, Node, Operand, constant

# A size that is known while compiling, if it is at most `MOST_UNROLLED`; or else a node.
Extent = int | Node
Extents = tuple[Extent, ...]
Indices = tuple[Node, ...]
# The values that one trip hands to the next. A body that has none gives None.
Carried = Sequence[Node]
Body = Callable[..., Carried | None]

MOST_UNROLLED = 16
# So many trips of a vectorised loop take about as long as one of any other.
_LOG_ELEMENTS_TO_A_TRIP = 2


def times(b: Builder, left: Operand, right: Operand) -> Node:
    """Of two sizes, indices or strides."""
    x, y = constant(left), constant(right)
    if x.is_constant and y.is_constant:
        return constant((x.detail * y.detail + 2**63) % 2**64 - 2**63)
    return b.emit("mul", y, x) if x.is_constant else b.emit("mul", x, y)


def _arrive(b: Builder, block: Block, like: Carried) -> list[Node]:
    block.params = [Node("param", node.kind, holder=node.holder) for node in like]
    b.block = block
    return list(block.params)


def repeat(
    b: Builder, count: Operand, body: Body, carried: Carried = (), is_light: bool = False
) -> list[Node]:
    """`for index in range(count): carried = body(b, index, *carried)`.

    A light body has no loop and makes nothing. Its trips are counted beforehand, for polling, so
    that LLVM can vectorise it.
    """
    if is_light:
        spend(b, constant(count))
    head, inside, after = Block(), Block(), Block()
    head.is_paid_for = is_light
    b.block.exit = Jump(head, (constant(0), *carried))
    index, *state = _arrive(b, head, (constant(0), *carried))
    head.exit = Branch((b.emit("<", index, count),), inside, after)
    b.block = inside
    following = body(b, index, *state) or ()
    b.block.exit = Jump(head, (b.emit("add", index, 1), *following))
    b.block = after
    return state


def spend(b: Builder, elements: Node) -> None:
    """Count the work on so many elements, so that Ctrl-C is heard."""
    b.emit("spend", b.emit("shr", elements, _LOG_ELEMENTS_TO_A_TRIP))


def branch(
    b: Builder,
    condition: Node,
    then: Callable[[], Carried | None],
    otherwise: Callable[[], Carried | None] = lambda: None,
) -> list[Node]:
    """The nodes that one or the other gives. Both write through `b`."""
    if condition.is_constant:
        return list((then() if condition.detail else otherwise()) or ())
    first, second, after = Block(), Block(), Block()
    b.block.exit = Branch((condition,), first, second)
    for b.block, arm in ((first, then), (second, otherwise)):
        results = tuple(arm() or ())
        b.block.exit = Jump(after, results)
    return _arrive(b, after, results)


class Gathering(Builder):
    """It gathers its guards in `holds`, since a way out of a loop would keep it scalar."""

    def __init__(self, block: Block, holds: Node) -> None:
        super().__init__(block)
        self.holds = holds

    def guard(self, condition: Node) -> None:
        self.holds = self.emit("and", condition, self.holds)


def for_each(b: Builder, extents: Extents, body: Body, carried: Carried = ()) -> list[Node]:
    """`carried = body(builder, indices, *carried)` for all the indices, in C order.

    The body may go on after one of its guards has failed, so those must not protect memory.
    """
    looped, unrolled = len(extents), 1
    while looped and type(last := extents[looped - 1]) is int and unrolled * last <= MOST_UNROLLED:
        looped, unrolled = looped - 1, unrolled * last
    # A plain builder cannot branch to a handler.
    inner = Gathering(b.block, constant(True)) if looped else Builder(b.block)

    def trip(outer: Indices, index: Node, holds: Node, *state: Node) -> Carried:
        assert isinstance(inner, Gathering)
        inner.holds = holds
        rest = visit((*outer, index), state)
        return inner.holds, *rest

    def visit(indices: Indices, state: Carried) -> Carried:
        if (axis := len(indices)) == len(extents):
            return body(inner, indices, *state) or ()
        if axis >= looped:
            for index in range(constant(extents[axis]).detail):
                state = visit((*indices, constant(index)), state)
            return state
        assert isinstance(inner, Gathering)
        inner.holds, *state = repeat(
            inner,
            extents[axis],
            lambda _, *nodes: trip(indices, *nodes),
            (inner.holds, *state),
            is_light=axis == looped - 1,
        )
        return state

    results = list(visit((), carried))
    b.block = inner.block
    if isinstance(inner, Gathering):
        b.guard(inner.holds)
    return results
