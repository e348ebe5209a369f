"""Turns an operation's arguments into a job."""

from types import FunctionType
from typing import Any

from pymr._io.dataset import Dataset
from pymr._io.source import Source
from pymr._jobs.failures import STRICT, FailurePolicy
from pymr._jobs.functions import check_signature
from pymr._jobs.job import Job, Seeder
from pymr._jobs.options import Options
from pymr._jobs.ufuncs import UfuncJob, is_blockwise
from pymr._native.pointers import CFunction


def make_job(
    f: Any,
    source: Source | None,
    policy: FailurePolicy = STRICT,
    kind: type[Job] = Job,
    **traits: Any,
) -> Job:
    """`traits` are for `Job`. Without `source`, the results will not be kept together."""
    if type(f) is FunctionType:
        return kind(f, policy, **traits)
    is_star = traits.get("star")
    if isinstance(f, CFunction) and source and not is_star:
        check_signature(f, source.rest.columns)
    f = policy.stoppable(f)
    if is_blockwise(f) and not is_star:
        return UfuncJob(f, policy, whole=source.whole if source else None, **traits)
    return kind(f, policy, is_thread_safe=isinstance(f, CFunction), **traits)


def as_read_by(xs: Any, *functions: object) -> Any:
    """`xs`, without what these functions never read, if only they will be given its items."""
    if not isinstance(xs, Dataset):
        return xs

    def keys() -> set[str] | None:
        from pymr._jobs.keys_read import keys_read

        found = [keys_read(f) for f in functions if f is not None]
        return None if None in found else {key for each in found for key in each or ()}

    return xs.with_keys(keys)


def seeder_for(f: object, seed: object, options: Options) -> Seeder | None:
    if seed is None:
        return None
    if options.shares_memory:
        raise ValueError("threads share their random generators, so seed= needs another engine")
    from pymr._guard.seeding import ItemSeeder

    return ItemSeeder(f, seed)
