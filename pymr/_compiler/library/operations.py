"""The `operator` module, and the operators that need a loop."""

from collections.abc import Callable
from typing import Any

from pymr._compiler.ir.nodes import Kind
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import replaces, rule
from pymr._compiler.symbolic.values import Number, Value, unsupported
from pymr._compiler.types.operators import as_index


@rule("_operator.index")
def _index(path: Path, n: Value, /) -> Value:
    if not isinstance(n, Number):
        raise unsupported("index", n)
    return Number(n.node if n.node.kind is Kind.UNSIGNED else as_index(path, n))


def int_power(base: int, exponent: int) -> Any:
    if exponent < 0:
        return float(base) ** float(exponent)
    result = 1
    while exponent > 1:
        if exponent & 1:
            result *= base
        base *= base
        exponent >>= 1
    return result * base if exponent else result


_OPERATORS: dict[str, Callable[..., Any]] = {
    "add": lambda a, b, /: a + b,
    "sub": lambda a, b, /: a - b,
    "mul": lambda a, b, /: a * b,
    "truediv": lambda a, b, /: a / b,
    "floordiv": lambda a, b, /: a // b,
    "mod": lambda a, b, /: a % b,
    "pow": lambda a, b, /: a**b,
    "and_": lambda a, b, /: a & b,
    "or_": lambda a, b, /: a | b,
    "xor": lambda a, b, /: a ^ b,
    "lshift": lambda a, b, /: a << b,
    "rshift": lambda a, b, /: a >> b,
    "neg": lambda a, /: -a,
    "pos": lambda a, /: +a,
    "abs": lambda a, /: abs(a),
    "invert": lambda a, /: ~a,
    "is_": lambda a, b, /: a is b,
    "is_not": lambda a, b, /: a is not b,
    "not_": lambda a, /: not a,
    "truth": lambda a, /: bool(a),
    "lt": lambda a, b, /: a < b,
    "le": lambda a, b, /: a <= b,
    "eq": lambda a, b, /: a == b,
    "ne": lambda a, b, /: a != b,
    "gt": lambda a, b, /: a > b,
    "ge": lambda a, b, /: a >= b,
    "getitem": lambda a, b, /: a[b],
    "contains": lambda a, b, /: b in a,
}
for _name, _function in _OPERATORS.items():
    replaces(f"_operator.{_name}")(_function)
