"""NumPy's ufuncs, on arrays and scalars alike. Exact ones are fused, and the rest call NumPy."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from pymr._compiler.arrays import arithmetic, float_errors, loop_calls, memory, numpy_loops, powers
from pymr._compiler.arrays.casts import as_dtype, coerced, is_python_number
from pymr._compiler.arrays.formulas import Operand, elementwise
from pymr._compiler.arrays.naming import dtype_of, fuses, numpy_rule
from pymr._compiler.arrays.operands import (
    is_weak,
    operand_of,
    require_held,
    strong_dtype,
)
from pymr._compiler.arrays.values import Array, ArrayValue, DType, array_of, is_one
from pymr._compiler.ir.nodes import Builder, Node, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import primitive, replaces
from pymr._compiler.symbolic.values import (
    NONE,
    Complex,
    Known,
    Number,
    Tuple,
    UnsupportedError,
    Value,
    number,
    unsupported,
)

_BOOL = np.dtype(bool)


def resolved(ufunc: np.ufunc, inputs: Sequence[Value], dtype: DType | None = None) -> list[DType]:
    """The dtypes of the loop that NumPy picks: its inputs', then its outputs'."""
    has_strong = not all(is_weak(each) or is_python_number(each) for each in inputs)
    given = [x.python_type if has_strong and is_weak(x) else strong_dtype(x) for x in inputs]
    blanks: Any = [None] * ufunc.nin
    asked: Any = {} if dtype is None else {"signature": (*blanks, *[dtype] * ufunc.nout)}
    try:
        found = ufunc.resolve_dtypes((*given, *[None] * ufunc.nout), **asked)
    except TypeError:
        raise unsupported(f"np.{ufunc.__name__}", *inputs) from None
    return list(found)


def _compares_integers(ufunc: np.ufunc, inputs: Sequence[Value]) -> bool:
    """NumPy then compares their values, whatever their ranges."""
    return ufunc.__name__ in arithmetic.COMPARISONS and all(
        isinstance(each, ArrayValue | Number) and strong_dtype(each).kind in "iu" for each in inputs
    )


def apply(
    path: Path,
    ufunc: np.ufunc,
    *inputs: Value,
    target: Array | None = None,
    dtype: DType | None = None,
    ignoring: int = 0,
    reports_wraps: bool = False,
) -> Any:
    """An array or a scalar, or a tuple of them. With a writable `target`, that."""
    values = [operand_of(path, each) for each in inputs]
    errors, name = float_errors.watched(path) & ~ignoring, ufunc.__name__
    if dtype is None and _compares_integers(ufunc, values):
        compute, dtypes = arithmetic.exact(name, _BOOL, errors), [_BOOL] * 3
        operands: list[Any] = values
    else:
        dtypes = [*map(require_held, resolved(ufunc, values, dtype))]
        is_numpys = vars(np).get(name) is ufunc
        compute = arithmetic.exact(name, dtypes[0], errors, reports_wraps) if is_numpys else None
        if ufunc is np.power:
            compute = powers.exact(values[1], dtypes[0], errors)
        operands = [coerced(path, *pair) for pair in zip(values, dtypes, strict=False)]
    if compute:
        results = [elementwise(path, compute, dtypes[-1], *operands)]
    else:
        results = _by_numpys_loop(path, ufunc, values, operands, dtypes, target)
    if target and results[0] is not target:
        deliver(path, results[0], target)
    return target or (results[0] if len(results) == 1 else Tuple(tuple(results)))


def deliver(path: Path, result: Operand, target: Array) -> None:
    """Into an `out` that is writable."""
    if not np.can_cast(dtype := strong_dtype(result), target.dtype, "same_kind"):
        raise UnsupportedError(f"stores {dtype.name} results in an array of {target.dtype.name}")
    memory.assign(path, target, as_dtype(path, result, target.dtype))


def _by_numpys_loop(
    path: Path,
    ufunc: np.ufunc,
    given: list[Value],
    operands: list[Operand],
    dtypes: list[DType],
    target: Array | None,
) -> list[Operand]:
    loop = numpy_loops.find(ufunc, *dtypes[: ufunc.nin])
    if list(loop.dtypes) != dtypes:
        raise unsupported(f"np.{ufunc.__name__}", *given)
    arrays = [each for each in (*given, target) if isinstance(each, ArrayValue)]
    are_plain_vectors = all(each.ndim == 1 and not is_one(each.extents[0]) for each in arrays)
    has_a_cast = any(x is not y and isinstance(x, ArrayValue) for x, y in zip(given, operands))  # noqa: B905
    if target and target.dtype != dtypes[-1]:
        target, has_a_cast = None, True
    traits = loop_calls.MAY_RUN_BACKWARDS if are_plain_vectors and not has_a_cast else 0
    if ufunc is np.power and dtypes[0].kind == "i":
        operands = [operands[0], powers.natural(path, operands[1])]
    elif ufunc is np.power and dtypes[0].kind == "f" and isinstance(operands[1], ArrayValue):
        traits |= loop_calls.NEEDS_MOVING_EXPONENT
    return loop_calls.call(path, loop, operands, traits, target)


def _modulus(path: Path, z: Complex) -> Number:
    """NumPy's loop does not always round as `abs` does."""
    loop = numpy_loops.find(np.absolute, np.dtype(complex))
    given, result = (memory.on_the_stack(path, (size,), np.dtype(float)) for size in (2, 1))
    for index, part in enumerate((z.real, z.imag)):
        given.store(path, (constant(index),), part)
    numpy_loops.call(path, loop, [given.address(path), result.address(path)], [1], [0, 0])
    return result.scalar(path, (constant(0),))


def _masked(
    path: Path, ufunc: np.ufunc, inputs: Sequence[Value], target: Array, where: Value
) -> None:
    """Elements that the mask leaves out are computed from ones, so that they raise nothing."""
    mask, values = operand_of(path, where), [operand_of(path, each) for each in inputs]
    dtypes = [*map(require_held, resolved(ufunc, values))]
    is_cast = any(
        not is_weak(x) and not np.can_cast(strong_dtype(x), dtype)
        for x, dtype in zip(values, dtypes, strict=False)
    )
    compute = arithmetic.exact(ufunc.__name__, dtypes[0], float_errors.watched(path))
    if not compute or is_cast or dtypes[-1] != target.dtype or strong_dtype(mask) != _BOOL:
        raise UnsupportedError(f"calls `np.{ufunc.__name__}` with `where`")

    def element(b: Builder, is_chosen: Node, old: Node, *nodes: Node) -> Node:
        ones = (constant(node.kind.python_type(1), node.kind) for node in nodes)
        new = compute(b, *(b.select(is_chosen, *pair) for pair in zip(nodes, ones, strict=True)))
        return b.select(is_chosen, new, old)

    operands: Any = [mask, target, *(coerced(path, *pair) for pair in zip(values, dtypes))]  # noqa: B905
    memory.assign(path, target, elementwise(path, element, target.dtype, *operands))


def call(
    ufunc: np.ufunc,
    path: Path,
    /,
    *args: Value,
    out: Value | None = None,
    dtype: Value = NONE,
    where: Value | None = None,
) -> Value:
    inputs, outputs = args[: ufunc.nin], [*args[ufunc.nin :], *([out] if out else [])]
    outputs = [] if outputs == [NONE] else outputs
    if len(inputs) < ufunc.nin or len(outputs) > (ufunc.nout == 1) or ufunc.signature:
        raise UnsupportedError(f"calls `{ufunc.__name__}` with these arguments")
    if (
        ufunc is np.absolute
        and isinstance(args[0], Complex)
        and not (outputs or where)
        and dtype == NONE
    ):
        return _modulus(path, args[0])
    inputs = tuple(operand_of(path, each) for each in inputs)
    target = memory.writable(path, array_of(path, outputs[0])) if outputs else None
    if where is None:
        result: Value = apply(path, ufunc, *inputs, target=target, dtype=dtype_of(path, dtype))
        return outputs[0] if outputs else result
    if target is None or dtype != NONE:
        raise UnsupportedError(f"calls `{ufunc.__name__}` with `where`")
    _masked(path, ufunc, inputs, target, where)
    return outputs[0]


@primitive
def _takes_two(path: Path, ufunc: Known, /) -> Value:
    return number(ufunc.target.nin == 2 and not ufunc.target.signature)


@replaces(np.ufunc.outer)
def _outer(ufunc: Any, a: Any, b: Any, /) -> Any:
    left, right = np.asarray(a), np.asarray(b)
    if right.ndim != 1 or not _takes_two(ufunc):
        raise TypeError
    return ufunc(left[..., None], right)


for _name, _ufunc in list(vars(np).items()):
    if type(_ufunc) is np.ufunc and not _ufunc.signature:
        numpy_rule(_name)(fuses(functools.partial(call, _ufunc)))
