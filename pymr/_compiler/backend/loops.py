"""The dominators and loops of a program's blocks."""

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
    """`blocks` are in reverse postorder. A cycle with two ways in is not among the `loops`."""

    def __init__(self, blocks: list[Block]) -> None:
        self.blocks = blocks
        self._order = {block: index for index, block in enumerate(blocks)}
        self.predecessors: dict[Block, list[Block]] = {block: [] for block in blocks}
        self._latches: dict[Block, list[Block]] = {}
        for index, block in enumerate(blocks):
            for successor in block.successors:
                self.predecessors[successor].append(block)
                if self._order[successor] <= index:
                    self._latches.setdefault(successor, []).append(block)
        self.dominator = {blocks[0]: blocks[0]}
        self._refine_dominators()
        self._number_the_tree()
        # False where a loop can be entered at two places, as when types alternate.
        self.is_reducible = all(
            self.dominates(header, latch)
            for header in self._latches
            for latch in self._latches[header]
        )
        if not self.is_reducible:
            while self._refine_dominators():
                pass
            self._number_the_tree()
        self.whole = Loop(None, set(blocks))
        self.loop_of = dict.fromkeys(blocks, self.whole)
        self.loops: list[Loop] = []
        for block in blocks:
            if block in self._latches:
                self._find_loop(block)
            self.loop_of[block].body.append(block)
        self._varying: dict[Loop, set[Node]] = {}

    def latches(self, header: Block) -> list[Block]:
        return [*self._latches.get(header, ())]

    def goes_back(self, source: Block, target: Block) -> bool:
        return self._order[target] <= self._order[source]

    def dominates(self, block: Block, other: Block) -> bool:
        return self._subtree[other].start in self._subtree[block]

    def is_on_every_trip(self, block: Block, loop: Loop) -> bool:
        """Whether nothing goes round the loop without passing through this block of it."""
        assert loop.header
        return all(self.dominates(block, latch) for latch in self._latches[loop.header])

    def down_the_tree(self) -> list[Block]:
        """Each block, then those that it dominates. No forward edge goes against this order."""
        return sorted(self.blocks, key=lambda block: self._subtree[block].start)

    def varies_in(self, node: Node, loop: Loop) -> bool:
        """For a loop that stores nothing."""
        if loop not in self._varying:
            varying = self._varying[loop] = set()
            for block in sorted(loop.blocks, key=self._order.__getitem__):
                varying.update(block.params)
                for each in block.nodes:
                    if not varying.isdisjoint(each.args):
                        varying.add(each)
        return node in self._varying[loop]

    def _refine_dominators(self) -> bool:
        """One pass of Cooper, Harvey and Kennedy's method. True if it changed anything."""
        dominator, order, changed = self.dominator, self._order, False
        for block in self.blocks[1:]:
            # From the last, so that a join of many branches climbs the tree only once.
            common, *others = [p for p in reversed(self.predecessors[block]) if p in dominator]
            for other in others:
                while common is not other:
                    if order[common] > order[other]:
                        common = dominator[common]
                    else:
                        other = dominator[other]
            changed |= dominator.get(block) is not common
            dominator[block] = common
        return changed

    def _number_the_tree(self) -> None:
        """Gives each block the places, in preorder, of those that it dominates."""
        entry, *rest = self.blocks
        sizes = dict.fromkeys(self.blocks, 1)
        for block in reversed(rest):
            sizes[self.dominator[block]] += sizes[block]
        self._subtree, free = {entry: range(sizes[entry])}, {entry: 1}
        for block in rest:
            start = free[self.dominator[block]]
            self._subtree[block], free[block] = range(start, start + sizes[block]), start + 1
            free[self.dominator[block]] += sizes[block]

    def _find_loop(self, header: Block) -> None:
        wanted = [latch for latch in self._latches[header] if self.dominates(header, latch)]
        if not wanted:
            return
        members = {header}
        while wanted:
            if (member := wanted.pop()) not in members:
                members.add(member)
                wanted += self.predecessors[member]
        loop = Loop(header, members)
        loop.parent = self.loop_of[header]
        loop.parent.body.append(loop)
        self.loops.append(loop)
        self.loop_of.update(dict.fromkeys(members, loop))
