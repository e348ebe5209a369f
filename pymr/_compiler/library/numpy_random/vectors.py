"""The distributions of vectors: `multinomial` and `dirichlet`."""

import functools
import operator
from typing import Any

import numpy as np

from pymr._compiler.ir.nodes import Kind, Node
from pymr._compiler.library.numpy_random import table, trials
from pymr._compiler.library.numpy_random.choices import vector_of
from pymr._compiler.library.numpy_random.samplers import Function, sampler
from pymr._compiler.library.numpy_random.sources import (
    filled,
    is_legacy,
    methods,
    shape_of,
    source_of,
)
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import rule
from pymr._compiler.symbolic.values import NONE, Value
from pymr._compiler.types.operators import as_index
from pymr._native import distributions, pool

_DTYPES = {"multinomial": np.dtype(np.int64), "dirichlet": np.dtype(float)}
# The arguments before the vector with which each is tried.
_EXAMPLES: dict[str, list[tuple[int, ...]]] = {"multinomial": [(0,), (500,)], "dirichlet": [()]}
_ROWS = 4


def _agrees(method: str, is_legacy: bool, part: Function, before: tuple[int, ...]) -> bool:
    def ours(state: Any) -> Any:
        out = np.zeros((_ROWS, len(trials.WEIGHTS)), _DTYPES[method])
        rest = pool.address(trials.WEIGHTS), len(trials.WEIGHTS), pool.address(out), _ROWS
        distributions.run(f"pymr_numpy_{method}", state, part.address, *before, *rest)
        return out

    theirs = operator.methodcaller(method, *before, trials.WEIGHTS, _ROWS)
    return trials.agree(is_legacy, ours, theirs)


@functools.cache
def _exported_binomial(is_legacy: bool) -> Function:
    return Function(trials.exported("random_binomial"), "BINOMIAL", is_legacy, Kind.INT)


@functools.cache
def _part(method: str, is_legacy: bool) -> int:
    """The address of the distribution that draws each element."""
    options = [sampler(table.GAMMA if method == "dirichlet" else table.BINOMIAL, is_legacy)]
    if method == "multinomial" and is_legacy:
        # It used to take Generator's binomial, which draws nothing for no trials.
        options.append(_exported_binomial(is_legacy))
    addresses = [
        part.address
        for part in options
        if isinstance(part, Function)
        and all(_agrees(method, is_legacy, part, each) for each in _EXAMPLES[method])
    ]
    trials.insist(len(addresses) == 1, method)
    return addresses[0]


def _draw(path: Path, rng: Value, method: str, given: Value, size: Value, *before: Node) -> Value:
    part, vector = _part(method, is_legacy(rng)), vector_of(path, given)
    source, width = source_of(path, rng), vector.sizes[0]
    path.guard(path.emit(">", width, 0))

    def write(out: Node, count: Node) -> None:
        rest = vector.address(path), width, out, path.emit("floor_div", count, width)
        source.run(path, f"pymr_numpy_{method}", part, *before, *rest)

    return filled(path, (*shape_of(path, size), *vector.extents), _DTYPES[method], write)


@rule(*methods("multinomial"))
def _multinomial(path: Path, rng: Value, /, n: Value, pvals: Value, size: Value = NONE) -> Value:
    count = as_index(path, n)
    path.guard(table.BINOMIAL.parameters[0].is_valid(path, count))
    return _draw(path, rng, "multinomial", pvals, size, count)


@rule(*methods("dirichlet"))
def _dirichlet(path: Path, rng: Value, /, alpha: Value, size: Value = NONE) -> Value:
    return _draw(path, rng, "dirichlet", alpha, size)
