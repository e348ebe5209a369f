"""Tidies a translation, so that the back ends see which values are constant and which unused."""

from collections import defaultdict

from pymr._compiler.ir.nodes import EFFECTS, Block, Jump, Node, ordered_blocks

Arrivals = dict[Node, list[Node]]


def simplify(entry: Block) -> list[Block]:
    blocks = ordered_blocks(entry)
    _drop_unchanging_params(blocks)
    _drop_unused(blocks)
    return blocks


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
    for block in blocks:
        for node in block.nodes:
            node.args = tuple(only.get(arg, arg) for arg in node.args)
        args = tuple(only.get(arg, arg) for arg in block.exit.args)
        block.exit = block.exit._replace(args=args)  # type: ignore[arg-type]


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
