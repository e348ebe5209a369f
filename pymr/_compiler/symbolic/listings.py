"""A function's instructions, and what can be told from them before any is followed."""

import functools
import inspect
from collections import Counter
from types import CodeType

from pymr._compiler.symbolic.bytecode import JUMPS, enclosing, read_instructions

# The variable that holds the exception which a frame is handling.
HANDLED = ".exception"

_ENDS_A_PATH = frozenset({"jump", "return", "raise", "reraise"})
_USES_A_VALUE_UP = frozenset(
    {"store_local", "pop", "binary", "format", "jump_if_true", "jump_if_false"}
)


class Listing:
    def __init__(self, code: CodeType) -> None:
        self.code = code
        self.instructions, handlers = read_instructions(code)
        steps = self.instructions
        self.handlers = handlers
        self.has_handlers = any(
            steps[each.target].op == "start_handling" for each in handlers.values()
        )
        # The other handlers only tidy up after a comprehension or a generator.
        self.in_a_try = frozenset(index for index in handlers if self._is_in_a_try(index))
        successors = [self._successors(index) for index in range(len(steps))]
        arrivals = Counter(target for targets in [[0], *successors] for target in targets)
        self.joins = {index for index, count in arrivals.items() if count > 1}
        self.joins.update(handler.target for handler in handlers.values())
        self.loop_heads = {arg for i, (op, arg, _) in enumerate(steps) if op in JUMPS and arg <= i}
        # Where paths that a value's type has parted can be expected to agree again.
        ends = (index for index, step in enumerate(steps) if step.op in _USES_A_VALUE_UP)
        self.pauses = {target for index in ends for target in successors[index]}
        self.live = self._live_variables(successors)
        self.is_generator = bool(code.co_flags & inspect.CO_GENERATOR)
        stores = Counter(arg for op, arg, _ in steps if op in ("store_local", "store_cell"))
        stores.update(code.co_varnames[: self._parameter_count])
        self._stored_once = {name for name, count in stores.items() if count == 1}
        cells = {*code.co_cellvars, *(arg for op, arg, _ in steps if op == "store_cell")}
        self.assigned_once = self._stored_once - cells

    @property
    def _parameter_count(self) -> int:
        stars = self.code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
        return self.code.co_argcount + self.code.co_kwonlyargcount + stars.bit_count()

    @functools.cached_property
    def _nested(self) -> list["Listing"]:
        return [read(each) for each in self.code.co_consts if isinstance(each, CodeType)]

    @functools.cached_property
    def _stored_from_inside(self) -> frozenset[str]:
        return frozenset().union(*(each._nonlocal_stores for each in self._nested))

    @functools.cached_property
    def _nonlocal_stores(self) -> frozenset[str]:
        own = {arg for op, arg, _ in self.instructions if op == "store_cell"}
        return (self._stored_from_inside | own) & frozenset(self.code.co_freevars)

    @functools.cached_property
    def changed_cells(self) -> frozenset[str]:
        """Its variables that a nested function assigns to."""
        cells = self.code.co_cellvars
        return self._stored_from_inside & frozenset(cells) if cells else frozenset()

    @functools.cached_property
    def final_cells(self) -> frozenset[str]:
        """Its shared variables that never change once they have a value."""
        stores = (
            (i, arg) for i, (op, arg, _) in enumerate(self.instructions) if op == "store_cell"
        )
        repeated = {name for index, name in stores if self._is_in_a_loop(index)}
        return frozenset(self._stored_once - repeated - self.changed_cells)

    @functools.cached_property
    def names_itself(self) -> bool:
        """Whether it is likely to be recursive."""
        return self._mentions(self.code.co_name)

    def _mentions(self, name: str) -> bool:
        loads = (arg for op, arg, _ in self.instructions if op in ("load_global", "load_cell"))
        return name in loads or any(each._mentions(name) for each in self._nested)

    @functools.cached_property
    def caught_at_a_yield(self) -> set[str] | None:
        """The globals that `except` clauses around a `yield` name. None if there is more to it."""
        steps, names = self.instructions, set()
        yields = (index for index in self.in_a_try if steps[index].op == "yield")
        targets = {target for index in yields for target in enclosing(self.handlers, index)}
        wanted = [target + 1 for target in targets if steps[target].op == "start_handling"]
        for index in wanted:
            op, arg, _ = steps[index]
            if op == "load_global":
                names.add(arg)
            if op in ("load_global", "build_tuple"):
                wanted.append(index + 1)
            elif op == "match_exception" and steps[index + 1].op == "jump_if_false":
                wanted.append(steps[index + 1].arg)
            elif op != "reraise":
                return None
        return names

    def only_passes_on(self, name: str) -> bool:
        """Whether every use of a variable is as `**name` in a call."""
        steps = self.instructions
        uses = (i for i, step in enumerate(steps) if step.op != "load_const" and step.arg == name)
        return all(
            steps[i].op == "load_local" and steps[i + 1].op == "merge_keywords" for i in uses
        )

    def items_read(self, position: int) -> int | None:
        """How many of its first items matter, of the list on the stack there. None for all."""
        steps, uses = self.instructions, [position]
        op, name, _ = steps[position]
        if op == "store_local":
            mentions = [
                i for i, step in enumerate(steps) if step.op != "load_const" and step.arg == name
            ]
            if any(steps[i].op not in ("load_local", "store_local") for i in mentions):
                return None
            uses = [i + 1 for i in mentions if steps[i].op == "load_local"]
        indices = [
            steps[i].arg if steps[i].op == "load_const" and steps[i + 1].op == "subscript" else None
            for i in uses
        ]
        are_plain = all(type(index) is int and 0 <= index < 2**31 for index in indices)
        return max(index or 0 for index in [0, *indices]) + 1 if are_plain else None

    def ends_in_a_call(self, position: int) -> bool:
        """Whether the display that is being built there is the arguments of a call."""
        ops = [step.op for step in self.instructions[position:]]
        after = ops[ops.index("list_to_tuple") + 1 :]
        return (
            after[0] == "call_starred"
            or after[0].endswith("keywords")
            or after[:2] == ["push_null", "call_starred"]
        )

    def _is_in_a_loop(self, start: int) -> bool:
        """A jump backward does not say so: from 3.12, that is also how a handler goes on."""
        wanted, seen = [start], set[int]()
        for index in wanted:
            caught = [self.handlers[index].target] if index in self.handlers else []
            following = {*self._successors(index), *caught} - seen
            seen |= following
            wanted += following
        return start in seen

    def _is_in_a_try(self, index: int) -> bool:
        targets = enclosing(self.handlers, index) if self.has_handlers else ()
        return any(self.instructions[target].op == "start_handling" for target in targets)

    def _successors(self, index: int) -> list[int]:
        op, arg, _ = self.instructions[index]
        targets = [arg] if op in JUMPS else []
        if op not in _ENDS_A_PATH and index + 1 < len(self.instructions):
            targets.append(index + 1)
        return targets

    def _live_variables(self, successors: list[list[int]]) -> list[frozenset[str]]:
        """For each instruction, the variables that may be read from there on."""
        always = frozenset((*self.code.co_cellvars, HANDLED))
        if "__class__" in self.code.co_freevars:
            # `super()` reads the first argument.
            always |= frozenset(self.code.co_varnames[:1])
        live = [always] * (len(self.instructions) + 1)
        caught = {
            index: self.handlers[index].target for index in self.handlers if self.has_handlers
        }
        changed = True
        while changed:
            changed = False
            for index in reversed(range(len(self.instructions))):
                op, arg, _ = self.instructions[index]
                names = always.union(*[live[target] for target in successors[index]])
                if op in ("load_local", "delete_local", "save_local"):
                    names |= {arg}
                elif op == "store_local":
                    names -= {arg} - always
                if index in caught:
                    names |= live[caught[index]]
                if names != live[index]:
                    live[index] = names
                    changed = True
        # A closure may read a comprehension's variable at any time until that ends.
        for name in {arg for op, arg, _ in self.instructions if op == "store_cell" and "@" in arg}:
            for index in self.handlers:
                if int(name.partition("@")[2]) in enclosing(self.handlers, index):
                    live[index] |= {name}
        # A frame waits just after the instruction in progress, which may yet jump or raise.
        for index, (op, end, _) in enumerate(self.instructions):
            if op in ("for_iter", "send"):
                live[index + 1] |= live[end]
            if index in caught:
                live[index + 1] |= live[caught[index]]
        return live


@functools.lru_cache(maxsize=1024)
def _read(code: CodeType, identity: int) -> Listing:
    return Listing(code)


def read(code: CodeType) -> Listing:
    # Different code objects can compare equal.
    return _read(code, id(code))
