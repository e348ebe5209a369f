"""Tells the collector which objects a function still needs, wherever it may run."""

from pymr._compiler.ir.nodes import Block, Node, Routine


def add_roots(main: list[Block], routines: list[Routine]) -> None:
    """Appends the live objects to the arguments of each node at which it may.

    An address inside an object keeps nothing alive, so no rule holds one across these.
    """
    changed = True
    while changed:
        waiting = [routine for routine in routines if not routine.collects]
        for routine in waiting:
            routine.collects = _has_collection(routine.blocks)
        changed = any(routine.collects for routine in waiting)
    for blocks in (main, *(routine.blocks for routine in routines)):
        if _has_collection(blocks):
            _add_to(blocks)


def _collects(node: Node) -> bool:
    return node.op in ("new", "make", "collect") or (node.op == "call" and node.detail.collects)


def _has_collection(blocks: list[Block]) -> bool:
    return any(_collects(node) for block in blocks for node in block.nodes)


def _objects(nodes: tuple[Node, ...]) -> dict[Node, None]:
    """In a dict, whose order is the same in every run."""
    return {node: None for node in nodes if node.holder and node.holder.has("made")}


def _add_to(blocks: list[Block]) -> None:
    live_in: dict[Block, dict[Node, None]] = {block: {} for block in blocks}
    roots: dict[Node, tuple[Node, ...]] = {}
    # What each block does to the live objects is worked out once, last node first.
    events = {
        block: [
            (node, used)
            for node in reversed(block.nodes)
            if (used := _objects(node.args)) or node.holder or _collects(node)
        ]
        for block in blocks
    }
    changed = True
    while changed:
        changed = False
        for block in reversed(blocks):
            live = _objects(block.exit.args)
            for successor in block.successors:
                live |= live_in[successor]
            for node, used in events[block]:
                live.pop(node, None)
                if _collects(node):
                    roots[node] = tuple(live | used if node.op == "make" else live)
                live |= used
            for param in block.params:
                live.pop(param, None)
            changed |= len(live) > len(live_in[block])
            live_in[block] = live
    for node, objects in roots.items():
        node.args += objects
