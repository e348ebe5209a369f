"""Turns an operation's arguments into a job."""

from typing import Any

from pymr._io.source import Source
from pymr._jobs.functions import check_signature
from pymr._jobs.job import Job
from pymr._jobs.options import Options
from pymr._jobs.ufuncs import UfuncJob, is_blockwise
from pymr._native.pointers import CFunction


def make_job(f: Any, source: Source | None, keeps_errors: bool = False, star: bool = False) -> Job:
    """Without `source`, the results will not be kept together."""
    if is_blockwise(f) and not star:
        return UfuncJob(f, keeps_errors, source.whole if source else None)
    job = Job(f, keeps_errors, star)
    if isinstance(f, CFunction):
        job.is_thread_safe = True
        if source and not star:
            check_signature(f, source.rest)
    return job


def seed_job(job: Job, seed: object, options: Options) -> Job:
    if seed is None:
        return job
    if options.shares_memory:
        raise ValueError("threads share their random generators, so seed= needs another engine")
    from pymr._jobs.seeding import Streams

    streams = Streams(job.f, seed)
    job.streams = None if job.is_thread_safe else streams
    return job
