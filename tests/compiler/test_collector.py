"""An item's memory is reclaimed as it runs, and nothing that it still needs is."""

import os

import pytest

import pymr
from tests.compiler.oracle import define
from tests.support import run_script

# Each makes tens of megabytes of garbage, while it holds objects in one more kind of place.
HOLDERS = """
class Node:
    def __init__(self, value, rest):
        self.value, self.rest = value, rest

def litter(n):
    return sum(len([n] * 3000) for _ in range(40))

def down(depth, mine):
    if depth:
        down(depth - 1, [mine[0] + 1, depth])
    return litter(depth) + mine[0] + mine[1]

def numbers(n):
    kept = {n: [n]}
    for i in range(9):
        yield kept[n][0] + litter(i)

def f(n):
    chain, either = None, (0.5 if n & 1 else [n])
    table = {(n, str(n)[0] == "1"): {n}}
    for i in range(30):
        chain = Node([i, n] if i % 3 else i, chain)
        either = either if i % 7 else (i if i & 1 else [i])
        litter(i)
    shared = numbers(n)
    total = next(shared) + down(20, [n, 1]) + sum(shared)
    while chain:
        total += chain.value if isinstance(chain.value, int) else chain.value[0]
        chain = chain.rest
    return total, either, table
"""


@pytest.mark.parametrize("form", ["", "scalar"])
def test_objects_in_use_outlive_the_garbage_around_them(form, monkeypatch):
    monkeypatch.setitem(os.environ, "PYMR_FORM", form)
    f = define(HOLDERS)
    assert pymr.map(f, range(4), engine="native") == list(map(f, range(4)))
    assert pymr.last_run().native == 4


def test_a_loop_that_rebuilds_a_list_takes_little_memory():
    source = """
        import resource, pymr
        def walk(n):
            p = [0.0, 0.0]
            for _ in range(n):
                p = [p[0] + 1.0, p[1] + 0.5]
            return p[0]
        pymr.map(walk, [9], engine="native")
        before = resource.getrusage(0).ru_maxrss
        assert pymr.map(walk, [6_000_000], engine="native") == [6e6] and pymr.last_run().native
        print(resource.getrusage(0).ru_maxrss < 1.3 * before)
    """
    assert run_script(source) == "True"
