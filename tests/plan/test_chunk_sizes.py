"""How many items a worker is given."""

import math

from pymr._jobs.job import Job
from pymr._jobs.options import Options
from pymr._plan.chunk_sizes import ChunkSizes
from pymr._plan.placement import Placement

COST, MANY = 2**-10, 10**9


def sizes(is_lazy=False, chunksize=None, **placement):
    workers = Placement("fork", None, 2, **placement)
    return ChunkSizes(workers, Job(abs), Options(chunksize=chunksize), is_lazy)


def test_an_item_of_unknown_cost_goes_alone_unless_the_trip_is_long():
    assert sizes().next(None, MANY, 0, 0.0) == 1
    assert sizes(is_distant=True).next(None, 1600, 0, 0.0) == 100


def test_chunks_grow_only_while_nobody_is_waiting_for_one():
    assert [sizes().next(COST, MANY, 0, done) for done in (0.0, 0.05, 9.0)] == [20, 51, 102]
    assert sizes(is_lazy=True).next(COST, MANY, 0, 9.0) == 20


def test_chunks_shrink_toward_the_end():
    assert [sizes().next(COST, left, 0, 9.0) for left in (200, 20, 2)] == [50, 5, 1]


def test_chunks_that_are_dear_to_check_are_longer():
    assert sizes(overhead=0.03).next(COST, MANY, 0, 0.0) == 1024


def test_chunks_that_start_small_grow_with_the_work_done():
    small = sizes(starts_small=True)
    assert [small.next(COST, MANY, n, 0.0) for n in (0, 16)] == [1, 16]
    small.has_effects = True
    assert [small.next(COST, MANY, n, 0.0) for n in (0, 160)] == [1, 10]


def test_a_given_chunksize_is_kept_however_long_it_takes():
    given = sizes(chunksize=7)
    assert given.next(COST, MANY, 0, 0.0) == 7 and given.time_limit(0.0) == math.inf
