"""Applies one of NumPy's own loops to scalars or to arrays, as its ufunc would."""

import functools

from pymr._compiler.arrays import float_errors, memory, numpy_loops
from pymr._compiler.arrays.casts import own_dtype
from pymr._compiler.arrays.formulas import Operand, broadcast, elementwise, is_fortran
from pymr._compiler.arrays.looping import Extents, spend
from pymr._compiler.arrays.values import (
    NO,
    Array,
    ArrayValue,
    DType,
    Formula,
    Small,
    is_one,
    is_tiny,
    new_array,
    tabulate,
)
from pymr._compiler.ir.nodes import Builder, Kind, Node, RuntimeFunction, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import Number, kind_for
from pymr._native import objects
from pymr._native.numpy_loops import Loop

_APPLY = RuntimeFunction("pymr_loop_apply")
MAY_RUN_BACKWARDS, NEEDS_MOVING_EXPONENT = (
    objects.constant(f"PYMR_{name}") for name in ("MAY_RUN_BACKWARDS", "NEEDS_MOVING_EXPONENT")
)
# No loop meets an error on the way to a result, if that and its operands are all smaller.
_ORDINARY = 1e15
_LARGEST_EXPONENT = 709.0
_QUIET_FOR_INTEGERS = frozenset({"power", "gcd", "lcm", "bitwise_count"})
# Up to so many elements are taken one at a time, which leaves a program its vector forms.
_MOST_SINGLY = 3


def of_nodes(loop: Loop, output: int, errors: int, b: Builder, *nodes: Node) -> Node:
    """Reading the floating-point flags takes as long as most loops, so it is seldom done."""
    kind = kind_for(loop.dtypes[output])
    result = b.emit("numpy_loop", *nodes, kind=kind, detail=(loop, output))
    if errors:
        is_ordinary = NO if errors & float_errors.UNDER else _is_ordinary(b, loop, result, nodes)
        b.emit("guard_loop", is_ordinary, *nodes, kind=Kind.BOOL, detail=(loop, errors))
    return result


def _is_ordinary(b: Builder, loop: Loop, result: Node, inputs: tuple[Node, ...]) -> Node:
    # These two do without the result, which a comparison may then never need.
    if loop.is_of_doubles("exp"):
        return b.emit("<", inputs[0], _LARGEST_EXPONENT)
    if loop.is_of_doubles("log"):
        return b.emit(">", inputs[0], 0.0)
    if result.kind is not Kind.FLOAT:
        return NO
    sizes = (b.emit("fabs", each) for each in (*inputs, result) if each.kind is Kind.FLOAT)
    return b.emit("<", functools.reduce(functools.partial(b.emit, "add"), sizes), _ORDINARY)


def call(
    path: Path, loop: Loop, operands: list[Operand], traits: int, target: Array | None = None
) -> list[Operand]:
    """The outputs. The operands have the loop's dtypes, and so has any `target`."""
    outputs = range(len(operands), len(loop.dtypes))
    is_quiet = loop.name in _QUIET_FOR_INTEGERS and loop.dtypes[0].kind != "f"
    errors = 0 if is_quiet else float_errors.watched(path)
    arrays = [each for each in operands if isinstance(each, ArrayValue)]
    if target is None and _go_singly(arrays, traits):
        computes = {k: functools.partial(of_nodes, loop, k, errors) for k in outputs}
        return [elementwise(path, f, loop.dtypes[k], *operands) for k, f in computes.items()]
    extents = target.extents if target else broadcast(path, *(each.extents for each in arrays))
    order = NO if target else is_fortran(path, extents, *operands)
    inputs = [_spread(path, _in_memory(path, each), extents) for each in operands]
    is_small = target is None and is_tiny(extents) and order is NO
    if target:
        results = [target]
    elif is_small:
        results = [memory.on_the_stack(path, extents, loop.dtypes[k]) for k in outputs]  # type: ignore[arg-type]
    elif len(operands) == len(outputs) == 1 and _is_reusable(operands[0], loop.dtypes[-1]):
        results = inputs
    else:
        results = [new_array(path, extents, loop.dtypes[k], is_fortran=order) for k in outputs]
    spend(path, results[0].count(path))
    described = [memory.described(path, each) for each in (*inputs, *results)]
    listed = numpy_loops.on_the_stack(path, described)
    path.run(_APPLY, loop.address, listed, len(inputs), len(described), traits, errors)
    if is_small:
        return [tabulate(path, extents, each.dtype, each.element) for each in results]
    return list(results)


def _go_singly(arrays: list[ArrayValue], traits: int) -> bool:
    are_few = all(isinstance(each, Small) and len(each.items) <= _MOST_SINGLY for each in arrays)
    return are_few and not traits & NEEDS_MOVING_EXPONENT


def _is_reusable(operand: Operand, dtype: DType) -> bool:
    return isinstance(operand, Formula) and operand.dtype == dtype


def _in_memory(path: Path, operand: Operand) -> Array:
    if isinstance(operand, Number):
        room = memory.on_the_stack(path, (1,), own_dtype(operand))
        room.store(path, (constant(0),), operand.node)
        return room.view(room.start, (1,), (constant(0),))
    array = memory.in_memory(path, operand)
    if array.is_borrowed:
        # NumPy gives its loops only aligned elements.
        bits = functools.reduce(functools.partial(path.emit, "or"), array.strides, array.start)
        path.guard(path.emit("==", path.emit("and", bits, array.dtype.itemsize - 1), 0))
    return array


def _spread(path: Path, array: Array, extents: Extents) -> Array:
    """With a stride of 0 wherever it is broadcast."""
    if array.extents == extents:
        return array
    memory.fitted(path, array, extents)
    missing = len(extents) - array.ndim
    own = zip(array.extents, array.strides, extents[missing:], strict=True)
    strides = [constant(0) if is_one(n) and not is_one(full) else step for n, step, full in own]
    return array.view(array.start, extents, (*[constant(0)] * missing, *strides))
