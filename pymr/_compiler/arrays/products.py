"""`@`, `dot` and their like. They run NumPy's own loop, and so its BLAS, unless they are tiny."""

import functools
from collections.abc import Callable

import numpy as np

from pymr._compiler.arrays import blas, float_errors, memory, numpy_loops
from pymr._compiler.arrays.casts import as_dtype
from pymr._compiler.arrays.converting import from_any
from pymr._compiler.arrays.formulas import same_extent
from pymr._compiler.arrays.looping import Extents, Indices, branch, spend, times
from pymr._compiler.arrays.naming import numpy_rule
from pymr._compiler.arrays.values import (
    Array,
    ArrayValue,
    DType,
    Small,
    is_tiny,
    new_array,
    tabulate,
)
from pymr._compiler.arrays.views import is_contiguous, permuted, reshaped
from pymr._compiler.ir.nodes import Builder, Node, RuntimeFunction, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import Number, UnsupportedError, Value
from pymr._compiler.types.operators import is_finite
from pymr._native.numpy_loops import Loop

_MATMUL = RuntimeFunction("pymr_matmul")
_ZERO, _ONE = constant(0), constant(1)
# Of multiplications in registers.
_MOST_UNROLLED = 64

# Fills the last of its arrays from the others.
Run = Callable[[Path, Array, Array, Array], None]


def matmul_loop(dtype: DType) -> Loop:
    if dtype.kind == "f" and not blas.ignores_alignment(dtype):
        raise UnsupportedError("multiplies arrays with a BLAS whose results depend on addresses")
    return numpy_loops.find(np.matmul, dtype, dtype)


def made_by(
    path: Path, extents: Extents, dtype: DType, write: Callable[[Array], object]
) -> ArrayValue | Number:
    """A new array in C order that C code fills, or a scalar if there are no extents."""
    if not is_tiny(extents):
        write(made := new_array(path, extents, dtype))
        return made
    write(room := memory.on_the_stack(path, extents or (1,), dtype))  # type: ignore[arg-type]
    return tabulate(path, extents, dtype, room.element) if extents else room.scalar(path, (_ZERO,))


def spare(path: Path, *arrays: Array) -> None:
    """After C has used their memory: the collector must not have freed it before."""
    for array in arrays:
        array.address(path)


def _all(b: Builder, *conditions: Node) -> Node:
    open_ones = [each for each in conditions if each is not constant(True)]
    return functools.reduce(functools.partial(b.emit, "and"), open_ones or [constant(True)])


def _core_steps(b: Builder, array: Array) -> list[Node]:
    """NumPy gives a stride of 0 to an axis of one element."""
    pairs = zip(array.sizes, array.strides, strict=True)
    return [b.select(b.emit("==", size, 1), 0, stride) for size, stride in pairs]


def _run_matmul(path: Path, a: Array, b: Array, out: Array) -> None:
    rows, terms, columns = (_ONE, *a.sizes)[-2], b.sizes[0], (*b.sizes, _ONE)[1]
    work = times(path, times(path, rows, terms), columns)
    if a.dtype.kind == "f":
        is_by_a_matrix = path.emit("and", path.emit(">", rows, 1), path.emit(">", columns, 1))
        most = path.select(is_by_a_matrix, blas.MOST_BY_A_MATRIX, blas.MOST_BY_A_VECTOR)
        most = path.select(path.emit("==", work, terms), blas.MOST_IN_A_DOT, most)
        path.guard(path.emit("<=", work, most))
    spend(path, work)
    of_a, of_b, of_out = (_core_steps(path, each) for each in (a, b, out))
    steps = [*[_ZERO, *of_a][-2:], *[*of_b, _ZERO][:2]]
    steps += [of_out[0] if a.ndim == 2 else _ZERO, of_out[-1] if b.ndim == 2 else _ZERO]
    shape = numpy_loops.on_the_stack(path, (1, rows, terms, columns, 0, 0, 0, *steps))
    float_size = a.dtype.itemsize * (a.dtype.kind == "f")
    starts, watched = (a.start, b.start, out.start), float_errors.watched(path)
    path.run(_MATMUL, matmul_loop(a.dtype).address, *starts, shape, float_size, watched)
    spare(path, a, b, out)


def _suits_dot(path: Path, array: Array) -> Node:
    """Whether `np.dot` gives it to BLAS as it is."""
    if array.ndim == 1:
        return constant(True) if array.is_packed else path.emit(">", array.strides[0], 0)
    if (is_in_c_order := is_contiguous(path, array)) is constant(True):
        return is_in_c_order
    transposed = permuted(path, array, (1, 0))
    assert isinstance(transposed, Array)
    is_whole = path.emit("or", is_in_c_order, is_contiguous(path, transposed))
    is_thin = path.emit("or", *(path.emit("==", size, 1) for size in array.sizes))
    is_forward = (
        path.emit(">=", stride, path.select(path.emit("==", size, 1), 0, 1))
        for size, stride in zip(array.sizes, array.strides, strict=True)
    )
    return path.emit("or", is_whole, _all(path, is_thin, *is_forward))


def _run_dot(path: Path, a: Array, b: Array, out: Array) -> None:
    """With a copy of any other array, `np.dot` makes the same call of BLAS that `@` does."""
    if a.dtype.kind != "f":
        _run_matmul(path, a, b, out)
        return
    suit = [_suits_dot(path, each) for each in (a, b)]

    def by_way_of_copies() -> None:
        copies, chosen = [], []
        for array, suits in zip((a, b), suit, strict=True):
            copies.append(copy := array if suits is constant(True) else memory.copied(path, array))
            words = zip((array.start, *array.strides), (copy.start, *copy.strides), strict=True)
            start, *strides = (path.select(suits, *pair) for pair in words)
            chosen.append(array.view(start, array.extents, tuple(strides)))
        _run_matmul(path, chosen[0], chosen[1], out)
        spare(path, *copies)

    branch(path, _all(path, *suit), lambda: _run_matmul(path, a, b, out), by_way_of_copies)
    # It has other ways with a single term, which differ for zeros, infinities and NaNs.
    is_usual = path.emit("!=", b.sizes[0], 1)
    if a.ndim == b.ndim == 1:
        is_usual = path.emit("or", is_usual, path.emit("!=", out.element(path, (_ZERO,)), 0.0))
    path.guard(is_usual)


def _is_in_c_order(path: Path, array: ArrayValue) -> bool:
    if not isinstance(array, Array):
        return isinstance(array, Small)
    fixed = path.translation.recorder.fixed_number
    strides = tuple(constant(fixed(n)) if n.op == "variable" else n for n in array.strides)
    return is_contiguous(path, array.view(array.start, array.extents, strides)) is constant(True)


def _in_registers(path: Path, a: ArrayValue, b: ArrayValue) -> Callable[..., Node] | None:
    """How to compute an element of the product, if that is known."""
    shape = (1, *a.extents)[-2], b.extents[0], (*b.extents, 1)[1]
    sizes = [extent for extent in shape if type(extent) is int and extent]
    if len(sizes) < 3 or sizes[1] < 2 or np.prod(sizes) > _MOST_UNROLLED or a.dtype != np.float64:
        return None
    if not is_tiny(shape[::2]) or not (_is_in_c_order(path, a) and _is_in_c_order(path, b)):
        return None
    if float_errors.watched(path) & float_errors.UNDER:
        return None
    if (orders := blas.orders_of_summing(*sizes)) is None:
        return None

    def element(builder: Builder, at: Indices) -> Node:
        row, column = at[: a.ndim - 1], at[a.ndim - 1 :]

        def factors(term: int) -> tuple[Node, Node]:
            index = constant(term)
            return a.element(builder, (*row, index)), b.element(builder, (index, *column))

        total = blas.evaluate(
            orders[(*row, _ZERO)[0].detail * sizes[2] + (*column, _ZERO)[0].detail],
            lambda term: builder.emit("mul", *factors(term)),
            functools.partial(builder.emit, "add"),
            lambda term, rest: builder.emit("fma", *factors(term), rest),
        )
        builder.guard(is_finite(builder, total))
        return total if a is b and a.ndim == 1 else builder.emit("add", total, 0.0)

    return element


def _product(path: Path, a: ArrayValue, b: ArrayValue, run: Run) -> ArrayValue | Number:
    """They have one dtype."""
    if max(a.ndim, b.ndim) > 2:
        raise UnsupportedError("multiplies stacks of matrices")
    terms = same_extent(path, a.extents[-1], b.extents[0])
    extents = (*a.extents[:-1], *b.extents[1:])
    if type(terms) is int and (element := _in_registers(path, a, b)):
        if extents:
            return tabulate(path, extents, a.dtype, element)
        return Number(element(path, ()), a.dtype.type)
    left = memory.in_memory(path, a)
    right = left if b is a else memory.in_memory(path, b)
    return made_by(path, extents, a.dtype, lambda out: run(path, left, right, out))


def in_common(path: Path, *values: Value) -> list[ArrayValue]:
    """As arrays of one dtype."""
    arrays = [from_any(path, value) for value in values]
    dtype = np.result_type(*(array.dtype for array in arrays))
    return [as_dtype(path, array, dtype) for array in arrays]


def dot(path: Path, a: ArrayValue, b: ArrayValue) -> ArrayValue | Number:
    return _product(path, a, b, _run_dot)


@numpy_rule("dot", "ndarray.dot")
def _dot(path: Path, a: Value, b: Value) -> Value:
    return dot(path, *in_common(path, a, b))


@numpy_rule("inner")
def _inner(path: Path, a: Value, b: Value, /) -> Value:
    left, right = in_common(path, a, b)
    return dot(path, left, permuted(path, right, range(right.ndim)[::-1]))


@numpy_rule("matmul", "ndarray.__matmul__")
def _matmul(path: Path, a: Value, b: Value, /) -> Value:
    arrays = [from_any(path, each) for each in (a, b)]
    dtype = np.result_type(*(array.dtype for array in arrays))
    for at, array in enumerate(arrays):
        if array.dtype != dtype:
            cast = as_dtype(path, array, dtype)
            arrays[at] = tabulate(path, cast.extents, dtype, cast.element)
    return _product(path, arrays[0], arrays[1], _run_matmul)


@numpy_rule("ndarray.__rmatmul__")
def _reflected_matmul(path: Path, b: Value, a: Value, /) -> Value:
    return _matmul(path, a, b)


@numpy_rule("vdot")
def _vdot(path: Path, a: Value, b: Value, /) -> Value:
    vectors = []
    for array in in_common(path, a, b):
        ready = array if isinstance(array, Small) else memory.held(path, array)
        vectors.append(ready if ready.ndim == 1 else reshaped(path, ready, (ready.count(path),)))
    return _product(path, vectors[0], vectors[1], _run_matmul)
