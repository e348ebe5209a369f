import gc
import os
import random
import signal
import weakref

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pymr
from tests.cluster.support import held, local_cluster, patience, paused, wait_until

KEYS = random.Random(1).choices(range(20), k=60)
TABLE = {"k": KEYS, "v": [f"s{row % 7}" for row in range(60)]}
RAGGED = [{"k": key} for key in [*KEYS, None, 3.0]] + [{"k": 5, "v": "s3"}]
CASES = {
    "list": ([*KEYS, None, 2.5], {"by": "hash"}),
    "array": (np.array([*KEYS, np.nan], np.float32), {"by": "range"}),
    "computed key": (np.array(KEYS), {"by": "hash", "key": lambda x: 19 - x}),
    "masked": (np.ma.masked_equal(KEYS, 4), {"by": lambda x: (x or 0) % 2}),
    "ragged": (RAGGED, {"by": "round_robin", "key": "k"}),
    "columns": (TABLE, {"by": "random", "seed": 1, "key": "k"}),
    "pandas": (pd.DataFrame(TABLE), {"by": "range", "key": "k"}),
    "polars": (pl.DataFrame(TABLE), {"by": "block", "key": "k"}),
    "polars column": (pl.Series("k", [*KEYS, None]), {"by": "range"}),
    "arrow": (pa.array([*KEYS, None]), {"by": "hash"}),
    "empty": ([], {"by": "hash"}),
}


def plain(answer):
    if isinstance(answer, tuple):
        return type(answer), [plain(item) for item in answer]
    if isinstance(answer, pd.DataFrame):
        return answer.to_dict("split"), list(answer.dtypes)
    if isinstance(answer, pl.DataFrame):
        return answer.rows(), answer.schema
    return repr(answer.to_pylist() if isinstance(answer, pa.Array) else answer)


def answers(parts, has_columns=False):
    found = [parts.find(5), parts.find(99), parts.find_all(3), parts.find_all(None)]
    found += [parts.between(3, 12, "left", method="binary"), parts.sorted(), parts[1], parts[-1]]
    found += [parts.find_many([7, None, 99, 3.0, "a", 7]), parts.plan(3, 9), parts.sizes, parts]
    if has_columns:
        found += [parts.find("s3", column="v"), parts.between("s1", "s3", column="v")]
        found += [parts.find_many(["s3", "x"], column="v"), parts.sorted(column="v")]
    return [plain(answer) for answer in found]


@pytest.mark.parametrize("case", CASES)
def test_every_query_gives_the_local_answer(client, case):
    data, how = CASES[case]
    has_columns = how.get("key") == "k"
    with pymr.partition(data, 4, engine=client, copies=2, **how) as parts:
        assert answers(parts, has_columns) == answers(pymr.partition(data, 4, **how), has_columns)


def test_each_copy_has_its_own_key_until_closed(client):
    wait_until(lambda: not any(held(client).values()))
    with pymr.partition(range(90), engine=client, copies=2) as parts:
        assert len(parts) == 3
        assert [len(keys) for keys in held(client).values()] == [2, 2, 2]
        assert len(set.union(*held(client).values())) == 6
    wait_until(lambda: not any(held(client).values()))
    with pytest.raises(ValueError, match="closed"):
        parts.find(None)


def test_parts_that_nothing_refers_to_are_freed(client):
    parts = pymr.partition(range(90), engine=client, copies=2)
    assert parts.find(7)
    del parts
    gc.collect()
    wait_until(lambda: not any(client.has_what().values()))


def test_a_query_goes_only_to_the_worker_with_its_part(client):
    def tasks_run():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    with pymr.partition(range(90), by="range", bounds=[30, 60], engine=client) as parts:
        before = tasks_run()
        assert parts.between(35, 36).records == [35, 36]
        assert parts.find_many([61, 70]).tolist() == [61, 70]
        assert tasks_run() == before + 2


def test_the_client_keeps_no_records(client):
    data = [frozenset([number]) for number in range(30)]
    watched = list(map(weakref.ref, data))
    with pymr.partition(data, engine=client) as parts:
        del data
        gc.collect()
        assert not any(record() for record in watched)
        assert parts.find(frozenset([7])).position == 7


def test_bad_arguments_are_named(client):
    with pytest.raises(ValueError, match="needs 4 workers, but the cluster has 3"):
        pymr.partition(KEYS, engine=client, copies=4)
    with pymr.partition(RAGGED, key="k", engine=client) as parts:
        with pytest.raises(KeyError, match="no column 'w'"):
            parts.find(1, column="w")
        with pytest.raises(TypeError):
            parts.between("a", "b")


def test_a_paused_worker_holds_up_no_query(client):
    expected = answers(pymr.partition(KEYS, 3))
    with pymr.partition(KEYS, engine=client, copies=2) as parts, paused(client, min(held(client))):
        assert answers(parts) == expected


def test_lost_copies_are_made_again_until_the_last_is_lost():
    def counts():
        return sorted(map(len, held(client).values()))

    expected = answers(pymr.partition(KEYS, 3))
    with local_cluster(3, restarts=False) as client:
        parts = pymr.partition(KEYS, engine=client, copies=2)
        assert answers(parts) == expected
        first, second, third = client.run(os.getpid).values()
        os.kill(first, signal.SIGKILL)
        wait_until(lambda: counts() == [3, 3])
        os.kill(second, signal.SIGKILL)
        assert answers(parts) == expected
        assert counts() == [3]
        os.kill(third, signal.SIGKILL)
        with pytest.raises(pymr.WorkerError, match="every copy"):
            parts.sorted()
        with patience(0.3), pytest.raises(pymr.WorkerError, match="has had no workers"):
            pymr.map(abs, [1], engine=client)
