"""Tidies a translation, so that the back ends see which values are constant and which unused."""

from collections import Counter, defaultdict
from typing import Any

from pymr._compiler.ir.float_checks import gather_float_checks
from pymr._compiler.ir.nodes import (
    EFFECTS,
    IN_LOOPS,
    Bail,
    Block,
    Branch,
    Builder,
    Jump,
    Node,
    constant,
    ordered_blocks,
)
from pymr._compiler.ir.numbering import drop_repeats
from pymr._compiler.ir.squares import bracket_squares
from pymr._compiler.ir.thresholds import estimate_thresholds

Arrivals = dict[Node, list[Node]]


def simplify(entry: Block, is_a_routine: bool = False) -> list[Block]:
    _expand_what_was_put_off(ordered_blocks(entry))
    _drop_what_only_bails_out(ordered_blocks(entry))
    _merge_straight_lines(ordered_blocks(entry))
    blocks = ordered_blocks(entry)
    _drop_unchanging_params(blocks)
    _drop_what_only_loops_need(blocks, is_a_routine)
    _drop_unused(blocks)
    drop_repeats(blocks)
    _merge_straight_lines(ordered_blocks(entry))
    blocks = ordered_blocks(entry)
    _drop_unused(blocks)
    if bracket_squares(blocks):
        drop_repeats(blocks)
        blocks = ordered_blocks(entry)
        _drop_unused(blocks)
    if estimate_thresholds(blocks) | gather_float_checks(blocks):
        _drop_unused(blocks)
    return blocks


def drop_needless_params(blocks: list[Block]) -> None:
    _drop_unchanging_params(blocks)
    _drop_unused(blocks)


def _expand_what_was_put_off(blocks: list[Block]) -> None:
    """Many of these turn out to be constants, which decide a branch or a guard."""
    results: dict[Node, Node] = {}
    for block in blocks:
        nodes, block.nodes = block.nodes, []
        builder = Builder(block)
        for node in nodes:
            node.args = tuple([results.get(arg, arg) for arg in node.args])
            if node.op == "later":
                result = node.detail(builder, *node.args)
                results[node] = constant(result if result is not None else 0)
            else:
                block.nodes.append(node)
        end = block.exit = _with_args(block.exit, results)
        if isinstance(end, Branch) and end.args[0].is_constant:
            block.exit = Jump(end.then if end.args[0].detail else end.otherwise, ())


def _drop_what_only_bails_out(blocks: list[Block]) -> None:
    """Such as making an exception that nothing catches. The interpreter will start again."""
    for block in reversed(blocks):
        ends = [each.exit for each in block.successors or (block,)]
        if all(isinstance(end, Bail) for end in ends):
            block.nodes, block.exit = [], Bail()


def _with_args(end: Any, replacements: dict[Node, Node]) -> Any:
    args = tuple([replacements.get(arg, arg) for arg in end.args])
    return end if args == end.args else end._replace(args=args)


def _merge_straight_lines(blocks: list[Block]) -> None:
    ways_in = Counter(successor for block in blocks for successor in block.successors)
    passed: dict[Node, Node] = {}
    for block in blocks:
        while isinstance(end := block.exit, Jump) and ways_in[end.target] == 1:
            for param, arg in zip(end.target.params, end.args, strict=True):
                passed[param] = passed.get(arg, arg)
            block.nodes += end.target.nodes
            block.exit, end.target.exit, end.target.nodes = end.target.exit, Bail(), []
    replace_args(blocks, passed)


def replace_args(blocks: list[Block], replacements: dict[Node, Node]) -> None:
    for block in blocks if replacements else ():
        for node in block.nodes:
            if not replacements.keys().isdisjoint(node.args):
                node.args = tuple([replacements.get(arg, arg) for arg in node.args])
        block.exit = _with_args(block.exit, replacements)


def arrivals(blocks: list[Block]) -> Arrivals:
    """For each block parameter, the values that jumps pass to it."""
    passed: Arrivals = defaultdict(list)
    for block in blocks:
        if isinstance(block.exit, Jump):
            for param, arg in zip(block.exit.target.params, block.exit.args, strict=True):
                passed[param].append(arg)
    return passed


def _drop_unchanging_params(blocks: list[Block]) -> None:
    """Assume that each parameter only ever holds one value, until a second one reaches it."""
    passed = arrivals(blocks)
    only: dict[Node, Node] = {}
    changed = True
    while changed:
        changed = False
        for param in (param for block in blocks for param in block.params):
            if only.get(param) is param:
                continue
            known = (arg for arg in passed[param] if arg.op != "param" or arg in only)
            sources = {only.get(arg, arg) for arg in known if arg is not param}
            source = sources.pop() if len(sources) == 1 else param
            changed |= only.get(param) is not source
            only[param] = source
    replace_args(blocks, {param: node for param, node in only.items() if node is not param})


def _drop_what_only_loops_need(blocks: list[Block], is_a_routine: bool) -> None:
    """Any loop lies between the two ends of some jumps back. One collection serves a block."""
    order = {block: index for index, block in enumerate(blocks)}
    earliest = -1 if is_a_routine else len(blocks)
    for block in reversed(blocks):
        earliest = min([earliest, *map(order.__getitem__, block.successors)])
        is_repeated = earliest <= order[block]
        first = next((node for node in block.nodes if node.op == "collect"), None)
        block.nodes = [
            node
            for node in block.nodes
            if node.detail is not IN_LOOPS
            or (is_repeated and (node.op != "collect" or node is first))
        ]


def _drop_unused(blocks: list[Block]) -> None:
    passed = arrivals(blocks)
    wanted = [node for block in blocks for node in block.nodes if node.op in EFFECTS]
    wanted += [a for block in blocks if not isinstance(block.exit, Jump) for a in block.exit.args]
    used = set()
    while wanted:
        node = wanted.pop()
        if node not in used:
            used.add(node)
            wanted += node.args
            wanted += passed.get(node, ())
    for block in blocks:
        block.nodes = [node for node in block.nodes if node in used]
        if isinstance(block.exit, Jump):
            target, args = block.exit
            kept = (arg for param, arg in zip(target.params, args, strict=True) if param in used)
            block.exit = Jump(target, tuple(kept))
    for block in blocks:
        block.params = [param for param in block.params if param in used]
