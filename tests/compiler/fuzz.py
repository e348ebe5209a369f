"""Check generated programs against the interpreter, from a fresh seed."""

import argparse
import faulthandler
import random
import sys

from tests.compiler.oracle import check_program

ITEMS_PER_PROGRAM = 2000


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.compiler.fuzz", description=__doc__)
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=random.randrange(10**9), help="the first one")
    options = parser.parse_args()
    faulthandler.enable()
    print(f"First seed {options.seed}", flush=True)
    starts = range(0, options.items, ITEMS_PER_PROGRAM)
    native = 0
    for seed, start in enumerate(starts, options.seed):
        # Shown beforehand, so that a crash leaves its seed on the screen.
        print(f"seed {seed}", end="\r", file=sys.stderr, flush=True)
        native += check_program(seed, min(ITEMS_PER_PROGRAM, options.items - start))
    print(f"No mismatch in {options.items:,} items of {len(starts):,} programs; {native:,} native.")


if __name__ == "__main__":
    main()
