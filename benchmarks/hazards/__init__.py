"""Jobs that parallel maps often get wrong. Each says whether `run(f, items)` acted as the loop.

Mapped functions stand at the top level, so that every library can pickle them.
"""

# Importing a topic registers its jobs, which are the table's rows in this order.
from benchmarks.hazards import errors, inputs, outside, results, state, workers  # noqa: F401
from benchmarks.hazards.harness import JOBS, LIBRARIES

__all__ = ["JOBS", "LIBRARIES", "main"]


def main(library: str, name: str) -> None:
    try:
        print("right" if JOBS[name](LIBRARIES[library]) else "wrong", flush=True)
    except Exception:
        print("error", flush=True)
