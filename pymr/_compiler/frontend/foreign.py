"""The program that calls a C function pointer, whatever its numeric signature."""

from typing import Any

import numpy as np

from pymr._compiler.ir.nodes import INT_MAX, Builder, Kind, Node
from pymr._compiler.symbolic.captures import Recorder
from pymr._compiler.symbolic.values import NONE, Number, Tuple, UnsupportedError, Value, kind_for
from pymr._compiler.types.operators import as_float, as_int


def call_c_function(b: Builder, recorder: Recorder, inputs: Tuple, is_starred: bool) -> Value:
    """Every guard comes before the call, so that an item that bails out is not run twice."""
    function, row = recorder.root.target, inputs.items[0]
    args = row.items if is_starred and isinstance(row, Tuple) else inputs.items
    address = recorder.read(recorder.root, getattr, "address", "its address")
    recorder.read(recorder.root, getattr, "declaration", "its signature")
    recorder.read(recorder.root, getattr, "domain", "its domain")
    if (
        not function.is_numeric
        or not all(isinstance(arg, Number) for arg in args)
        or len(args) != len(function.params)
    ):
        raise UnsupportedError(f"is a C function of type {function.declaration}")
    nodes = [_argument(b, arg, dtype) for arg, dtype in zip(args, function.params, strict=True)]
    if function.domain:
        b.guard(b.within(nodes[0], function.domain.start, function.domain.stop - 1))
    kind = Kind.INT if function.result is None else kind_for(function.result)
    signature = function.params, function.result
    result = b.emit("call_c", as_int(b, address), *nodes, kind=kind, detail=signature)
    return NONE if function.result is None else Number(result)


def _argument(b: Builder, value: Value, dtype: np.dtype[Any]) -> Node:
    if dtype.kind == "f":
        return as_float(b, value)
    node = as_int(b, value)
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    b.guard(b.within(node, low, min(high, INT_MAX)))
    return node
