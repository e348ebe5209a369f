"""Functions of containers and objects, as users write them, with no regard for what compiles."""

from benchmarks.containers import graphs, puzzles, records, recursion, routes, simulations
from benchmarks.containers.entries import CORPUS, Entry

__all__ = ["CORPUS", "Entry", "graphs", "puzzles", "records", "recursion", "routes", "simulations"]
