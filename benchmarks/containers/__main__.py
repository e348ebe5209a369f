"""Time some of the functions, leaving the page alone. `python -m benchmarks` rewrites it."""

import argparse

from benchmarks.containers import CORPUS
from benchmarks.containers.section import report


def main() -> None:
    known = {entry.name: entry for entry in CORPUS}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.containers", description=__doc__)
    parser.add_argument("name", nargs="*", help=f"{', '.join(known)} (default: all)")
    parser.add_argument("--warm", action="store_true", help="skip the first calls")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.name if name not in known]:
        parser.error(f"no function {', '.join(unknown)}; choose from {', '.join(known)}")
    entries = [known[name] for name in arguments.name or known]
    print(f"\n{report(entries, first_calls=not arguments.warm)}")


if __name__ == "__main__":
    main()
