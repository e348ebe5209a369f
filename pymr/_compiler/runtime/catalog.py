"""The kernels that have been made for one function."""

from collections.abc import Callable

from pymr._compiler.frontend.translate import translate
from pymr._compiler.ir.context import Signature
from pymr._compiler.ir.nodes import NEEDS_ONE_ITEM
from pymr._compiler.runtime import inputs
from pymr._compiler.runtime.kernel import BoundKernel, Kernel
from pymr._compiler.symbolic.captures import Route, retrace
from pymr._compiler.symbolic.examples import Reading
from pymr._compiler.symbolic.schemas import covers, schema_of, united
from pymr._io.chunks import Chunk

_KERNELS_KEPT = 16
# How often a function is translated again for types of JSON that no sample showed.
_MOST_WIDENINGS = 4
_MISFIT = "reads a captured object that has too many types, or too long a chain, to be copied"


class Catalog:
    def __init__(self) -> None:
        self._kernels: list[Kernel] = []
        self._history: dict[Route, object] = {}

    def bind(
        self,
        function: object,
        signature: Signature,
        chunk: Chunk,
        go_on: Callable[[], bool] | None = None,
    ) -> BoundKernel:
        """The kernel for `function` as it is now, and for such items as `chunk` has."""
        bound = self._bind(function, signature, chunk, go_on)
        if bound.destinations is None:
            return bound
        refusal, is_in_order = bound.destinations.terms(bound.kernel.signature, chunk)
        if refusal:
            return bound.refused(refusal)
        if is_in_order and bound.program.delayed_stores:
            return self.bind(function, signature._replace(may_delay_stores=False), chunk, go_on)
        return bound

    def _bind(
        self, function: object, signature: Signature, chunk: Chunk, go_on: Callable[[], bool] | None
    ) -> BoundKernel:
        for kernel in self._kernels:
            captured = (
                retrace(kernel.program.captures, function)
                if _suits(kernel, signature) and not kernel.is_retired
                else None
            )
            if captured is not None and _serves(
                bound := BoundKernel(kernel, function, captured), chunk
            ):
                return bound
        bound = self._translate(function, signature, chunk, go_on)
        if bound.program.has_effects and not signature.gathers:
            plain = self._without_a_log(function, signature, chunk, go_on)
            if plain and plain.program.has_loops == bound.program.has_loops:
                bound = plain
        # A row that is read as separate values can be neither kept nor returned.
        if (
            not bound.kernel.could_log
            and (stops := _harmful_stops(bound))
            and (other := inputs.with_rows_copied(signature)) != signature
        ):
            copied = self._translate(function, other, chunk, go_on)
            is_better = _harmful_stops(copied) < stops or not bound.program.compiles
            bound = copied if is_better and copied.program.compiles else bound
        bound.kernel.asked_for = signature
        self._kernels = [bound.kernel, *self._kernels[: _KERNELS_KEPT - 1]]
        return bound

    def _without_a_log(
        self, function: object, signature: Signature, chunk: Chunk, go_on: Callable[[], bool] | None
    ) -> BoundKernel | None:
        """A log rules out the vector forms, so effects that may be rare are first interpreted."""
        if any(kernel.is_retired and kernel.could_log for kernel in self._kernels):
            return None
        bound = self._translate(function, signature._replace(allows_effects=False), chunk, go_on)
        program, bound.kernel.could_log = bound.program, True
        is_quicker = program.compiles and program.operations.isdisjoint(NEEDS_ONE_ITEM)
        return bound if is_quicker else None

    def _translate(
        self, function: object, signature: Signature, chunk: Chunk, go_on: Callable[[], bool] | None
    ) -> BoundKernel:
        samples = inputs.Samples(chunk)
        missed = [kernel.missed for kernel in self._kernels]
        for is_thorough in (False, True):
            reading = Reading(
                is_thorough, lambda: united(schema_of(inputs.items_from(chunk)), *missed)
            )
            program, captured = translate(
                function, signature, samples, self._history, reading, go_on
            )
            widened = signature._replace(inputs=(*signature.inputs, *program.cells))
            if program.is_provisional:
                return self._translate(function, widened, chunk, go_on)
            bound = BoundKernel(Kernel(program, widened), function, captured)
            examples = samples.of_copies(widened)
            if not reading.has_skipped or (bound.fits_its_captures and bound.takes_all(examples)):
                break
        if bound.reads_what_it_changes:
            return self._translate(function, signature._replace(allows_effects=False), chunk, go_on)
        if not bound.fits_its_captures:
            return BoundKernel(Kernel(program.refused(_MISFIT), signature), function, captured)
        bound.kernel.is_choosy = bool(examples) and bound.takes(examples)
        bound.kernel.schema = reading.schema
        bound.kernel.looks_left *= sum(map(bool, missed)) < _MOST_WIDENINGS
        return bound


def _suits(kernel: Kernel, signature: Signature) -> bool:
    tests_truth = kernel.asked_for.tests_truth
    if signature.tests_truth != tests_truth and not kernel.program.depends_on_its_use:
        signature = signature._replace(tests_truth=tests_truth)
    return kernel.asked_for == signature


def _serves(bound: BoundKernel, chunk: Chunk) -> bool:
    kernel = bound.kernel
    if not bound.fits_its_captures or bound.reads_what_it_changes:
        return False
    if kernel.schema and not covers(kernel.schema, inputs.items_from(chunk, 0)):
        return False
    samples, refused = inputs.Samples(chunk, 0), kernel.program.refused_cells
    if kernel.takes_rows and not samples.has_cells_of(kernel.signature, refused):
        return False
    return not kernel.is_choosy or bound.takes(samples.of_copies(kernel.signature))


def _harmful_stops(bound: BoundKernel) -> int:
    return sum(not stop.is_harmless for stop in bound.program.stops)
