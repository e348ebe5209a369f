"""A ufunc as the step of a reduction or a scan, and the loop that takes such steps."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from pymr._compiler.arrays import float_errors
from pymr._compiler.arrays.arithmetic import elements
from pymr._compiler.arrays.looping import Extents, Indices, branch, for_each
from pymr._compiler.arrays.values import Array, DType, is_tiny
from pymr._compiler.ir.nodes import Builder, Node, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import kind_for
from pymr._compiler.types.operators import is_finite

Step = Callable[[Builder, Node, Node], Node]

_IDENTITIES = {"add": 0, "multiply": 1, "logical_or": False, "logical_and": True}


class Arithmetic(NamedTuple):
    """Ufuncs on elements of one dtype. `errors` are the floating-point ones that are watched."""

    dtype: DType
    errors: int

    @classmethod
    def at(cls, path: Path, dtype: DType) -> "Arithmetic":
        return cls(dtype, float_errors.watched(path))

    def apply(self, ufunc: str, b: Builder, *nodes: Node) -> Node:
        return elements(b, self.dtype, self.errors).apply(ufunc, *nodes)


class Fold(NamedTuple):
    """`step(builder, so_far, element)` takes two nodes of `dtype`.

    Without an identity it starts from the first element, and then takes that one again.
    """

    dtype: DType
    step: Step
    identity: Node | None = None
    # The whole fold of a group in memory, which is quicker to compile and uses narrower lanes.
    in_c: Callable[[Builder, Array], Node] | None = None
    # The step without its checks, where a finite result shows that they would all have passed.
    unchecked: Step | None = None

    def run(
        self,
        b: Builder,
        extents: Extents,
        element: Callable[[Builder, Indices], Node],
        start: Node,
        keep: Callable[[Builder, Indices, Node], object] = lambda b, at, so_far: None,
    ) -> Node:
        """`keep` is given the result of each step."""

        def loop(b: Builder, step: Step) -> Node:
            def take(b: Builder, at: Indices, so_far: Node) -> tuple[Node]:
                keep(b, at, so_far := step(b, so_far, element(b, at)))
                return (so_far,)

            return for_each(b, extents, take, (start,))[0]

        def check() -> None:
            loop(plain, self.step)

        if self.unchecked is None or is_tiny(extents):
            return loop(b, self.step)
        result = loop(b, self.unchecked)
        # Its guards cannot be gathered with those outside the branch.
        plain = Builder(b.block)
        branch(plain, plain.negate(is_finite(plain, result)), check)
        b.block = plain.block
        return result


def by_ufunc(path: Path, name: str, dtype: DType) -> Fold:
    """For one whose answer for two elements does not depend on how it is called."""
    own, identity = Arithmetic.at(path, dtype), _IDENTITIES.get(name)
    start = None if identity is None else constant(dtype.type(identity).item(), kind_for(dtype))
    unchecked = functools.partial(Arithmetic(dtype, 0).apply, name)
    is_checked = dtype.kind == "f" and own.errors
    step = functools.partial(own.apply, name)
    return Fold(dtype, step, start, unchecked=unchecked if is_checked else None)
