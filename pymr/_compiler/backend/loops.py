"""The dominators and loops of a program's blocks."""

from collections import defaultdict

from pymr._compiler.ir.nodes import Block, Kind, Node


def counter_step(param: Node, following: Node) -> int | None:
    """How far `following` is from `param`, if that is a small constant."""
    op, args = following.op, following.args
    is_count = op.endswith(("add", "sub")) and following.kind is Kind.INT and args[0] is param
    if not is_count or not args[1].is_constant or not 0 < abs(args[1].detail) <= 2**32:
        return None
    return int(args[1].detail) * (1 if op.endswith("add") else -1)


class Loop:
    """`body` has its blocks and its inner loops in an order that no forward edge goes against.

    The program as a whole is the outermost one, and has no header.
    """

    def __init__(self, header: Block | None, blocks: set[Block]) -> None:
        self.header = header
        self.blocks = blocks
        self.parent: Loop | None = None
        self.body: list[Block | Loop] = []


class Structure:
    def __init__(self, blocks: list[Block]) -> None:
        self.blocks = blocks
        self._order = {block: index for index, block in enumerate(blocks)}
        self.predecessors: dict[Block, list[Block]] = defaultdict(list)
        for block in blocks:
            for successor in block.successors:
                self.predecessors[successor].append(block)
        self.home: dict[Node, Block] = {n: b for b in blocks for n in (*b.params, *b.nodes)}
        self.dominator = self._dominators()
        # False where a loop can be entered at two places, as when types alternate.
        self.is_reducible = True
        self.whole = Loop(None, set(blocks))
        self.loop_of = dict.fromkeys(blocks, self.whole)
        self.loops: list[Loop] = []
        for block in blocks:
            self._place(block)

    def latches(self, header: Block) -> list[Block]:
        return [p for p in self.predecessors[header] if self._order[p] >= self._order[header]]

    def varies_in(self, node: Node, loop: Loop) -> bool:
        if self.home.get(node) not in loop.blocks:
            return False
        return node.op in ("param", "load") or any(self.varies_in(arg, loop) for arg in node.args)

    def _dominators(self) -> dict[Block, Block]:
        entry = self.blocks[0]
        dominator = {entry: entry}
        changed = True
        while changed:
            changed = False
            for block in self.blocks[1:]:
                common, *others = (p for p in self.predecessors[block] if p in dominator)
                for other in others:
                    while common is not other:
                        if self._order[common] > self._order[other]:
                            common = dominator[common]
                        else:
                            other = dominator[other]
                changed |= dominator.get(block) is not common
                dominator[block] = common
        return dominator

    def _place(self, block: Block) -> None:
        members, wanted = {block}, self.latches(block)
        if wanted:
            while wanted:
                if (member := wanted.pop()) not in members:
                    members.add(member)
                    wanted += self.predecessors[member]
            self.is_reducible &= self.blocks[0] not in members
            loop = Loop(block, members)
            loop.parent = self.loop_of[block]
            loop.parent.body.append(loop)
            self.loops.append(loop)
            self.loop_of.update(dict.fromkeys(members, loop))
        self.loop_of[block].body.append(block)
