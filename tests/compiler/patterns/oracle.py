"""Runs generated matchers beside `re`, many to a kernel."""

import pymr
from pymr._compiler.ir.nodes import constant
from pymr._compiler.patterns.matching import search
from pymr._compiler.symbolic.rules import rule
from pymr._compiler.symbolic.values import Number, Tuple
from pymr._compiler.types import texts

MODES = "match", "fullmatch", "search"
# A kernel names a pattern and its mode by their place here.
_CASES = []


def _outcome(match, groups):
    if match is None:
        return (-1,) * (2 * groups + 3)
    return (*(end for span in match.regs for end in span), match.lastindex or -1)


def _padded(outcome, width):
    return outcome + (0,) * (width - len(outcome))


def two_steps(number, width, subject, pos, endpos):
    """The first match, and the one that a scanner finds after it."""
    pattern, mode = _CASES[number]
    if mode == "fullmatch":
        return _padded(_outcome(pattern.fullmatch(subject, pos, endpos), pattern.groups), width)
    step = getattr(pattern.scanner(subject, pos, endpos), mode)
    first = step()
    return _padded(
        _outcome(first, pattern.groups) + _outcome(first and step(), pattern.groups), width
    )


@rule(two_steps)
def _two_steps(path, number, width, subject, pos, endpos):
    (pattern, mode), text = _CASES[number.node.detail], texts.of(path, subject)
    start, stop = text.offset(path, pos.node), text.offset(path, endpos.node)
    is_found, must_advance, words = constant(True), constant(False), []
    for _ in range(1 if mode == "fullmatch" else 2):
        found = search(path, pattern, text, start, stop, mode, must_advance)
        is_found = path.emit("and", is_found, found.is_found)
        words += [path.select(is_found, word, -1) for word in (*found.offsets, found.last_index)]
        must_advance = path.emit("==", *found.offsets[:2])
        start = path.select(is_found, found.offsets[1], start)
    words += [constant(0)] * (width.node.detail - len(words))
    return Tuple(tuple(map(Number, words)))


def _in_bytes(outcome, subject, pattern):
    if subject.isascii() or isinstance(subject, bytes):
        return outcome
    period = 2 * pattern.groups + 3
    return tuple(
        word
        if word <= 0 or (place + 1) % period == 0
        else len(subject[:word].encode(errors="surrogatepass"))
        for place, word in enumerate(outcome)
    )


def kernel_for(cases):
    """`f(case, subject, pos, endpos)`, for pairs of a pattern and a mode."""
    width = max(2 * (2 * pattern.groups + 3) for pattern, _ in cases)
    lines = ["def f(case, subject, pos, endpos):"]
    for case, number in enumerate(range(len(_CASES), len(_CASES) + len(cases))):
        lines.append(
            f"    if case == {case}: return two_steps({number}, {width}, subject, pos, endpos)"
        )
    _CASES.extend(cases)
    namespace = {"__name__": "generated", "two_steps": two_steps}
    exec("\n".join(lines), namespace)
    return namespace["f"]


def differences(cases, rows):
    """The rows, of arguments for `kernel_for(cases)`, on which it differs from `re`."""
    f = kernel_for(cases)
    outcomes = pymr.map(f, *map(list, zip(*rows, strict=True)), engine="native")
    assert pymr.last_run().native == len(rows), pymr.last_run().reason
    return [
        f"{cases[row[0]]} on {row[1:]!r} gave {outcome}, not {expected}"
        for row, outcome in zip(rows, outcomes, strict=True)
        if outcome != (expected := _in_bytes(f(*row), row[1], cases[row[0]][0]))
    ]
