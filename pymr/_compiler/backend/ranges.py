"""The least and greatest value of each integer, so that needless checks can be left out."""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Mapping

from pymr._compiler.backend.loops import Loop, Structure, counter_step
from pymr._compiler.ir.nodes import INT_MAX, INT_MIN, UNSIGNED_MAX, Branch, Jump, Kind, Node

Span = tuple[int, int]
Rule = Callable[..., Span | None]

WORD: Span = (INT_MIN, INT_MAX)
_UNREACHED: Span = (1, 0)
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
# The parts of one condition that are searched for facts.
_MOST_PARTS = 64

_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


def within(span: Span, bounds: Span) -> bool:
    return bounds[0] <= span[0] and span[1] <= bounds[1]


def _hull(a: Span, b: Span) -> Span:
    return min(a[0], b[0]), max(a[1], b[1])


def _corners(function: Callable[[int, int], int], x: Span, y: Span) -> Span:
    (a, b), (c, d) = x, y
    results = function(a, c), function(a, d), function(b, c), function(b, d)
    return min(results), max(results)


def _sum(x: Span, y: Span) -> Span:
    if not within(y, (-_SMALL_STEP, _SMALL_STEP)):
        return x[0] + y[0], x[1] + y[1]
    low, high = x
    return low + y[0] * (abs(low) != _DRIFTING), high + y[1] * (abs(high) != _DRIFTING)


def _bits(x: Span, y: Span) -> Span:
    size = 1 << max(-x[0], x[1], -y[0], y[1]).bit_length()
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


_RULES: dict[str, Rule] = {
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
    "to_int": lambda x: x,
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


def _verdict(test: str, x: Span, y: Span) -> Span:
    can_hold, can_fail = _satisfying(x, test, y), _satisfying(x, _NEGATED[test], y)
    return int(can_fail[0] > can_fail[1]), int(can_hold[0] <= can_hold[1])


def _narrowed(test: str, x: Span, y: Span) -> Span:
    span = _satisfying(x, test, y)
    return span if span[0] <= span[1] else x


def _arrival(old: Span, span: Span) -> Span:
    return span if old is _UNREACHED else _hull(old, span)


def _return(limits: Span, old: Span, span: Span) -> Span:
    """An arrival by a loop's back edge, which grows in leaps so that the analysis ends."""
    return -_widened(-old[0], -span[0], -limits[0]), _widened(old[1], span[1], limits[1])


def _bounded(rule: Rule, limits: Span, is_checked: bool, *operands: Span) -> Span:
    exact = rule(*operands)
    if exact is None:
        return limits
    low, high = limits
    if low <= exact[0] and exact[1] <= high:
        return exact
    return (min(max(exact[0], low), high), max(min(exact[1], high), low)) if is_checked else limits


@functools.cache
def _rule(op: str, kind: Kind) -> Rule | None:
    """What gives the result's span if nothing wraps, for an operation on integers or bools."""
    if op in _NEGATED:
        return functools.partial(_verdict, op)
    if kind is Kind.BOOL:
        pick = {"and": min, "or": max}.get(op)
        return functools.partial(_corners, pick) if pick else None
    return _RULES.get(op.removeprefix("checked_").removeprefix("wide_"))


@functools.cache
def _bounded_rule(op: str, kind: Kind) -> Callable[..., Span] | None:
    rule = None if kind is Kind.FLOAT else _rule(op, kind)
    return rule and functools.partial(_bounded, rule, _OF_KIND[kind], op.startswith("checked_"))


class Ranges:
    """`assumed` has the spans of inputs, which the kernel must then check.

    Each value has a cell for its span, and a new one wherever a test tells more about it. A step
    fills one cell from others, and is taken again only when one of those has changed.
    """

    def __init__(self, structure: Structure, assumed: Mapping[int, Span] | None = None) -> None:
        self._assumed = assumed or {}
        self._spans: list[Span] = []
        self._readers: list[list[int]] = []
        self._steps: list[tuple[Callable[..., Span], list[int], int]] = []
        # Each value's cell at the place being read, and each operation's operands' cells.
        self._cells: dict[Node, int] = {}
        self._operands: dict[Node, list[int]] = {}
        # Where jumps leave each parameter's span, whatever tests have told about it since.
        self._params: dict[Node, int] = {}
        # The cells that tests have replaced, to put back on leaving the blocks that they dominate.
        self._replaced: list[tuple[Node, int]] = []
        self._read(structure)
        self._settle()

    def operands(self, node: Node) -> list[Span]:
        return [self._spans[cell] for cell in self._operands[node]]

    def fits(self, node: Node) -> bool:
        """Whether the true result always fits a signed word."""
        rule = None if node.args[-1].kind is Kind.FLOAT else _rule(node.op, node.kind)
        exact = rule(*self.operands(node)) if rule else None
        return exact is not None and within(exact, WORD)

    def _read(self, structure: Structure) -> None:
        facts_after = {structure.blocks[0]: 0}
        for block in structure.down_the_tree():
            dominator = structure.dominator[block]
            while len(self._replaced) > facts_after[dominator]:
                node, cell = self._replaced.pop()
                self._cells[node] = cell
            if isinstance(dominator.exit, Branch) and structure.predecessors[block] == [dominator]:
                self._assume(dominator.exit.args[0], block is dominator.exit.then)
            for node in block.nodes:
                self._read_node(node)
            facts_after[block] = len(self._replaced)
            if isinstance(block.exit, Jump):
                self._read_jump(block.exit, structure.goes_back(block, block.exit.target))

    def _read_node(self, node: Node) -> None:
        cells = self._cells
        operands = [cells[arg] if arg in cells else self._first_cell(arg) for arg in node.args]
        self._operands[node] = operands
        if node.op == "guard":
            self._assume(node.args[0], True)
        elif (rule := _bounded_rule(node.op, node.kind)) and node.args[-1].kind is not Kind.FLOAT:
            cells[node] = self._new_cell(_UNREACHED)
            self._add_step(rule, operands, cells[node])

    def _read_jump(self, jump: Jump, is_back: bool) -> None:
        for param, arg in zip(jump.target.params, jump.args, strict=True):
            if param.kind is not Kind.FLOAT:
                if param not in self._params:
                    self._params[param] = self._cells[param] = self._new_cell(_UNREACHED)
                cell = self._params[param]
                rule = functools.partial(_return, _OF_KIND[param.kind]) if is_back else _arrival
                self._readers[self._cell(arg)].append(len(self._steps))
                self._steps.append((rule, [cell, self._cell(arg)], cell))

    def _assume(self, condition: Node, holds: bool) -> None:
        parts = [condition]
        for test in itertools.islice(parts, _MOST_PARTS):
            if test.op == ("and" if holds else "or"):
                parts += test.args
            elif test.op in _NEGATED and test.args[0].kind is not Kind.FLOAT:
                op = test.op if holds else _NEGATED[test.op]
                x, y = map(self._cell, test.args)
                self._narrow(test.args[0], op, [x, y])
                self._narrow(test.args[1], _MIRRORED[op], [y, x])

    def _narrow(self, node: Node, test: str, operands: list[int]) -> None:
        if not node.is_constant:
            self._replaced.append((node, self._cells[node]))
            self._cells[node] = self._new_cell(_UNREACHED)
            self._add_step(functools.partial(_narrowed, test), operands, self._cells[node])

    def _cell(self, node: Node) -> int:
        return self._cells[node] if node in self._cells else self._first_cell(node)

    def _first_cell(self, node: Node) -> int:
        """For a value that no step computes."""
        span = _OF_KIND[node.kind]
        if node.kind is Kind.FLOAT:
            pass
        elif node.is_constant:
            span = int(node.detail), int(node.detail)
        elif node.op == "input":
            span = self._assumed.get(node.detail[0], span)
        elif node.op == "load" and node.kind is Kind.INT and node.detail[0].itemsize < 8:
            size = 256 ** node.detail[0].itemsize
            span = (-size // 2, size // 2 - 1) if node.detail[0].kind == "i" else (0, size - 1)
        cell = self._cells[node] = self._new_cell(span)
        return cell

    def _new_cell(self, span: Span) -> int:
        self._spans.append(span)
        self._readers.append([])
        return len(self._spans) - 1

    def _add_step(self, rule: Callable[..., Span], operands: list[int], result: int) -> None:
        for cell in operands:
            self._readers[cell].append(len(self._steps))
        self._steps.append((rule, operands, result))

    def _settle(self) -> None:
        spans, is_due = self._spans, bytearray([True]) * len(self._steps)
        index = 0
        while (index := is_due.find(True, index)) >= 0 or (index := is_due.find(True)) >= 0:
            is_due[index] = False
            rule, operands, result = self._steps[index]
            span = rule(*map(spans.__getitem__, operands))
            if span != spans[result]:
                spans[result] = span
                for reader in self._readers[result]:
                    is_due[reader] = True


def most_trips(structure: Structure, ranges: Ranges) -> dict[Loop, float]:
    """For one item, each time that it comes to a loop, with those of the inner loops."""
    found = {structure.whole: math.inf}
    for loop in reversed(structure.loops):
        assert loop.header
        latch, *others = structure.latches(loop.header)
        trips = math.inf
        for param, following in zip(loop.header.params, latch.exit.args, strict=False):
            if not others and (step := counter_step(param, following)):
                low, high = ranges.operands(following)[0]
                trips = min(trips, float((high - low) // abs(step) + 1))
        inner = sum(found[part] for part in loop.body if isinstance(part, Loop))
        found[loop] = trips * max(1, inner)
    return found
