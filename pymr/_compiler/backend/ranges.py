"""The least and greatest value of each integer, so that needless checks can be left out."""

import operator
from collections import ChainMap
from collections.abc import Callable, Mapping, MutableMapping

from pymr._compiler.backend.loops import Structure
from pymr._compiler.ir.nodes import INT_MAX, INT_MIN, UNSIGNED_MAX, Block, Branch, Jump, Kind, Node

Span = tuple[int, int]

WORD: Span = (INT_MIN, INT_MAX)
_OF_KIND: dict[Kind, Span] = {
    Kind.BOOL: (0, 1),
    Kind.INT: WORD,
    Kind.UNSIGNED: (0, UNSIGNED_MAX),
    Kind.WIDE: (-(2**127), 2**127 - 1),
    Kind.FLOAT: WORD,
}

# A counter that starts below 2**61 and moves by small steps would need years to overflow. This
# odd bound marks it: adding a small step to it leaves the bound as it is.
_DRIFTING = INT_MAX - 0x12345
_SMALL_STEP = 64
_THRESHOLDS = (0, 2**15 - 1, 2**31 - 1, 2**61)
_MOST_ROUNDS = 30

_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


def within(span: Span, bounds: Span) -> bool:
    return bounds[0] <= span[0] and span[1] <= bounds[1]


def _hull(a: Span, b: Span) -> Span:
    return min(a[0], b[0]), max(a[1], b[1])


def _corners(function: Callable[[int, int], int], x: Span, y: Span) -> Span:
    results = [function(a, b) for a in x for b in y]
    return min(results), max(results)


def _sum(x: Span, y: Span) -> Span:
    if not within(y, (-_SMALL_STEP, _SMALL_STEP)):
        return x[0] + y[0], x[1] + y[1]
    low, high = (a if abs(a) == _DRIFTING else a + b for a, b in zip(x, y, strict=True))
    return low, high


def _bits(x: Span, y: Span) -> Span:
    size = 1 << max(bound.bit_length() for bound in (*x, *y))
    return 0 if x[0] >= 0 and y[0] >= 0 else -size, size - 1


def _and(x: Span, y: Span) -> Span:
    masks = [span[1] for span in (x, y) if span[0] >= 0]
    return (0, min(masks)) if masks else _bits(x, y)


def _shift(function: Callable[[int, int], int]) -> Callable[[Span, Span], Span | None]:
    return lambda x, y: _corners(function, x, y) if within(y, (0, 127)) else None


def _quotient(x: Span, y: Span) -> Span | None:
    return _corners(operator.floordiv, x, y) if y[0] > 0 else None


def _remainder(x: Span, y: Span) -> Span:
    return min(0, y[0] + 1), max(0, y[1] - 1)


_RULES: dict[str, Callable[..., Span | None]] = {
    "add": _sum,
    "sub": lambda x, y: _sum(x, (-y[1], -y[0])),
    "mul": lambda x, y: _corners(operator.mul, x, y),
    "and": _and,
    "or": _bits,
    "xor": _bits,
    "shl": _shift(operator.lshift),
    "shr": _shift(operator.rshift),
    "floor_div": _quotient,
    "div": _quotient,
    "floor_mod": _remainder,
    "mod": _remainder,
    "select": lambda _, x, y: _hull(x, y),
    "narrow": lambda x: x,
    "recast": lambda x: x,
    "ctpop": lambda _: (0, 64),
    "ctlz": lambda _: (0, 64),
}


def _satisfying(x: Span, test: str, y: Span) -> Span:
    """The values of `x` for which the test can hold. The span is empty if there are none."""
    low, high = x
    if test == "!=":
        return (low + (y == (low, low)), high - (y == (high, high)))
    if test in ("<", "<=", "=="):
        high = min(high, y[1] - (test == "<"))
    if test in (">", ">=", "=="):
        low = max(low, y[0] + (test == ">"))
    return low, high


def _widened(old: int, new: int, limit: int) -> int:
    """For an upper bound. A lower one is passed negated."""
    if new <= old:
        return old
    steps = (*_THRESHOLDS, _DRIFTING if new <= 2**61 + 2**20 or new == _DRIFTING else limit)
    return min(limit, next((step for step in steps if step >= new), limit))


class Ranges:
    """`assumed` has the spans of inputs, which the kernel must then check."""

    def __init__(self, structure: Structure, assumed: Mapping[int, Span] | None = None) -> None:
        self._structure = structure
        self._assumed = assumed or {}
        self._spans: dict[Node, Span] = {}
        # For each operation: its operands' spans at that place, and its result's if nothing wraps.
        self._operands: dict[Node, list[Span]] = {}
        self._exact: dict[Node, Span | None] = {}
        if not any(not self._round() for _ in range(_MOST_ROUNDS)):
            self._operands, self._exact = {}, {}

    def operands(self, node: Node) -> list[Span]:
        return self._operands.get(node) or [_OF_KIND[arg.kind] for arg in node.args]

    def fits(self, node: Node) -> bool:
        """Whether the true result always fits a signed word."""
        exact = self._exact.get(node)
        return exact is not None and within(exact, WORD)

    def _round(self) -> bool:
        """True if a parameter's span has grown."""
        facts: dict[Block, ChainMap[Node, Span]] = {}
        has_grown = False
        for block in self._structure.blocks:
            dominator = self._structure.dominator[block]
            known = facts[block] = facts.get(dominator, ChainMap()).new_child()
            if isinstance(dominator.exit, Branch) and block in dominator.successors:
                self._assume(dominator.exit.args[0], block is dominator.exit.then, known)
            for node in block.nodes:
                self._evaluate(node, known)
            if not known.maps[0]:
                facts[block] = known.parents
            if isinstance(block.exit, Jump):
                is_back = block in self._structure.latches(block.exit.target)
                for param, arg in zip(block.exit.target.params, block.exit.args, strict=True):
                    has_grown |= self._arrive(param, self._span(arg, known), is_back)
        return has_grown

    def _arrive(self, param: Node, span: Span, is_back: bool) -> bool:
        old = self._spans.get(param)
        new = span if old is None else _hull(old, span)
        if old is not None and is_back:
            low, high = _OF_KIND[param.kind]
            new = -_widened(-old[0], -new[0], -low), _widened(old[1], new[1], high)
        self._spans[param] = new
        return new != old

    def _span(self, node: Node, known: Mapping[Node, Span]) -> Span:
        if node.kind is Kind.FLOAT:
            return WORD
        if node.is_constant:
            return int(node.detail), int(node.detail)
        if node.op == "input" and node not in known:
            return self._assumed.get(node.detail[0], _OF_KIND[node.kind])
        return known.get(node) or self._spans.get(node, _OF_KIND[node.kind])

    def _evaluate(self, node: Node, known: MutableMapping[Node, Span]) -> None:
        operands = self._operands[node] = [self._span(arg, known) for arg in node.args]
        if node.op == "guard":
            self._assume(node.args[0], True, known)
        if node.op == "guard" or node.kind is Kind.FLOAT:
            return
        limits = _OF_KIND[node.kind]
        exact = self._exact[node] = self._result(node, operands)
        if exact is not None and node.op.startswith("checked_"):
            exact = (
                min(max(exact[0], limits[0]), limits[1]),
                max(min(exact[1], limits[1]), limits[0]),
            )
        self._spans[node] = exact if exact is not None and within(exact, limits) else limits

    def _result(self, node: Node, operands: list[Span]) -> Span | None:
        if node.args[-1].kind is Kind.FLOAT:
            return None
        if node.op in _NEGATED:
            x, y = operands
            can_hold, can_fail = (_satisfying(x, op, y) for op in (node.op, _NEGATED[node.op]))
            return int(can_fail[0] > can_fail[1]), int(can_hold[0] <= can_hold[1])
        if node.kind is Kind.BOOL:
            pick = {"and": min, "or": max}.get(node.op)
            return _corners(pick, *operands) if pick else None
        if node.op == "to_int":
            return operands[0]
        if node.op == "load" and node.detail[0].itemsize < 8:
            return -(2**32) * (node.detail[0].kind == "i"), 2**32
        rule = _RULES.get(node.op.removeprefix("checked_").removeprefix("wide_"))
        return rule(*operands) if rule else None

    def _assume(self, test: Node, holds: bool, known: MutableMapping[Node, Span]) -> None:
        if test.op == ("and" if holds else "or"):
            for part in test.args:
                self._assume(part, holds, known)
        elif test.op in _NEGATED and test.args[0].kind is not Kind.FLOAT:
            op = test.op if holds else _NEGATED[test.op]
            x, y = (self._span(arg, known) for arg in test.args)
            spans = _satisfying(x, op, y), _satisfying(y, _MIRRORED[op], x)
            for arg, span in zip(test.args, spans, strict=True):
                if span[0] <= span[1] and not arg.is_constant:
                    known[arg] = span
