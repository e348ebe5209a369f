"""The floating-point errors that NumPy reports. An item that meets one of them bails out."""

from typing import Any

import numpy as np

from pymr._compiler.ir.float_checks import Tolerance
from pymr._compiler.ir.nodes import Builder, Kind, Node, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import rule
from pymr._compiler.symbolic.values import NONE, Keywords, UnsupportedError, Value, value_class
from pymr._native import objects

_BITS = {name: objects.constant(f"PYMR_FLOAT_{name.upper()}") for name in np.geterr()}
DIVIDE, OVER, UNDER, INVALID = (_BITS[name] for name in ("divide", "over", "under", "invalid"))
USUAL = DIVIDE | OVER | INVALID


def _fetch_watched(_: object, __: None) -> int:
    return sum(_BITS[name] for name, mode in np.geterr().items() if mode != "ignore")


def _watched_by_the_caller(path: Path) -> int:
    recorder = path.translation.recorder
    return int(recorder.fact(recorder.root, _fetch_watched))


@value_class
class ErrorState(Value):
    """It is on the stack throughout its `with` block, as both of the methods that that calls."""

    errors: int
    python_type = np.errstate

    def call(self, path: Path, args: list[Value], keywords: Keywords) -> None:
        path.give(NONE)


def watched(path: Path) -> int:
    """A bit for each error that `np.errstate` does not ignore here."""
    values = (value for frame in reversed(path.frames) for value in reversed(frame.stack))
    inner = next((value for value in values if type(value) is ErrorState), None)
    return inner.errors if inner else _watched_by_the_caller(path)


@rule(np.errstate)
def _errstate(path: Path, /, **modes: Value) -> Value:
    """It may only ignore more, since a routine is compiled once, for the caller's own state."""
    frame, errors = path.frame, watched(path)
    following = frame.listing.instructions[frame.position : frame.position + 2]
    if [step.op for step in following] != ["copy", "use_manager"] or frame.listing.is_generator:
        raise UnsupportedError("uses `np.errstate` other than in a function's `with`")
    for name in sorted(modes, key="all".__ne__):
        mode = path.translation.recorder.fixed_string(modes[name])
        if mode not in ("ignore", "warn", "raise") or name not in (*_BITS, "all"):
            raise UnsupportedError("calls `np.errstate` with these arguments")
        bits = _BITS.get(name, USUAL | UNDER)
        errors = errors & ~bits if mode == "ignore" else errors | bits
    if errors & ~_watched_by_the_caller(path):
        raise UnsupportedError("has `np.errstate` watch for an error that was ignored")
    return ErrorState(errors)


def use_manager(path: Path, _: None) -> None:
    if type(path.frame.stack[-1]) is not ErrorState:
        raise UnsupportedError("has a `with` statement")


def checked(b: Builder, errors: int, result: Node, *operands: Node) -> Node:
    """`result`, guarded against being an infinity or a NaN that its operands do not explain."""
    b.guard(is_silent(b, errors, OVER, result, *operands))
    return result


def without_underflow(
    b: Builder, errors: int, dtype: np.dtype[Any], result: Node, *operands: Node
) -> int:
    """Guards a product or a quotient, if that is watched. Gives the errors that are left."""
    if errors & UNDER:
        is_exact = b.negate(b.emit("<=", b.emit("fabs", result), float(np.finfo(dtype).tiny)))
        for size in (b.emit("fabs", operand) for operand in operands):
            is_extreme = b.emit("or", b.emit("==", size, 0.0), b.emit("==", size, np.inf))
            is_exact = b.emit("or", is_exact, is_extreme)
        b.guard(is_exact)
    return errors & ~UNDER


def quiet(b: Builder, errors: int, x: Node) -> Node:
    """`x`, guarded against being a signalling NaN, such as R's NA, which even a test reports."""
    if x.kind is Kind.FLOAT:
        checked(b, errors & INVALID, b.emit("fabs", x), x)
    return x


def is_silent(b: Builder, errors: int, causes: int, result: Node, *operands: Node) -> Node:
    """`errors` are those that are watched, and `causes` those that a new infinity may mean."""
    if errors & UNDER:
        raise UnsupportedError("uses NumPy floats while `np.errstate` watches for underflow")
    if not errors & (causes | INVALID):
        return constant(True)
    are_singles = result.op == "round_to_single" and result.args != operands
    tolerance = Tolerance(not errors & causes, not errors & INVALID, are_singles)
    return b.emit("is_silent", result, *operands, kind=Kind.BOOL, detail=tolerance)
