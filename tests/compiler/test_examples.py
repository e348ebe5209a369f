"""Large and deep data is skimmed for its types, and read in full only if that misses one."""

import functools

import pytest

import pymr
from pymr._compiler.symbolic.heap import Heap


class Link:
    def __init__(self, rest):
        self.rest = rest


def linked(count):
    return functools.reduce(lambda rest, _: Link(rest), range(count), None)


def length(link):
    count = 0
    while link is not None:
        count, link = count + 1, link.rest
    return count


def check(f, items):
    assert pymr.map(f, items, engine="native") == list(map(f, items))
    assert pymr.last_run().native == len(items)


@pytest.mark.parametrize("count", [70, 5000])
def test_the_end_of_a_long_chain_is_found(count):
    head = linked(count)
    check(lambda n: length(head) + n, range(3))
    check(lambda link: length(link), [linked(count), linked(count + 1)])


def test_a_large_capture_is_only_sampled(monkeypatch):
    table, read, values_like = {i: [i, i] for i in range(100_000)}, [], Heap.values_like
    monkeypatch.setattr(
        Heap, "values_like", lambda heap, xs: read.append(len(xs)) or values_like(heap, xs)
    )
    check(lambda n: table[n][0], range(9))
    assert sum(read) < len(table) / 4


def test_a_rare_type_in_large_data_is_found():
    table = {i: [i] for i in range(50_000)}
    table[7][0] = None
    check(lambda n: table[n][0], range(9))
    rows = [list(range(9000)) for _ in range(5)]
    rows[1][7] = None
    check(lambda row: row[7], rows)
