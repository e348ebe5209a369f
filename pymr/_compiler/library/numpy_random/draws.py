"""The methods that draw from a distribution: one number, or an array of them."""

import functools
import inspect

import numpy as np
from numpy.random.mtrand import RandomState

from pymr._compiler.arrays.converting import from_any
from pymr._compiler.arrays.formulas import Operand, broadcast
from pymr._compiler.arrays.looping import Extents, Indices, for_each
from pymr._compiler.arrays.memory import fitted
from pymr._compiler.arrays.naming import dtype_of
from pymr._compiler.arrays.values import ArrayValue, broadcast_element, fill, is_tiny, tabulate
from pymr._compiler.ir.nodes import Builder, Kind, Node
from pymr._compiler.library.numpy_random import table
from pymr._compiler.library.numpy_random.samplers import Derived, sampler
from pymr._compiler.library.numpy_random.sources import (
    is_legacy,
    methods,
    scratch,
    shape_of,
    source_of,
)
from pymr._compiler.library.numpy_random.table import Distribution, Parameter, Test
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import rule
from pymr._compiler.symbolic.values import NONE, Number, Tuple, UnsupportedError, Value, number
from pymr._compiler.types.operators import as_float, as_int

Given = list[tuple[Parameter, Operand]]


def _arguments(
    distribution: Distribution, rng: Value, args: tuple[Value, ...], keywords: dict[str, Value]
) -> dict[str, Value]:
    defaults = {
        each.name: inspect.Parameter.empty if each.default is None else number(each.default)
        for each in distribution.parameters
    } | {"size": NONE}
    if distribution in table.SINGLES and not is_legacy(rng):
        defaults["dtype"] = NONE
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [inspect.Parameter(name, kind, default=x) for name, x in defaults.items()]
    try:
        bound = inspect.Signature(parameters).bind(*args, **keywords)
    except TypeError:
        raise UnsupportedError(f"calls `{distribution.name}` with these arguments") from None
    bound.apply_defaults()
    return bound.arguments


def _operand(path: Path, parameter: Parameter, value: Value) -> Operand:
    if isinstance(value, Number):
        return value
    array = from_any(path, value)
    if parameter.kind is Kind.INT and not np.can_cast(array.dtype, np.int64):
        raise UnsupportedError(f"gives `{parameter.name}` an array of {array.dtype}")
    return array


def _nodes(b: Builder, given: Given, indices: Indices) -> list[Node]:
    return [
        (as_int if parameter.kind is Kind.INT else as_float)(
            b, Number(broadcast_element(b, operand, indices))
        )
        for parameter, operand in given
    ]


def _extents(path: Path, given: Given) -> Extents:
    return broadcast(path, *(each.extents for _, each in given if isinstance(each, ArrayValue)))


def _validate(path: Path, test: Test, given: Given) -> None:
    """Before any draw, which an invalid parameter could make endless."""
    for_each(path, _extents(path, given), lambda b, at: b.guard(test(b, *_nodes(b, given, at))))


def _draw(
    distribution: Distribution, path: Path, rng: Value, /, *args: Value, **keywords: Value
) -> Value:
    arguments = _arguments(distribution, rng, args, keywords)
    dtype = np.dtype(np.int64 if distribution.signature else float)
    if wanted := dtype_of(path, arguments.get("dtype", NONE)):
        if wanted.kind != "f":
            raise UnsupportedError(f"asks `{distribution.name}` for {wanted}")
        dtype = wanted
    found = sampler(distribution, is_legacy(rng), is_single=dtype == np.float32)
    given = [(each, _operand(path, each, arguments[each.name])) for each in distribution.parameters]
    for pair in given:
        _validate(path, pair[0].is_valid, [pair])
    if distribution.are_valid:
        _validate(path, distribution.are_valid, given)
    extents = shape_of(path, arguments["size"]) or _extents(path, given)
    given = [(parameter, fitted(path, operand, extents)) for parameter, operand in given]
    source = source_of(path, rng)

    def element(b: Builder, indices: Indices) -> Node:
        return found.draw(b, source, *_nodes(b, given, indices))

    if not extents:
        return Number(element(path, ()))
    bulk = found.base.bulk if isinstance(found, Derived) else found.bulk
    if bulk is None or is_tiny(extents):
        return tabulate(path, extents, dtype, element)
    made = scratch(path, extents, dtype, functools.partial(source.run, path, *bulk))
    if isinstance(found, Derived):
        fill(path, made, lambda b, at: found.derive(b, made.element(b, at), *_nodes(b, given, at)))
    return made


for _distribution in table.DISTRIBUTIONS:
    rule(*methods(_distribution.name))(functools.partial(_draw, _distribution))
rule(RandomState.random_sample)(functools.partial(_draw, table.FRACTION))


@rule(RandomState.rand)
def _rand(path: Path, rng: Value, /, *sizes: Value) -> Value:
    return _draw(table.FRACTION, path, rng, Tuple(sizes) if sizes else NONE)


@rule(RandomState.randn)
def _randn(path: Path, rng: Value, /, *sizes: Value) -> Value:
    return _draw(table.NORMAL, path, rng, Tuple(sizes) if sizes else NONE)
