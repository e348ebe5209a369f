"""Runs each scenario in a new interpreter, so that it meets first imports and first compiles."""

import argparse
import contextlib
import faulthandler
import os
import random
import signal
import subprocess
import sys
import time
import warnings

import pymr
from tests.stress import clusters, concurrency, faults, leaks, restarts

MODULES = concurrency, faults, leaks, restarts, clusters
SCENARIOS = {f.__name__: f for module in MODULES for f in module.SCENARIOS}
HANG_SECONDS = 180


def run_here(name, seed):
    faulthandler.enable()
    faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
    # A shell starts a background job with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    warnings.simplefilter("ignore", pymr.PerformanceWarning)
    warnings.filterwarnings("ignore", "This process .* is multi-threaded")
    print(SCENARIOS[name](random.Random(seed)), end="")


def passes(name, seed):
    started = time.monotonic()
    print(f"{name}: ", end="", flush=True)
    command = [sys.executable, "-m", "tests.stress", name, "--seed", str(seed), "--here"]
    process = subprocess.Popen(command, process_group=0)
    try:
        status = process.wait()
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    verdict = f"FAILED with status {status}" if status else "ok"
    print(f" ... {verdict}, {time.monotonic() - started:.0f} s", flush=True)
    return not status


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(SCENARIOS))
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--here", action="store_true", help="run one, in this interpreter")
    args = parser.parse_args()
    if args.here:
        return run_here(*args.names, args.seed)
    failed = [name for name in args.names or SCENARIOS if not passes(name, args.seed)]
    print(f"seed {args.seed}: {len(failed)} failed", *failed)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
