"""Turns an item's few stores into words of its result, for the caller to make in item order.

That needs no journal, and leaves a program that can take a vector form. It suits one that reads
nothing that it may have stored, and stores in no loop.
"""

from typing import Any

import numpy as np

from pymr._compiler.ir.nodes import (
    BORROWED,
    Block,
    Builder,
    Jump,
    Kind,
    Node,
    Return,
    Routine,
    constant,
    ordered_blocks,
)
from pymr._compiler.ir.simplify import drop_needless_params

_MOST_STORES = 16
_NOTHING = {Kind.BOOL: False, Kind.FLOAT: 0.0}


def delay_stores(blocks: list[Block], routines: list[Routine]) -> list[np.dtype[Any]]:
    """The dtype of each, or none if they must stay.

    Every result then ends with two words for each: its address, or 0 if it was not made, and its
    value.
    """
    stores = [node for block in blocks for node in block.nodes if _is_store(node)]
    if not 0 < len(stores) <= _MOST_STORES or not _can_wait(blocks, routines):
        return []
    kinds = [kind for store in stores for kind in (Kind.INT, store.args[2].kind)]
    on_entry = {blocks[0]: [constant(_NOTHING.get(kind, 0), kind) for kind in kinds]}
    width = max(len(block.exit.args) for block in blocks if isinstance(block.exit, Return))
    for block in blocks:
        nodes, block.nodes, words = block.nodes, [], list(on_entry[block])
        for node in nodes:
            if _is_store(node):
                at = 2 * stores.index(node)
                words[at : at + 2] = Builder(block).emit("add", *node.args[:2]), node.args[2]
            elif node.op != "mark":
                block.nodes.append(node)
        end = block.exit
        if isinstance(end, Jump):
            block.exit = Jump(end.target, (*end.args, *words))
            if end.target not in on_entry:
                on_entry[end.target] = [Node("param", kind) for kind in kinds]
                end.target.params += on_entry[end.target]
        elif isinstance(end, Return):
            padding = [constant(0)] * (width - len(end.args))
            block.exit = Return(end.layout, (*end.args, *padding, *words))
        else:
            on_entry.update(dict.fromkeys(block.successors, words))
    drop_needless_params(blocks)
    return [store.detail[0] for store in stores]


def _is_store(node: Node) -> bool:
    return node.op == "store" and node.detail[1] == BORROWED


def _can_wait(blocks: list[Block], routines: list[Routine]) -> bool:
    others = [block for routine in routines for block in routine.blocks]
    nodes = [node for block in blocks for node in block.nodes]
    return (
        not any(node.op == "claim" or (node.op == "mark" and not node.detail[0]) for node in nodes)
        and not any(node.op in ("claim", "mark") for block in others for node in block.nodes)
        and any(isinstance(block.exit, Return) for block in blocks)
        and not any(any(map(_is_store, block.nodes)) and _repeats(block) for block in blocks)
    )


def _repeats(block: Block) -> bool:
    return any(block in ordered_blocks(successor) for successor in block.successors)
