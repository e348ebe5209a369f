"""How the function's result becomes the kernel's."""

from pymr._compiler.arrays.results import as_storage, as_words
from pymr._compiler.frontend.unions import Union
from pymr._compiler.ir.nodes import Return, RuntimeFunction
from pymr._compiler.symbolic import layouts
from pymr._compiler.symbolic.effects import as_returned, keep_apart, pass_out
from pymr._compiler.symbolic.heap import unreturnable
from pymr._compiler.symbolic.memory_maps import check_array_classes
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.program import Program, Stop
from pymr._compiler.symbolic.values import (
    UnsupportedError,
    Value,
    number,
)

MOST_LAYOUTS = 60
_ORIGINS = {"defaultdict": "whose factory it has made"}

_KEEP = RuntimeFunction("pymr_keep")


def _why_it_stays(result: Value, is_deep: bool) -> str:
    culprit = unreturnable(result, is_deep)
    if culprit is None:
        return ""
    name = "value of several types" if isinstance(culprit, Union) else culprit.describe()
    reason = f"returns a {name} {_ORIGINS.get(name, 'that it has made')}"
    return reason if culprit is result else f"{reason}, inside a {result.describe()}"


def _is_only_true(path: Path, result: Value) -> bool:
    """Whether it cannot be returned, but is sure to be true, as a regular expression's match is."""
    if isinstance(result, Union) or result.shape().code != "HIDDEN":
        return False
    return not any(path.method(result.python_type, name) for name in ("__bool__", "__len__"))


def finish(path: Path, result: Value, program: Program, tests_truth: bool = False) -> None:
    heap, result = path.translation.heap, as_returned(path, as_words(path, result))
    if _is_only_true(path, result):
        program.depends_on_its_use = True
        result = number(True) if tests_truth else result
    shape, nodes = result.shape(), result.nodes()
    layout = layouts.flat_layout(shape, heap.descriptions)
    check_array_classes(path, shape)
    if layout is None:
        result = as_storage(path, result)
        if reason := _why_it_stays(result, is_deep=False):
            raise UnsupportedError(reason)
        keep_apart(path, result.shape())
        layout, nodes = layouts.KEPT, [pass_out(path, _KEEP, result)]
        stop = path.stop_here("")

        def late_stop() -> Stop | None:
            reason = _why_it_stays(result, is_deep=True)
            return stop._replace(reason=reason) if reason else None

        heap.late_stops.append(late_stop)
    if layout not in program.layouts:
        if len(program.layouts) == MOST_LAYOUTS:
            raise UnsupportedError(f"returns over {MOST_LAYOUTS} different kinds of result")
        program.layouts.append(layout)
    path.block.exit = Return(program.layouts.index(layout), tuple(nodes))
    path.has_ended = True


def drop_unused_layouts(program: Program) -> None:
    """A path that came to a result may since have been found impossible."""
    ends = {block: block.exit for block in program.blocks if isinstance(block.exit, Return)}
    used = sorted({end.layout for end in ends.values()})
    program.layouts = [program.layouts[index] for index in used]
    for block, end in ends.items():
        block.exit = Return(used.index(end.layout), end.args)
