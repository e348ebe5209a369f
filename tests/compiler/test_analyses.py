"""The back end's analyses, on graphs that are too deep or too tangled for a naive walk."""

import inspect
import random
import sys

import pytest

import pymr
from pymr._compiler.backend.lanes import Lockstep, Refill
from pymr._compiler.backend.loops import Structure
from pymr._compiler.backend.ranges import Ranges
from pymr._compiler.ir.nodes import Block, Branch, Builder, Jump, Kind, Node, ordered_blocks
from pymr._jobs.history import record_for
from tests.compiler.oracle import check_against_interpreter, define

ITEM = Node("input", Kind.INT, detail=(0, 0))


def reached(entry, without):
    found, wanted = set(), [entry]
    while wanted:
        if (block := wanted.pop()) not in found and block is not without:
            found.add(block)
            wanted += block.successors
    return found


@pytest.mark.parametrize("seed", range(60))
def test_a_block_dominates_those_that_cannot_be_reached_without_it(seed):
    rng, blocks = random.Random(seed), [Block() for _ in range(12)]
    for block, following in zip(blocks, blocks[1:], strict=False):
        other = rng.choice(blocks[1:])
        block.exit = (
            Branch((ITEM,), following, other) if rng.random() < 0.5 else Jump(following, ())
        )
    structure = Structure(ordered_blocks(blocks[0]))
    for block in blocks:
        dominated = {other for other in blocks if structure.dominates(block, other)}
        assert dominated == set(blocks) - reached(blocks[0], without=block)
    for loop in structure.loops:
        assert loop.blocks <= loop.parent.blocks


def test_a_chain_deeper_than_the_stack_is_analysed():
    entry, header = Block(), Block()
    b, counter = Builder(header), Node("param", Kind.INT)
    value, test = ITEM, b.emit("<", ITEM, 9)
    for _ in range(5000):
        value, test = b.emit("xor", value, value), b.emit("and", test, test)
    b.guard(test)
    following = b.emit("xor", counter, value)
    header.params, header.exit, entry.exit = (
        [counter],
        Jump(header, (following,)),
        Jump(header, (ITEM,)),
    )
    structure = Structure([entry, header])
    Ranges(structure)
    assert not structure.varies_in(value, structure.loops[0])
    assert structure.varies_in(following, structure.loops[0])


def test_a_condition_whose_parts_are_shared_compiles():
    source = "def f(x):\n t = x < 9\n" + " t = t & t\n" * 60 + " return x + 1 if t else 0"
    assert check_against_interpreter(source, [(x,) for x in range(20)]) == 20


def test_a_value_that_takes_many_trips_to_grow_keeps_its_overflow_check():
    names = ", ".join(f"v{i}" for i in range(24))
    source = f"""
def f(x, trips):
    {names.replace(",", " =")} = 0
    for _ in range(trips):
        {names} = x, {names.rpartition(",")[0]}
    return v23 + v23
"""
    assert check_against_interpreter(source, [(2**62, trips) for trips in range(30)]) == 24


@pytest.mark.parametrize("form", [Lockstep, Refill])
def test_nested_loops_take_no_room_on_the_stack(form):
    nest = "".join(" " * depth + "while x > 0:\n" for depth in range(1, 16)) + " " * 16
    helpers = (f"def g{n + 1}(x):\n{nest}x = g{n}(x)\n return x\n" for n in range(4))
    f = define("g0 = lambda x: x - 1\n" + "".join(helpers) + "f = g4")
    assert pymr.map(f, range(9), engine="native") == list(map(f, range(9)))
    kernel, limit = record_for(f).catalog._kernels[0], sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + 100)
    try:
        form(kernel.program, kernel.signature, {}).module()
    finally:
        sys.setrecursionlimit(limit)
