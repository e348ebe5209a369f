"""Runs a function's bytecode on types instead of values, and records what it computes."""

import functools
import importlib
import itertools
import os
import pkgutil
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from types import CodeType, FunctionType

from pymr._base import versions
from pymr._base.errors import OutOfTime
from pymr._base.modules import loaded
from pymr._compiler import arrays, library, types
from pymr._compiler.frontend import attributes, boundary, calls, fusion, results
from pymr._compiler.frontend.exceptions import GaveUpError
from pymr._compiler.frontend.foreign import call_c_function
from pymr._compiler.frontend.instructions import HANDLERS
from pymr._compiler.frontend.isolation import is_isolated
from pymr._compiler.frontend.joins import meet
from pymr._compiler.frontend.operands import takes_care_of_unions
from pymr._compiler.frontend.routines import Routines
from pymr._compiler.frontend.unions import Union, blend, int_or_float, or_none
from pymr._compiler.ir.context import Signature
from pymr._compiler.ir.delaying import delay_stores
from pymr._compiler.ir.marking import add_marks
from pymr._compiler.ir.nodes import Bail, Block
from pymr._compiler.ir.roots import add_roots
from pymr._compiler.ir.simplify import simplify
from pymr._compiler.library import numpy_random
from pymr._compiler.symbolic import cells
from pymr._compiler.symbolic.captures import Recorder, Route
from pymr._compiler.symbolic.examples import Reading
from pymr._compiler.symbolic.frames import Frame
from pymr._compiler.symbolic.heap import Heap
from pymr._compiler.symbolic.listings import Listing, read
from pymr._compiler.symbolic.paths import Path, RaisesError
from pymr._compiler.symbolic.program import Program, Stop
from pymr._compiler.symbolic.slots import Slot
from pymr._compiler.symbolic.values import NONE, Known, UnsupportedError, Value, number
from pymr._compiler.types import classes
from pymr._native.pointers import CFunction

# The compile budget. Past it, the paths not yet translated run in the interpreter.
MOST_INSTRUCTIONS = 30_000
_INSTRUCTIONS_BETWEEN_ASKING = 200
_MOST_TRIES_WITH_REGISTERS = 3
# What CPython adds to a handler, to tidy up and raise again.
_ONLY_TIDY = frozenset(
    {"copy", "swap", "pop", "jump", "load_const", "store_local", "delete_local"}
    | {"start_handling", "stop_handling", "reraise"}
)
# What a fault in the translator raises. The interpreter can still run the function.
_FAULTS = (
    *(ArithmeticError, AssertionError, AttributeError, LookupError, NotImplementedError),
    *(RecursionError, StopIteration, TypeError, UnsupportedError, ValueError),
)

# Each of these modules enters its own rules in the tables.
for _package in (types, arrays, library):
    for _module in pkgutil.iter_modules(_package.__path__):
        importlib.import_module(f"{_package.__name__}.{_module.name}")


def translate(
    function: object,
    signature: Signature,
    samples: boundary.Samples,
    history: dict[Route, object],
    reading: Reading,
    go_on: Callable[[], bool] | None = None,
) -> tuple[Program, list[object]]:
    """The program for `function` on such inputs, and the objects it captured.

    `go_on` is asked at the start and now and then, and a false answer raises `OutOfTime`.
    """
    if go_on and not go_on():
        raise OutOfTime
    if loaded("numpy.random"):
        numpy_random.enter_rules()
    sites: set[Hashable] = set()

    def attempt(unrolls_loops: bool) -> tuple[tuple[Program, list[object]], Heap]:
        for tries in itertools.count(1):
            translation = _Translation(Recorder(function, history), reading, go_on)
            heap = translation.heap
            heap.unrolls_loops = unrolls_loops
            heap.sites_in_memory = sites if tries <= _MOST_TRIES_WITH_REGISTERS else None
            outcome = _outcome(translation, signature, samples)
            if not heap.sites_to_move:
                break
            sites.update(heap.sites_to_move)
        return outcome, heap

    outcome, heap = attempt(unrolls_loops=False)
    if not heap.lacks_a_constant:
        return outcome
    # It may be one of a few that a loop goes over.
    unrolled, heap = attempt(unrolls_loops=True)
    return outcome if heap.lacks_a_constant or not unrolled[0].compiles else unrolled


def _outcome(
    translation: "_Translation", signature: Signature, samples: boundary.Samples
) -> tuple[Program, list[object]]:
    recorder = translation.recorder
    try:
        return translation.run(signature, samples), recorder.captured
    except _FAULTS as fault:
        if os.environ.get("PYMR_RAISE_FAULTS"):
            raise
        program = Program(recorder.captures, translation.heap.descriptions)
        program.forget_types()
        return program.refused(f"meets a fault in pymr's compiler: {fault!r}"), recorder.captured
    finally:
        recorder.let_go()


def _with_inner_code(outer: set[Listing]) -> set[Listing]:
    """A nested function may have been made, and never called."""
    constants = (each for listing in outer for each in listing.code.co_consts)
    return outer | {read(each) for each in constants if type(each) is CodeType}


class _Translation:
    blend = staticmethod(blend)
    int_or_float = staticmethod(int_or_float)
    or_none = staticmethod(or_none)
    delegate = staticmethod(calls.delegate)
    call_known = staticmethod(calls.call_known)
    attribute = staticmethod(attributes.attribute)
    known_attribute = staticmethod(attributes.known_attribute)
    class_attribute = staticmethod(classes.class_attribute)

    def __init__(
        self, recorder: Recorder, reading: Reading, go_on: Callable[[], bool] | None
    ) -> None:
        self.recorder = recorder
        self.heap = Heap(recorder, reading, self._poll)
        self.calls_numpy = False
        self._go_on = go_on
        self._routines = Routines()
        self._tests_truth = False
        self._instructions_left = MOST_INSTRUCTIONS
        self._program = Program(recorder.captures, self.heap.descriptions)
        self._inputs: dict[int, Slot] = {}
        self._pending: deque[Path] = deque()
        self._events: dict[Hashable, set[Hashable]] = defaultdict(set)
        # The places in the user's code that a path has reached, and those where a built-in gave up.
        self._reached: set[tuple[Listing, int]] = set()
        self._gave_up: dict[Hashable, Stop] = {}
        # Where the user's function last returned.
        self._last_frame: Frame | None = None

    def run(self, signature: Signature, samples: boundary.Samples) -> Program:
        entry, effects = Block(), self.heap.effects
        effects.are_allowed = signature.allows_effects
        self._tests_truth = signature.tests_truth
        first = Path(self, entry, [])
        first.first_step = functools.partial(self._start, first, signature, samples)
        self.queue(first)
        while self._pending or self.heap.agenda or self.heap.look_deeper():
            self.heap.learn()
            if self._pending:
                self._attempt(self._pending.popleft())
        if self.heap.sites_to_move:
            return self._program
        self._program.has_effects, self._program.appended = effects.are_logged, effects.appended
        if signature.gathers or effects.are_logged:
            index = self.heap.descriptions.index
            self._program.log_constants = index(Known(tuple)), index(NONE)
        return self._finished(entry, signature)

    def queue(self, path: Path) -> None:
        self._pending.append(path)

    def enter(self, path: Path, frame: Frame) -> None:
        calls.enter(path, frame, self._routines)

    def has_met(self, event: Hashable, detail: Hashable) -> int:
        self._events[event].add(detail)
        return len(self._events[event])

    def leave(self, path: Path, outcome: Value, is_raised: bool) -> None:
        """From the outermost frame of the kernel, or of a routine."""
        if path.scope:
            outcome = cells.detached(path, outcome, (path.frame.listing,))
            path.scope.end(path, path.frame, outcome, is_raised)
        else:
            results.finish(path, outcome, self._program, self._tests_truth)

    def _start(self, path: Path, signature: Signature, samples: boundary.Samples) -> None:
        if not versions.IS_KNOWN_VERSION:
            raise UnsupportedError("is bytecode from a Python version that pymr does not know")
        function = self.recorder.root
        args = boundary.Inputs(signature, samples, self._program, self._inputs).arguments(path)
        if signature.gathers:
            path.delegate(boundary.run_mapper, function, args, number(signature.gathers == "pairs"))
        elif isinstance(function.target, CFunction):
            results.finish(
                path, call_c_function(path, self.recorder, args, signature.star), self._program
            )
        else:
            path.delegate(boundary.run_item, function, args, number(signature.star))

    def _attempt(self, path: Path) -> None:
        try:
            self._follow(path)
        except UnsupportedError as reason:
            if isinstance(reason, RaisesError) and path.may_catch:
                path.first_step = functools.partial(path.throw, reason.kind)
                self._attempt(path)
            else:
                self._stop(path, reason)
        except RecursionError:
            self._stop(path, UnsupportedError("has an expression that is nested too deeply"))

    def _follow(self, path: Path) -> None:
        first_step, path.first_step = path.first_step, None
        if first_step:
            first_step()
        while not path.has_ended:
            frame = path.frames[-1]
            listing, position = frame.listing, frame.position
            is_pause = path.has_sibling and frame.is_users and position in listing.pauses
            if path.is_within_instruction:
                path.is_within_instruction = False
            elif path.at_join or is_pause or position in listing.joins:
                meet(path)
                if path.has_ended:
                    return
                frame = path.frames[-1]
            if frame.is_users:
                self._reached.add((listing, position))
                self._last_frame = frame
            op, arg, _ = listing.instructions[position]
            self._spend()
            if self.heap.has_formulas:
                fusion.before(path, op, arg)
            if Union not in map(type, frame.stack) or not takes_care_of_unions(path, op, arg):
                frame.position += 1
                HANDLERS[op](path, arg)

    def _spend(self) -> None:
        self._instructions_left -= 1
        if self._instructions_left < 0:
            raise UnsupportedError(f"is longer than the budget of {MOST_INSTRUCTIONS} steps")
        if self._instructions_left % _INSTRUCTIONS_BETWEEN_ASKING == 0:
            self._poll()

    def _poll(self) -> None:
        if self._go_on and not self._go_on():
            raise OutOfTime

    def _stop(self, path: Path, reason: UnsupportedError) -> None:
        path.block.exit = Bail()
        stop = self._placed(path.stop_here(str(reason)))
        frame = next((frame for frame in reversed(path.frames) if frame.is_users), None)
        if isinstance(reason, GaveUpError) and frame:
            self._gave_up[frame.place] = stop
        else:
            self._program.stops.append(stop._replace(is_harmless=isinstance(reason, RaisesError)))

    def _placed(self, stop: Stop) -> Stop:
        """One that came before the user's code, or after it, is put at the line that ran last."""
        if stop.code:
            return stop
        if frame := self._last_frame:
            line = frame.listing.instructions[frame.position - 1].line
            return stop._replace(code=frame.listing.code, line=line)
        function = self.recorder.root.target
        code = function.__code__ if type(function) is FunctionType else None
        return stop._replace(code=code, line=code.co_firstlineno if code else 0)

    def _has_unseen_handlers(self) -> bool:
        """An item that bails out inside a `try` may raise what no path has raised."""
        return self._has_gaps({listing for listing, _ in self._reached if listing.has_handlers})

    def _has_unseen_json(self, signature: Signature) -> bool:
        """A field that has another type than in the examples may lead anywhere."""
        return bool(self.heap.reading.schema) and (
            self._has_gaps(_with_inner_code({listing for listing, _ in self._reached}))
            or not is_isolated(self.recorder, signature)
        )

    def _has_gaps(self, listings: set[Listing]) -> bool:
        return any(
            op not in _ONLY_TIDY and (listing, position) not in self._reached
            for listing in listings
            for position, (op, _, _) in enumerate(listing.instructions)
        )

    def _finished(self, entry: Block, signature: Signature) -> Program:
        program, heap = self._program, self.heap
        # A built-in that gives up only on some values is like any other guard.
        program.stops += (stop for at, stop in self._gave_up.items() if at not in self._reached)
        program.stops += dict.fromkeys(map(self._placed, heap.finish()))
        program.has_blind_spots = heap.has_blind_spots or self._has_unseen_handlers()
        program.has_blind_spots |= self._has_unseen_json(signature)
        program.gives_arrays, program.calls_numpy = heap.gives_arrays, self.calls_numpy
        program.blocks = simplify(entry)
        results.drop_unused_layouts(program)
        program.routines = self._routines.called_from(program.blocks)
        program.stores = add_marks(program.blocks, program.routines)
        if program.stores and signature.may_delay_stores and not program.log_constants:
            program.delayed_stores = delay_stores(program.blocks, program.routines)
        add_roots(program.blocks, program.routines)
        copies = {
            place: heap.copies[place].slot for place in program.variables if place in heap.copies
        }
        for table, slots in (
            (program.copied_captures, copies),
            (program.copied_inputs, self._inputs),
        ):
            table |= {key: (heap.descriptions.of_slot(s), s.root.size) for key, s in slots.items()}
        program.forget_types()
        return program
