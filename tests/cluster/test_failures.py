"""Items that fail on a cluster, and items that kill their workers."""

import operator
import os
import warnings

import pytest

import pymr
from tests.cluster.support import local_cluster, wait_until


def pairs_of(f):
    def mapper(x):
        yield "before", x
        yield x % 3, f(x)

    return mapper


OPERATIONS = {
    "map": pymr.map,
    "starmap": lambda f, xs, **how: pymr.starmap(f, [(x,) for x in xs], **how),
    "imap": lambda f, xs, **how: list(pymr.imap(f, iter(xs), **how)),
    "filter": pymr.filter,
    "reduce": lambda f, xs, **how: pymr.reduce("sum", xs, map=f, **how),
    "reduce by a function": lambda f, xs, **how: pymr.reduce(operator.sub, xs, map=f, **how),
    "map_reduce": lambda f, xs, **how: list(
        pymr.map_reduce(pairs_of(f), "list", xs, **how).items()
    ),
}


def observed(operation, *arguments, **how):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = operation(*arguments, **how)
    messages = [str(each.message) for each in caught if each.category is RuntimeWarning]
    return result, messages, pymr.last_run().items, pymr.last_run().failed


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)
def test_skipping_and_retrying_are_as_they_are_locally(client, operation, tmp_path):
    def flaky(folder):
        folder.mkdir()

        def f(x):
            if x % 7 == 2 and not (folder / str(x)).exists():
                (folder / str(x)).touch()
                raise ConnectionError
            return 60 // (x % 20 - 5)

        return f

    how = {"on_error": "skip", "retries": 1}
    local = observed(operation, flaky(tmp_path / "a"), range(60), engine="serial", **how)
    assert observed(operation, flaky(tmp_path / "b"), range(60), engine=client, **how) == local
    assert (len(local[1]), local[3]) == (1, 3)


def test_an_item_that_kills_its_worker_costs_only_itself():
    def f(x):
        return os._exit(1) if x == 4 else -x

    with local_cluster(1, threads=2) as client:
        results = pymr.map(f, range(12), on_error="return", chunksize=3, engine=client)
        assert isinstance(results.pop(4), pymr.WorkerError)
        assert results == [-x for x in range(12) if x != 4]
        scheduler = client.cluster.scheduler
        wait_until(lambda: not scheduler.tasks and not scheduler.extensions["events"]._events)
