"""The items of NumPy's arrays of fixed-width text, whose classes derive from str and bytes."""

from collections.abc import Callable

import numpy as np

from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import rule
from pymr._compiler.symbolic.values import Value, unsupported
from pymr._compiler.types import sequences, texts


def _comparing(name: str, symbol: str) -> Callable[..., None]:
    def compare(path: Path, left: Value, right: Value, /) -> None:
        plain = texts.underlying(left), texts.underlying(right)
        if plain[0].python_type is not plain[1].python_type or plain[0] is left:
            raise unsupported(symbol, left, right)
        path.call_method(plain[0], name, plain[1])

    return compare


for _symbol, _name in sequences.COMPARISONS.items():
    for _kind in np.str_, np.bytes_:
        if _method := vars(_kind).get(f"__{_name}__"):
            rule(_method)(_comparing(f"__{_name}__", _symbol))


@rule(np.str_.__str__)
def _str(path: Path, item: Value, /) -> Value:
    """It drops final NULs, which no item of an array has."""
    if not isinstance(item, texts.Derived):
        raise unsupported("str", item)
    return item.text
