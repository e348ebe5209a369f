"""The forms that a kernel can take, and which of them suit a program."""

import copy
from collections.abc import Callable
from time import perf_counter
from typing import Any

from pymr._base.interrupts import uninterrupted
from pymr._compiler.ir.context import Signature
from pymr._compiler.ir.nodes import NEEDS_ONE_ITEM, Block, Branch, Jump, Node
from pymr._compiler.symbolic.program import Program

# A larger program would take too long to compile several times over.
_MOST_NODES = 600

Spans = dict[int, tuple[int, int]]


class Form:
    """`spans` has the range of each integer input, for a form to assume and check."""

    def __init__(
        self,
        name: str,
        program: Program,
        signature: Signature,
        spans: Spans,
        is_draft: bool = False,
    ) -> None:
        """A draft is not optimised. It compiles ten times as fast, and runs about half as fast."""
        with uninterrupted():
            from pymr._compiler.backend import jit

        started = perf_counter()
        builder = _builder(name)(program, signature, *([] if name == "scalar" else [spans]))
        self.name = name
        self.lanes: int = getattr(builder, "lanes", 1)
        source = jit.source_of(builder.module())
        self._draft = source if is_draft else None
        self._code = jit.MachineCode(source, is_draft)
        self.entry = self._code.entry
        self.seconds_to_compile = perf_counter() - started

    @property
    def is_draft(self) -> bool:
        return self._draft is not None

    def optimized(self) -> "Form":
        from pymr._compiler.backend.jit import MachineCode

        assert self._draft
        started, form = perf_counter(), copy.copy(self)
        form._draft, form._code = None, MachineCode(self._draft)
        form.entry = form._code.entry
        form.seconds_to_compile += perf_counter() - started
        return form


def _builder(name: str) -> Callable[..., Any]:
    if name == "scalar":
        from pymr._compiler.backend.scalar import Scalar

        return Scalar
    from pymr._compiler.backend import finite, lanes, skipping

    builders = {"lockstep": lanes.Lockstep, "refill": lanes.Refill, "skipping": skipping.Skipping}
    return finite.Finite if name == "finite" else builders[name]


def vector_forms(program: Program) -> list[str]:
    """The names of those that could beat the scalar form, the likeliest first."""
    from pymr._compiler.backend.loops import Structure
    from pymr._compiler.backend.skipping import search_steps

    has_state = program.log_constants or program.borrows_generators or program.keeps_a_journal
    if has_state or program.calls_c:
        return []
    # Only the checks inside a fused loop are left as "is_silent".
    last = ["finite"] if "is_silent" in program.operations else []
    if sum(len(block.nodes) for block in program.blocks) > _MOST_NODES:
        return last
    structure = Structure(program.blocks)
    if not structure.is_reducible:
        return last
    names = ["skipping"] if any(search_steps(structure, loop) for loop in structure.loops) else []
    if program.operations.isdisjoint(NEEDS_ONE_ITEM):
        per_item = _depends_on_the_item(program.blocks)
        outermost = [loop for loop in structure.loops if loop.parent is structure.whole]
        diverges = any(
            block.exit.args[0] in per_item and not loop.blocks.issuperset(block.successors)
            for loop in outermost
            for block in loop.blocks
            if isinstance(block.exit, Branch)
        )
        names += ["refill", "lockstep"] if diverges else ["lockstep"]
    return names + last


def _depends_on_the_item(blocks: list[Block]) -> set[Node]:
    """Through data alone, which is enough for a guess."""
    found: set[Node] = set()
    for _ in range(3):
        for block in blocks:
            flows = [(node, node.args) for node in block.nodes]
            if isinstance(block.exit, Jump):
                pairs = zip(block.exit.target.params, block.exit.args, strict=True)
                flows += [(param, (arg,)) for param, arg in pairs]
            for node, sources in flows:
                if any(source in found or source.op == "input" for source in sources):
                    found.add(node)
    return found
