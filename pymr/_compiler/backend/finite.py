"""The scalar form for NumPy floats that are all finite, which spares it the precise checks.

An item that meets an infinity or a NaN, or fails any other guard, is left to the scalar form.
"""

import math
from collections.abc import Callable
from typing import Any

from pymr._compiler.backend.machine_types import BIT
from pymr._compiler.backend.ranges import Span
from pymr._compiler.backend.scalar import Scalar
from pymr._compiler.ir import context
from pymr._compiler.ir.context import Signature
from pymr._compiler.ir.float_checks import ends_of_chains
from pymr._compiler.ir.nodes import Node
from pymr._compiler.symbolic.program import Program


class Finite(Scalar):
    def __init__(self, program: Program, signature: Signature, spans: dict[int, Span]) -> None:
        super().__init__(program, signature)
        self._implied: set[Node] = set()
        for block in program.blocks:
            checks = [node for node in block.nodes if node.op == "is_silent"]
            ends = set(ends_of_chains([check.args[0] for check in checks]))
            self._implied.update(check for check in checks if check.args[0] not in ends)

    def guard_either(self, quick: Any, precise: Callable[[], Any]) -> None:
        self.guard(quick)

    def _is_silent(self, node: Node, *values: Any) -> Any:
        if node in self._implied:
            return BIT(1)
        return self.b.fcmp_ordered("<", self.intrinsic("fabs", values[0]), self.double(math.inf))

    def _finish_item(self, tag: int) -> None:
        if tag == context.BAILED:
            self.b.branch(self._next_item)
        else:
            super()._finish_item(tag)
