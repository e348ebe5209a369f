"""Makes `x ** 2` cheap, although C's `pow` does not always round as `x * x` does.

`pow` rounds a number that is very near the true square, so two fused multiply-adds bracket its
result. The brackets are carried through sums, roots and comparisons, which often round the doubt
away. Only where some is left does a "recomputed" operation call `pow`.
"""

import functools
import math
import platform
from collections import Counter
from typing import NamedTuple

import numpy as np

from pymr._compiler.ir.nodes import COMPARISONS, Block, Builder, Kind, Node, constant

# The error of glibc's `pow` since 2.28, before its last rounding, in units of 2**-62: five sums
# below 2**-8 (5), a product and a dropped term (1.39 each), the polynomial and logarithm (0.15).
_RELATIVE_ERROR = 8 * 2.0**-62
# Times |x|, this parts the brackets of a square so small that the margin itself would underflow.
_UNDERFLOW_MARGIN = 2.0**-500
# A comparison of |x| with this much or more is a check for overflow.
_HUGE = 1e300
_MOST_STEPS = 64

_ORDERINGS = frozenset({"<", "<=", ">", ">="})
_ARITHMETIC = frozenset({"add", "sub", "mul", "div", "neg", "sqrt", "fabs"})
_LOGIC = COMPARISONS | {"and", "or", "xor", "bitcast", "is_silent"}


class Recipe(NamedTuple):
    """The detail of `recomputed(is_certain, estimate, *inputs)`: steps that end in the result."""

    inputs: tuple[Node, ...]
    steps: tuple[Node, ...]


@functools.cache
def _pow_is_nearly_exact() -> bool:
    """By glibc's version, and by trial, since another library's `pow` may have been preloaded."""
    name, version = platform.libc_ver()
    if name != "glibc" or [*map(int, version.split(".")[:2])] < [2, 28]:
        return False
    xs = np.sqrt(np.linspace(1.0, 1.999, 4096))
    high = xs.astype(np.float32).astype(float)
    squares, low = xs * xs, xs - high
    from_a_tie = 2.0**-53 - abs(high * high - squares + 2 * high * low + low * low)
    margins = from_a_tie / (squares * _RELATIVE_ERROR)
    return all(math.pow(x, 2) == x * x for x in xs[(margins > 1.01) & (margins < 4)].tolist())


def _is_square(node: Node) -> bool:
    is_a_power = node.op == "libm" and node.detail == "pow"
    return is_a_power and node.args[1].is_constant and node.args[1].detail == 2


def _factor(node: Node) -> float:
    """The constant by which it multiplies or divides, or else 0."""
    candidates = {"mul": node.args, "div": node.args[1:]}.get(node.op, ())
    return next((arg.detail for arg in candidates if arg.is_constant), 0.0)


def _checks_for_overflow(node: Node) -> bool:
    if node.op not in ("<", "<="):
        return False
    size, limit = node.args
    return size.op == "fabs" and limit.is_constant and limit.detail >= _HUGE


class _Doubts:
    """Which nodes can be put off until a square's doubt is known to matter."""

    def __init__(self, blocks: list[Block]) -> None:
        ways_in = Counter(successor for block in blocks for successor in block.successors)
        heads: dict[Block, Block] = {}
        # Work moves only along blocks with one way in, so never into a loop.
        self._heads: dict[Node, Block] = {}
        self._sizes: dict[Node, int] = {}
        self.bracketed: set[Node] = set()
        for block in blocks:
            head = heads.get(block, block)
            heads.update((each, head) for each in block.successors if ways_in[each] == 1)
            for node in block.nodes:
                self._heads[node] = head
                self._classify(node)
        self.needed = {arg for block in blocks for arg in block.exit.args}
        for node in reversed(self._heads):
            is_put_off = node in self.bracketed or (node in self._sizes and node not in self.needed)
            self.needed.update(set(node.args).difference(self.doubtful(node) if is_put_off else ()))

    def doubtful(self, node: Node) -> list[Node]:
        """Those of its operands."""
        args = () if _is_square(node) else node.args
        return [a for a in args if a in self._sizes and self._heads[a] is self._heads[node]]

    def _classify(self, node: Node) -> None:
        doubtful = self.doubtful(node)
        size = 1 + sum(map(self._sizes.__getitem__, doubtful))
        is_pure = node.op in _LOGIC or (node.op in _ARITHMETIC and node.kind is Kind.FLOAT)
        if _is_square(node) or (doubtful and is_pure and size <= _MOST_STEPS):
            self._sizes[node] = size
            if self._keeps_brackets(node, doubtful):
                self.bracketed.add(node)

    def _keeps_brackets(self, node: Node, doubtful: list[Node]) -> bool:
        if node.op == "or":
            return not self.bracketed.isdisjoint(doubtful)
        if node.op == "is_silent":
            return node.args[0].op in _ARITHMETIC and self.bracketed.issuperset(doubtful)
        if _checks_for_overflow(node):
            return self.bracketed.issuperset(self.doubtful(node.args[0]))
        is_monotonic = node.op in ("libm", "add", "sub", "neg", "sqrt") or abs(_factor(node)) > 0
        return (is_monotonic or node.op in _ORDERINGS) and self.bracketed.issuperset(doubtful)

    def steps(self, root: Node) -> list[Node]:
        """In order, from the nodes that are computed exactly in any case."""
        earlier = (self.steps(arg) for arg in self.doubtful(root) if arg not in self.needed)
        return [*dict.fromkeys(step for steps in earlier for step in steps), root]


class _Brackets:
    """For a float, a least and a greatest value, which hold unless either is a NaN.

    For a bool, whether it is surely true, and whether it is surely false.
    """

    def __init__(self, b: Builder, steps: list[Node], bracketed: set[Node]) -> None:
        self._b = b
        self._steps = steps
        self._bracketed = bracketed

    def of(self, node: Node) -> tuple[Node, Node]:
        b, op = self._b, node.op
        if node not in self._steps:
            return node, b.negate(node) if node.kind is Kind.BOOL else node
        if node not in self._bracketed:
            return constant(False), constant(False)
        if op == "libm":
            return self._of_a_square(node.args[0])
        if _checks_for_overflow(node) and node.args[0] in self._steps:
            return self._is_smaller(node.args[0].args[0], node.args[1]), constant(False)
        if op == "is_silent":
            return self._is_smaller(node.args[0], constant(_HUGE)), constant(False)
        operands = [self.of(arg) for arg in node.args]
        x, y = operands[0], operands[-1]
        if op == "or":
            return b.emit("or", x[0], y[0]), b.emit("and", x[1], y[1])
        if op in _ORDERINGS:
            is_less, is_greater = self._is_less(x, y), self._is_less(y, x)
            return (is_less, is_greater) if op[0] == "<" else (is_greater, is_less)
        if op == "sub":
            operands = [x, (y[1], y[0])]
        low, high = (b.emit(op, *ends) for ends in zip(*operands, strict=True))
        return (high, low) if op == "neg" or _factor(node) < 0 else (low, high)

    def _of_a_square(self, x: Node) -> tuple[Node, Node]:
        b = self._b
        size = b.emit("fabs", x)
        margin = b.emit("mul", size, b.emit("fma", size, _RELATIVE_ERROR, _UNDERFLOW_MARGIN))
        return b.emit("fma", x, x, b.emit("neg", margin)), b.emit("fma", x, x, margin)

    def _is_smaller(self, node: Node, limit: Node) -> Node:
        b = self._b
        return b.emit("and", *(b.emit("<", b.emit("fabs", end), limit) for end in self.of(node)))

    def _is_less(self, x: tuple[Node, Node], y: tuple[Node, Node]) -> Node:
        """The second comparison is only to notice a NaN."""
        return self._b.emit("and", self._b.emit("<", x[1], y[0]), self._b.emit("<", x[0], y[1]))

    def estimate(self, node: Node) -> Node:
        """It lies between the brackets, and is ready sooner than they are."""
        if node not in self._steps:
            return node
        if node.op == "libm":
            return self._b.emit("mul", node.args[0], node.args[0])
        return self._b.emit(node.op, *map(self.estimate, node.args))

    def verdict(self, root: Node) -> tuple[Node, Node]:
        """Whether its value is certain, and that value."""
        b, ends = self._b, self.of(root)
        if root.kind is Kind.BOOL:
            # LLVM would make two branches of an "or", and the first cannot be predicted.
            return b.emit("xor", *ends), ends[0]
        is_certain = b.emit("==", *ends)
        if any(map(_factor, self._steps)):
            # The ends may have underflowed to zeros of different signs.
            bits = [b.emit("bitcast", end, kind=Kind.INT) for end in ends]
            is_certain = b.emit("and", is_certain, b.emit("==", *bits))
        return is_certain, self.estimate(root)


def recipe_of(steps: list[Node]) -> tuple[Recipe, list[Node]]:
    """It is made of copies, which later passes leave alone. The list has its real inputs."""
    operands = dict.fromkeys(arg for step in steps for arg in step.args)
    inputs = [arg for arg in operands if arg not in steps and not arg.is_constant]
    copies = {node: Node("ingredient", node.kind) for node in inputs}
    for step in steps:
        args = tuple(copies.get(arg, arg) for arg in step.args)
        copies[step] = Node(step.op, step.kind, args, step.detail)
    made = tuple(copies.values())
    return Recipe(made[: len(inputs)], made[len(inputs) :]), inputs


def _check_without_pow(blocks: list[Block]) -> None:
    """`x * x` is infinite, or a NaN, just where `pow` is. Coming near to that may bail out too."""
    for block in blocks:
        nodes, block.nodes = block.nodes, []
        b = Builder(block)
        for node in nodes:
            if node.op == "is_silent":
                node.args = tuple(
                    b.emit("mul", x.args[0], x.args[0]) if _is_square(x) else x for x in node.args
                )
            is_a_check = node.op == "guard" and _checks_for_overflow(node.args[0])
            if is_a_check and _is_square(square := node.args[0].args[0].args[0]):
                b.guard(b.emit("<", b.emit("fabs", square.args[0]), math.sqrt(_HUGE / 2)))
            else:
                block.nodes.append(node)


def bracket_squares(blocks: list[Block]) -> bool:
    """Whether there were any. Nodes that it leaves unused, or repeats, are still to be dropped."""
    if not any(_is_square(n) for block in blocks for n in block.nodes):
        return False
    if not _pow_is_nearly_exact():
        return False
    _check_without_pow(blocks)
    doubts = _Doubts(blocks)
    changes = []
    for block in blocks:
        nodes, block.nodes = block.nodes, []
        for node in nodes:
            is_a_root = node in doubts.bracketed and node in doubts.needed
            if is_a_root and any(map(_is_square, steps := doubts.steps(node))):
                verdict = _Brackets(Builder(block), steps, doubts.bracketed).verdict(node)
                changes.append((node, verdict, *recipe_of(steps)))
            block.nodes.append(node)
    for node, verdict, recipe, inputs in changes:
        node.op, node.args, node.detail = "recomputed", (*verdict, *inputs), recipe
    return True
