"""Integer results that fit 64 bits although a step on the way does not.

An overflow check is dropped with its operation when nothing uses the result. So where a product is
masked or reduced, the rule computes it afresh, in wrapping or in 128-bit arithmetic.
"""

from collections.abc import Callable

from pymr._compiler.ir.nodes import INT_MAX, Builder, Kind, Node, constant

_WRAPPING = {"checked_add": "add", "checked_sub": "sub", "checked_mul": "mul", "checked_shl": "shl"}
_BITWISE = {"&": "and", "|": "or", "^": "xor"}
_DIVISIONS = {"%": "wide_mod", "//": "wide_div"}
_NARROW = "checked_narrow"
# The detail of a bitwise operation that has an operand which may overflow.
_PASSES_OVERFLOW = "passes overflow"


def narrowed(b: Builder, node: Node) -> Node:
    return b.emit(_NARROW, node, kind=Kind.INT)


def _may_overflow(node: Node) -> bool:
    return node.op in _WRAPPING or node.op == _NARROW or node.detail is _PASSES_OVERFLOW


def _unsigned(node: Node) -> Node | None:
    return node.args[0] if node.op == _NARROW and node.args[0].kind is Kind.UNSIGNED else None


def _constant(node: Node) -> int | None:
    node = _unsigned(node) or node
    return node.detail if node.is_constant else None


def bitwise(op: str) -> Callable[[Builder, Node, Node], Node]:
    def rule(b: Builder, x: Node, y: Node) -> Node:
        passes = _may_overflow(x) or _may_overflow(y)
        return b.emit(op, x, y, detail=_PASSES_OVERFLOW if passes else None)

    return rule


def _low_bits(b: Builder, node: Node, known: dict[Node, Node]) -> Node:
    if not _may_overflow(node):
        return node
    if node not in known:
        if node.op == _NARROW:
            known[node] = b.emit("recast", node.args[0], kind=Kind.INT)
        else:
            args = [_low_bits(b, arg, known) for arg in node.args]
            known[node] = b.emit(_WRAPPING.get(node.op, node.op), *args)
    return known[node]


def masked(b: Builder, x: Node, mask: int) -> Node:
    bits = b.emit("and", _low_bits(b, x, {}), mask if mask <= INT_MAX else mask - 2**64)
    return bits if mask <= INT_MAX else b.emit("recast", bits, kind=Kind.UNSIGNED)


def _is_large(node: Node) -> bool:
    """Whether it is a product or an unsigned value, or a sum with one in it."""
    if node.op in ("checked_add", "checked_sub"):
        return any(arg.op in ("checked_mul", "checked_shl", _NARROW) for arg in node.args)
    return node.op in ("checked_mul", "checked_shl", _NARROW)


def _extended(b: Builder, node: Node) -> Node:
    node = _unsigned(node) or node
    if node.is_constant:
        return constant(node.detail, Kind.WIDE)
    return b.emit("recast", node, kind=Kind.WIDE)


def _wide(b: Builder, node: Node, depth: int = 8) -> Node:
    if node.op == _NARROW and node.args[0].kind is Kind.WIDE:
        return node.args[0]
    if node.op in ("checked_add", "checked_sub") and depth:
        return b.emit(node.op, *(_wide(b, arg, depth - 1) for arg in node.args))
    if node.op not in ("checked_mul", "checked_shl"):
        return _extended(b, node)
    result = b.emit(node.op.replace("checked", "wide"), *(_extended(b, arg) for arg in node.args))
    if all(map(_unsigned, node.args)):
        b.guard(b.emit(">=", result, 0))
    return result


def compare(b: Builder, symbol: str, x: Node, y: Node) -> Node:
    if _unsigned(x) or _unsigned(y):
        x, y = _extended(b, x), _extended(b, y)
    return b.emit(symbol, x, y)


def beyond_64_bits(b: Builder, symbol: str, x: Node, y: Node) -> Node | None:
    """The result, or None where the ordinary rule does as well."""
    fixed = _constant(y)
    if symbol == "&":
        for value, mask in ((x, fixed), (y, _constant(x))):
            if mask is not None and mask >= 0:
                return masked(b, value, mask)
    if symbol == "%" and fixed is not None and fixed > 0 and fixed.bit_count() == 1:
        return masked(b, x, fixed - 1)
    if symbol in _BITWISE and (_unsigned(x) or _unsigned(y)):
        return _unsigned_bitwise(b, _BITWISE[symbol], x, y)
    if symbol == ">>" and _is_large(x):
        return _large_shift(b, x, y)
    if symbol in _DIVISIONS and (_is_large(x) or _unsigned(y)):
        divisor = _extended(b, y)
        b.check(b.emit("!=", divisor, 0), ZeroDivisionError)
        result = b.emit(_DIVISIONS[symbol], _wide(b, x), divisor)
        if symbol == "%" and _unsigned(y):
            return b.emit("recast", result, kind=Kind.UNSIGNED)
        return narrowed(b, result)
    return None


def _unsigned_bitwise(b: Builder, op: str, x: Node, y: Node) -> Node | None:
    other = y if _unsigned(x) else x
    if op != "and" and not _unsigned(other):
        if _may_overflow(other):
            return None
        b.guard(b.emit(">=", other, 0))
    bits = b.emit(op, _low_bits(b, x, {}), _low_bits(b, y, {}))
    return b.emit("recast", bits, kind=Kind.UNSIGNED)


def _large_shift(b: Builder, x: Node, count: Node) -> Node | None:
    if source := _unsigned(x):
        b.guard(b.within(count, 0, 63))
        shifted = b.emit("unsigned_shr", b.emit("recast", source, kind=Kind.INT), count)
        return shifted if _constant(count) else b.emit("recast", shifted, kind=Kind.UNSIGNED)
    if count.is_constant and 0 <= count.detail < 128:
        return narrowed(b, b.emit("wide_shr", _wide(b, x), count.detail))
    return None
