"""Turns an operation's arguments into a job."""

from typing import Any

from pymr._io.source import Source
from pymr._jobs.functions import check_signature
from pymr._jobs.job import Job, Seeder
from pymr._jobs.options import Options
from pymr._jobs.ufuncs import UfuncJob, is_blockwise
from pymr._native.pointers import CFunction


def make_job(
    f: Any, source: Source | None, kind: type[Job] = Job, star: bool = False, **traits: Any
) -> Job:
    """`traits` are for `Job`. Without `source`, the results will not be kept together."""
    if is_blockwise(f) and not star:
        return UfuncJob(f, whole=source.whole if source else None, **traits)
    is_c = isinstance(f, CFunction)
    if is_c and source and not star:
        check_signature(f, source.rest)
    return kind(f, star=star, is_thread_safe=is_c, **traits)


def seeder_for(f: object, seed: object, options: Options) -> Seeder | None:
    if seed is None:
        return None
    if options.shares_memory:
        raise ValueError("threads share their random generators, so seed= needs another engine")
    from pymr._guard.seeding import ItemSeeder

    return ItemSeeder(f, seed)
