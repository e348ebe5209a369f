"""The terms of a float sum, as one operation, so that eight of them can share a vector."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pymr._compiler.ir.nodes import NEEDS_ONE_ITEM, Block, Builder, Kind, Node, Return
from pymr._compiler.ir.simplify import simplify

# These have no vector form here, or one that gives up on operands which NumPy takes.
_SCALAR_ONLY = NEEDS_ONE_ITEM | {"later", "floor_div", "floor_mod", "numpy_loop", "guard_loop"}


class Terms:
    """The detail of "sum_terms", which takes the number of terms and then the `outside` nodes.

    `block` returns a term. Its `arguments` are the index, and a stand-in for each of those nodes.
    The sum is NumPy's in `dtype`, over runs of at most `longest` terms.
    """

    def __init__(
        self, term: Callable[[Builder, Node], Node], dtype: np.dtype[Any], longest: int
    ) -> None:
        self.dtype = dtype
        self.longest = longest
        self.block = block = Block()
        index = Node("argument", Kind.INT)
        result = term(Builder(block), index)
        inside, stand_ins = {index, *block.nodes}, dict[Node, Node]()

        def within(node: Node) -> Node:
            if node in inside or node.is_constant:
                return node
            return stand_ins.setdefault(node, Node("argument", node.kind))

        self.has_vector_form = not block.successors and all(
            node.op not in _SCALAR_ONLY and node.kind is not Kind.WIDE for node in block.nodes
        )
        if self.has_vector_form:
            for node in block.nodes:
                node.args = tuple(map(within, node.args))
            block.exit = Return(0, (within(result),))
            simplify(block)
            self.has_vector_form = isinstance(block.exit, Return)
        self.outside = list(stand_ins)
        self.arguments = [index, *stand_ins.values()]
