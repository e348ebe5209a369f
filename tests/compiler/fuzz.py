"""Check generated programs against the interpreter, from a fresh seed."""

import argparse
import faulthandler
import os
import random
import re
import sys
import traceback
from collections import Counter

import numpy as np
from numpy._core._multiarray_umath import __cpu_dispatch__

from tests.compiler import oracle
from tests.compiler.array_programs import oracle as array_oracle
from tests.compiler.typed import oracle as typed_oracle
from tests.compiler.typed.oracle import Tally
from tests.compiler.typed.programs import text_program

FORMS = ["scalar", "lockstep", "refill", "skipping", "finite"]
ITEMS_PER_SCALAR_PROGRAM = 2000
ITEMS_PER_TEXT_PROGRAM = 1500
HUNG_SECONDS = 120
# Places and generated names, which would make each reason unique.
PARTICULARS = re.compile(r"\S*(<generated>|\.py):\d+:? ?|(?<=\b[A-Za-z])\d+\b|\b\d[\d,.]*\b")


def check_scalar(seed, options):
    return Tally(ITEMS_PER_SCALAR_PROGRAM, oracle.check_program(seed, ITEMS_PER_SCALAR_PROGRAM))


def check_typed(seed, options):
    if options.interpret:
        return typed_oracle.check_program(seed, run=lambda world, tally: None)
    return typed_oracle.check_program(seed)


def check_text(seed, options):
    return typed_oracle.check(text_program(seed, ITEMS_PER_TEXT_PROGRAM))


def check_arrays(seed, options):
    return array_oracle.check_program(seed)


GENERATORS = {
    "scalar": check_scalar,
    "typed": check_typed,
    "text": check_text,
    "arrays": check_arrays,
}


def parse_options():
    parser = argparse.ArgumentParser(prog="python -m tests.compiler.fuzz", description=__doc__)
    add = parser.add_argument
    add("--generator", choices=GENERATORS, help="typed has containers and objects (default: all)")
    add("--programs", type=int, default=500, help="for each generator")
    add("--seed", type=int, default=random.randrange(10**9), help="the first one")
    add("--form", choices=FORMS, default=os.environ.get("PYMR_FORM"), help="(default: in turn)")
    add("--keep-going", action="store_true", help="go on after a failure, and list them at the end")
    add("--reasons", type=int, nargs="?", const=15, default=0, help="show why items are not native")
    add("--no-avx512", action="store_true", help="hold pymr, NumPy and its BLAS to AVX2")
    add("--interpret", action="store_true", help="check the typed generator itself, without pymr")
    return parser.parse_args()


def show_reasons(title, seeds_by_reason, most):
    print(f"\n{title}")
    counts = Counter({reason: len(seeds) for reason, seeds in seeds_by_reason.items()})
    for reason, programs in counts.most_common(most):
        print(f"{programs:6}  {reason} (seed {min(seeds_by_reason[reason])})")


def fuzz(generator, options):
    """Return a line for each failure, with the options that repeat it."""
    items = native = 0
    refusals, bails, failures = {}, {}, []
    for seed in range(options.seed, options.seed + options.programs):
        form = os.environ["PYMR_FORM"] = options.form or FORMS[seed % len(FORMS)]
        again = f"--generator {generator} --seed {seed} --programs 1 --form {form}"
        # Shown beforehand, so that a crash leaves its seed on the screen.
        print(f"{again:<79}", end="\r", file=sys.stderr, flush=True)
        faulthandler.dump_traceback_later(HUNG_SECONDS, exit=True)
        try:
            tally = GENERATORS[generator](seed, options)
        except Exception as error:
            is_difference = isinstance(error, AssertionError) and not error.__cause__
            print(f"\nFAILED {again}\n{error if is_difference else traceback.format_exc()}\n")
            failures.append(f"{again}: {repr(error.__cause__ or error)[:90]}")
            if not options.keep_going:
                return failures
            continue
        finally:
            faulthandler.cancel_dump_traceback_later()
        items, native = items + tally.items, native + tally.native
        for reasons, seeds_by_reason in (tally.refusals, refusals), (tally.bails, bails):
            for reason in reasons:
                seeds_by_reason.setdefault(PARTICULARS.sub("", reason), set()).add(seed)
    print(
        f"\n{generator}: {len(failures)} of {options.programs:,} programs failed; "
        f"{native / max(items, 1):.1%} of {items:,} items ran natively."
    )
    if options.reasons and generator != "scalar":
        show_reasons("Programs not compiled, by explain().reason:", refusals, options.reasons)
        show_reasons("Programs partly interpreted, by last_run().reason:", bails, options.reasons)
    return failures


def wanted_environment(options):
    # The order of a set of strings must be the same when a seed is run again.
    environment = {"PYTHONHASHSEED": "1"} | os.environ
    # NumPy's names for these features change between versions.
    wide = [name for name in __cpu_dispatch__ if name.startswith(("AVX512", "X86_V4"))]
    if options.no_avx512 and wide:
        environment["NPY_DISABLE_CPU_FEATURES"] = " ".join(wide)
        environment |= {"PYMR_NO_AVX512": "1", "OPENBLAS_CORETYPE": "Haswell"}
    return environment


def main():
    options = parse_options()
    if (environment := wanted_environment(options)) != os.environ:
        os.execve(sys.executable, sys.orig_argv, environment)
    faulthandler.enable()
    os.environ["PYMR_RAISE_FAULTS"] = "1"
    print(f"First seed {options.seed}, NumPy {np.__version__}", flush=True)
    chosen = "typed" if options.interpret else options.generator
    failures = []
    for generator in [chosen] if chosen else GENERATORS:
        if options.keep_going or not failures:
            failures += fuzz(generator, options)
    if failures:
        sys.exit("\n".join(["\nFailures:", *failures]))


if __name__ == "__main__":
    main()
