"""The interpreter as the oracle for programs that use containers and objects."""

import ast
import warnings
from collections import Counter
from dataclasses import dataclass, field

import pymr
from tests.compiler.typed.programs import World, program

SHOWN = 5
REFUSAL = 'engine="native" needs'


@dataclass
class Tally:
    """How much ran natively, and for how many programs each reason held the rest back."""

    items: int = 0
    native: int = 0
    refusals: Counter = field(default_factory=Counter)
    bails: Counter = field(default_factory=Counter)


def run_natively(world, tally):
    """pymr's outcomes, or None if it refuses the function.

    `explain` is asked only afterwards, as it might refresh what `map` should find stale itself.
    """
    try:
        outcomes = pymr.map(world.f, world.items, engine="native", on_error="return")
    except TypeError as error:
        if REFUSAL not in str(error):
            raise
        tally.refusals[pymr.explain(world.f, world.items).reason or str(error)] = 1
        return None
    run = pymr.last_run()
    tally.native += run.native
    if run.native < run.items - run.failed:
        tally.bails[run.reason or "no reason given"] = 1
    return outcomes


def differences(made, subject, outcomes, reference, expected):
    """Nothing if the results and the state agree, down to which objects are one and the same."""

    def agree(given, wanted):
        return subject.fingerprint(given) == reference.fingerprint(wanted)

    state, wanted_state = subject.state(), reference.state()
    if agree((state, outcomes), (wanted_state, expected)):
        return []
    rows = [
        (f"ITEMS[{index}], at first {ast.unparse(ast.parse(item))},", given, wanted)
        for index, (item, given, wanted) in enumerate(
            zip(made.items, outcomes, expected, strict=True)
        )
    ]
    return (
        [
            f"{item} gave\n    {given!r}, not\n    {wanted!r}"
            for item, given, wanted in rows
            if not agree(given, wanted)
        ]
        or [
            f"{name} became\n    {state[name]!r}, not\n    {wanted!r}"
            for name, wanted in wanted_state.items()
            if not agree(state[name], wanted)
        ]
        or [
            f"{item} gave {given!r}, but not with the loop's very captured or item objects"
            for item, given, wanted in rows
            if not agree((state, given), (wanted_state, wanted))
        ]
        or ["The results are equal, but share objects with each other as the loop's do not."]
    )


def check(made, run=run_natively):
    """Fail on any difference, in the first call or in one after each change of state.

    Where `run` gives None, the interpreter is compared with itself, which checks the generator.
    """
    tally, history = Tally(), []
    # NumPy warns of overflow.
    with warnings.catch_warnings(action="ignore"):
        subject, reference = World(made), World(made)
        for statements in [(), *made.changes]:
            subject.change(statements)
            reference.change(statements)
            history += [*statements, "pymr.map(f, ITEMS)"]
            expected = reference.loop()
            before = subject.fingerprint(subject.state())
            try:
                outcomes = run(subject, tally)
            except Exception as error:
                raise AssertionError(report(made, history, [f"pymr raised {error!r}"])) from error
            if outcomes is None:
                # A refusal may come after some items have run.
                if subject.fingerprint(subject.state()) != before:
                    break
                outcomes = subject.loop()
            tally.items += len(outcomes)
            if found := differences(made, subject, outcomes, reference, expected):
                raise AssertionError(report(made, history, found))
    return tally


def report(made, history, found):
    summary = f"{len(found)} differences in the last call, of {len(made.items)} items"
    start = "from tests.compiler.typed.prelude import *"
    return "\n".join([summary, *found[:SHOWN], "", start, made.source, *history])


def check_program(seed, run=run_natively):
    return check(program(seed), run)
