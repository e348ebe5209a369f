"""Each operation on a real cluster gives the local result."""

import gzip
import logging
import math
import operator
import os
import pickle
import random
import signal
import sys
import threading
import time
from collections import Counter
from concurrent.futures import CancelledError
from decimal import Decimal

import dask
import numpy as np
import pytest
from distributed import KilledWorker

import pymr
from tests.cluster.support import local_cluster
from tests.support import is_prime

FLOATS = np.random.default_rng(0).normal(size=50_000) * 10.0 ** (np.arange(50_000) % 20)


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    rng = random.Random(0)
    words = [f"w{n}é" for n in range(500)]
    text = "".join(
        " ".join(rng.choices(words, k=rng.randrange(12))) + "\r\n" for _ in range(40_000)
    )
    path = tmp_path_factory.mktemp("books") / "book.txt"
    path.write_bytes(text.encode("utf-8-sig"))
    return path, text


CALLS = {
    "map": lambda **how: pymr.map(is_prime, range(5000), **how),
    "map of an array": lambda **how: pymr.map(lambda x: x / 3, FLOATS, **how).tolist(),
    "starmap": lambda **how: pymr.starmap(divmod, [(n, 7) for n in range(300)], **how),
    "imap": lambda **how: list(pymr.imap(str, iter(range(300)), **how)),
    "filter": lambda **how: pymr.filter(str.isupper, ["a", "B"] * 50, **how),
    "floats": lambda **how: pymr.reduce(("sum", "std", "min", "prod"), FLOATS, **how),
    "fused": lambda **how: pymr.reduce("sum", range(10**6), map=lambda x: x / 7, where=bool, **how),
    "objects": lambda **how: pymr.reduce("sum", [Decimal(1) / 3] * 99, Decimal(1e27), **how),
    "any": lambda **how: pymr.reduce("any", range(10**12), map=lambda x: x > 50, **how),
    "fold": lambda **how: pymr.reduce(operator.add, "abc" * 30, associative=True, **how),
    "empty": lambda **how: (pymr.reduce("sum", [], **how), pymr.reduce_by_key("count", [], **how)),
    "by key": lambda **how: pymr.reduce_by_key("sum", np.arange(50_000) % 7, FLOATS, **how),
    "spread": lambda **how: pymr.reduce_by_key("std", np.arange(50_000) % 7, FLOATS, **how),
    "odd keys": lambda **how: pymr.reduce_by_key(
        "list", ["a", None, ("a", None), 1, 1.0, True, math.nan] * 9, range(63), **how
    ),
    "months": lambda **how: pymr.reduce_by_key("count", [np.timedelta64(3, "M")] * 9, **how),
    "map_reduce": lambda **how: pymr.map_reduce(
        lambda n: [(n % 11, n)], operator.sub, range(999), **how
    ),
}


def spelled(result):
    return repr(list(result.items()) if isinstance(result, pymr.Groups) else result)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_the_result_is_the_local_one_bit_for_bit(client, call):
    assert spelled(call(engine=client)) == spelled(call())


def test_a_quantile_is_within_its_tolerance(client):
    low, high = np.quantile(FLOATS, [0.29, 0.31])
    assert low <= pymr.quantile(FLOATS, 0.3, tolerance=0.01, engine=client) <= high


def test_workers_read_the_files(client, book, tmp_path):
    path, text = book
    zipped = tmp_path / "book.gz"
    zipped.write_bytes(gzip.compress(b"last words"))
    counts = pymr.reduce_by_key("count", pymr.words([path, zipped]), engine=client)
    assert list(counts.items()) == list(Counter([*text.split(), "last", "words"]).items())
    lengths = [len(line) for line in text.splitlines()]
    found = pymr.reduce(("sum", "count"), pymr.lines(path), map=len, engine=client)
    assert found == (sum(lengths), len(lengths))
    assert pymr.map(len, pymr.lines(path), engine=client) == lengths


def test_the_first_error_arrives_after_the_prints_before_it(client, capsys):
    def f(x):
        if x % 300 == 0:
            print(x)
        return 1 / (x % 500 - 499)

    with pytest.raises(ZeroDivisionError) as caught:
        pymr.reduce("sum", range(2000), map=f, engine=client)
    assert "index 499" in caught.value.__notes__[0]
    assert capsys.readouterr().out.split() == ["0", "300"]


@pytest.mark.parametrize(
    ("f", "kind"), [(sys.exit, SystemExit), (lambda _: next(iter(())), StopIteration)]
)
def test_an_exception_of_any_type_arrives_and_the_workers_live(client, f, kind):
    before = client.run(os.getpid)
    with pytest.raises(kind):
        pymr.reduce("sum", range(9), map=f, engine=client)
    assert client.run(os.getpid) == before


def test_a_job_that_ends_early_logs_nothing(client, caplog):
    logger = logging.getLogger("tornado.application")
    logger.addHandler(caplog.handler)
    try:
        with pytest.raises(ZeroDivisionError):
            pymr.map(lambda x: time.sleep(x / x / 10), range(9), engine=client, chunksize=1)
        assert pymr.map(abs, range(-9, 0), engine=client) == list(range(9, 0, -1))
    finally:
        logger.removeHandler(caplog.handler)
    assert [record for record in caplog.records if record.name == logger.name] == []


def test_an_item_that_the_function_captured_is_that_very_object(client):
    missing = object()
    xs = [1, missing, 2] * 9
    assert pymr.map(lambda x: x is missing, xs, engine=client) == [False, True, False] * 9
    assert pymr.reduce("sum", xs, where=lambda x: x is not missing, engine=client) == 27


def test_filter_returns_the_items_themselves_though_a_worker_draws_random_numbers(client):
    xs = [[n] for n in range(30)]
    kept = pymr.filter(lambda _: random.random() < 2, xs, engine=client)
    assert list(map(id, kept)) == list(map(id, xs))


def test_a_value_that_cannot_be_pickled_is_an_error_and_not_a_hang(client):
    with pytest.raises(pickle.PicklingError, match="cannot be pickled"):
        pymr.map_reduce(lambda n: [(n, threading.Lock())], "list", range(30), engine=client)


@pytest.mark.parametrize("key", [object(), (1, math.nan)])
def test_a_key_that_is_equal_only_to_itself_is_refused(client, key):
    with pytest.raises(TypeError, match="not equal to a copy"):
        pymr.reduce_by_key("count", [key] * 30, engine=client)


@pytest.mark.parametrize("dtype", ["M8[D]", "m8[ns]"])
def test_missing_times_are_one_group_everywhere(client, dtype):
    keys = np.array([1, "NaT", "NaT"] * 500, dtype)
    for how in [{}, {"engine": client}, {"engine": "fork"}, {"progress": True}]:
        assert list(pymr.reduce_by_key("count", keys, **how).values()) == [500, 1000]
    assert pymr.serial.reduce_by_key("count", keys) == pymr.reduce_by_key("count", list(keys))


def test_an_error_in_a_file_has_its_line(client, tmp_path):
    path = tmp_path / "numbers.txt"
    path.write_text("1\n" * 200_000 + "x\n")
    with pytest.raises(ValueError) as caught:
        pymr.reduce("sum", pymr.lines(path), map=int, engine=client)
    assert caught.value.__notes__[0].endswith(f"{path}:200001")


def test_a_path_that_the_workers_cannot_see_is_named(client, book):
    with open(book[0]) as file:
        private = f"/proc/self/fd/{os.dup2(file.fileno(), 900)}"
        try:
            with pytest.raises(pymr.WorkerError, match=f"a worker cannot read {private}"):
                pymr.reduce_by_key("count", pymr.words(private), engine=client)
        finally:
            os.close(900)


def test_faults_of_the_workers_themselves(book, tmp_path):
    path, text = book
    (tmp_path / "pymr-9.dist-info").mkdir()
    (tmp_path / "pymr-9.dist-info" / "METADATA").write_text("Name: pymr\nVersion: 9\n")
    with local_cluster(2) as client:
        client.run(exec, f"import sys; sys.path.insert(0, {str(tmp_path)!r})", {})
        with pytest.raises(pymr.WorkerError, match="has pymr 9"):
            pymr.map(abs, [1], engine=client)
        client.run(exec, "import sys; sys.kept = sys.path[1:]; sys.path.clear()", {})
        with pytest.raises(pymr.WorkerError, match="does not have pymr"):
            pymr.map(abs, [1], engine=client)
        client.run(exec, "import sys; sys.path += sys.kept", {})

        def pair(word):
            if word == "poison" and not (tmp_path / "died").exists():
                (tmp_path / "died").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return [(word, 1)]

        (tmp_path / "poison.txt").write_text("poison")
        words = pymr.words([path, tmp_path / "poison.txt", path])
        counts = pymr.map_reduce(pair, "sum", words, engine=client)
        assert (tmp_path / "died").exists()
        assert counts == Counter([*text.split() * 2, "poison"])


class Fatal:
    """Ends the worker that compares it with anything."""

    __hash__ = object.__hash__

    def __eq__(self, other):
        os._exit(1)

    __lt__ = __gt__ = __le__ = __ge__ = __eq__


def query_a_part(client):
    with pymr.partition(["a", "b"], 1, by="block", engine=client) as parts:
        parts.find(Fatal())


FATAL_CALLS = {
    "map": lambda client: pymr.map(os._exit, [1], engine=client),
    "fold": lambda client: pymr.reduce("sum", [1], map=os._exit, engine=client),
    "partitions": query_a_part,
}


@pytest.mark.parametrize("call", FATAL_CALLS.values(), ids=FATAL_CALLS)
def test_a_task_that_kills_its_worker_every_time_is_a_worker_error(call):
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        local_cluster(1) as client,
        pytest.raises(pymr.WorkerError) as caught,
    ):
        call(client)
    # A query is cancelled instead if the scheduler first hears that its part is lost.
    assert isinstance(caught.value.__cause__, KilledWorker | CancelledError)
