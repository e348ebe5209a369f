import itertools
import os
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest

import pymr
from tests.engines.support import EVERY, INHERITING, WARM, N, on, slow
from tests.support import run_script, typed

VALUES = [1, 1.0, True, -0.0, 2**200, None, "é", b"\0", (1, [2]), Fraction(1, 3)]


class Token:
    """Equal only to itself."""


@on(EVERY)
def test_values_and_types_are_the_loops(how):
    items = VALUES * (N // len(VALUES))
    assert typed(pymr.map(lambda x: slow([x][0]), items, **how)) == typed(items)


@on(WARM)
@pytest.mark.parametrize("chunksize", [1, 7, 10**30])
def test_any_split_of_several_inputs_keeps_the_order(how, chunksize):
    letters = (chr(65 + i) for i in range(20))
    results = pymr.map(lambda s, n: s * n, letters, range(20), chunksize=chunksize, **how)
    assert results == [chr(65 + i) * i for i in range(20)]


@on(WARM)
def test_sets_keep_their_order_both_ways(how):
    def thinned(seed):
        cells = {(x * seed % 17, -x) for x in range(60)}
        cells -= {cell for cell in cells if cell[1] % 4}
        return cells

    def f(cells):
        return slow((list(captured), list(cells), thinned(len(cells) + max(cells)[0]), cells))

    captured, items = thinned(3), list(map(thinned, range(N)))
    for result, item in zip(pymr.map(f, iter(items), **how), items, strict=True):
        assert list(map(list, result)) == list(map(list, f(item)))
        assert result[3] is item


@on(WARM)
def test_empty_and_single_inputs(how):
    assert pymr.map(str, [], **how) == []
    assert pymr.map(str, iter([]), **how) == []
    assert pymr.map(str, [1], **how) == ["1"]


@on(WARM)
def test_an_array_gives_python_numbers_that_do_not_wrap(how):
    results = pymr.map(lambda x: slow(x * 100), np.arange(N, dtype=np.int8), **how)
    assert results.dtype == np.int64
    assert results.tolist() == [x * 100 for x in range(N)]


@on(WARM)
def test_rows_of_a_matrix_are_mapped_and_stacked(how):
    matrix = np.random.default_rng(0).random((N, 5))
    results = pymr.map(lambda row: slow(np.sort(row)), matrix, **how)
    np.testing.assert_array_equal(results, np.sort(matrix), strict=True)


@on(INHERITING)
def test_rows_are_not_copied(how):
    matrix = np.zeros((N, 5))
    addresses = pymr.map(lambda row: slow(row.ctypes.data), matrix, **how)
    assert addresses.tolist() == [row.ctypes.data for row in matrix]


@on(WARM)
def test_each_item_runs_once(how, tmp_path):
    def touch(x):
        os.mkdir(f"{tmp_path}/{x}")
        return slow(x)

    assert pymr.map(touch, range(N), **how) == list(range(N))
    assert len(os.listdir(tmp_path)) == N


@on(INHERITING)
@pytest.mark.parametrize("container", [list, iter])
def test_items_and_captured_objects_keep_their_identity(how, container):
    items, missing = [Token() for _ in range(N)], Token()
    results = pymr.map(lambda x: slow((x, [missing])), container(items), **how)
    assert results == [(x, [missing]) for x in items]


@on(INHERITING)
def test_objects_in_a_captured_container_keep_their_identity(how):
    table = {i: Token() for i in range(N)}
    assert pymr.map(lambda i: slow(table[i]), range(N), **how) == list(table.values())


@on(WARM)
def test_instances_of_a_local_class_keep_their_class(how):
    class Box:
        def __init__(self, value):
            self.value = value

    boxes = pymr.map(lambda x: slow(Box(x)), range(N), **how)
    assert [(type(box), box.value) for box in boxes] == [(Box, x) for x in range(N)]


def test_groups_of_groupby_are_counted_before_they_expire():
    def size(pair):
        return slow(len(list(pair[1])))

    assert pymr.map(size, itertools.groupby("aaabbc")) == [3, 2, 1]
    assert pymr.map(size, itertools.groupby("aaabbc" * N)) == [3, 2, 1] * N
    groups = (group for _, group in itertools.groupby("aaabbc" * N))
    assert pymr.map(lambda group: slow(len(list(group))), groups) == [3, 2, 1] * N


@on(WARM)
def test_a_function_defined_by_exec_runs(how):
    namespace = {}
    exec("import time\nK = 3\ndef f(x):\n    time.sleep(0.002)\n    return x * K", namespace)
    assert pymr.map(namespace["f"], range(N), **how) == [x * 3 for x in range(N)]


def test_a_script_without_a_main_guard_runs_its_top_level_once(tmp_path):
    script = tmp_path / "unguarded.py"
    script.write_text(
        "import time, pymr\n"
        "print('top')\n"
        "def f(x):\n"
        "    time.sleep(0.002)\n"
        "    return -x\n"
        "for engine in ('auto', 'threads', 'fork', 'processes'):\n"
        "    print(sum(pymr.map(f, range(100), engine=engine, workers=2)))\n"
    )
    launch = "import os, sys; os.execv(sys.executable, [sys.executable, sys.argv[1]])"
    assert run_script(launch, script).split() == ["top", *["-4950"] * 4]


@on(WARM)
def test_calls_nest(how):
    def row_total(n):
        return slow(sum(pymr.map(lambda x: len(str(x)), range(n), engine="threads", workers=2)))

    expected = [sum(len(str(x)) for x in range(n)) for n in range(N)]
    assert pymr.map(row_total, range(N), **how) == expected


@pytest.mark.parametrize("inner", ["auto", "fork"])
def test_a_forked_worker_can_run_a_slow_job(inner):
    def total(k):
        return sum(pymr.map(lambda x: slow(x * k), range(N), engine=inner, workers=2))

    assert pymr.map(total, [1, 2], engine="fork", workers=2) == [sum(range(N)), 2 * sum(range(N))]


@on(WARM)
def test_many_threads_can_call_at_once(how):
    def job(k):
        return pymr.map(lambda x: slow((k, x)), range(N), **how)

    with ThreadPoolExecutor(4) as callers:
        results = list(callers.map(job, range(4)))
    assert results == [[(k, x) for x in range(N)] for k in range(4)]


def test_a_call_works_after_the_program_forks():
    source = """
        import os, time, pymr
        def check():
            return all(
                pymr.map(lambda x: time.sleep(0.002) or x, range(9), engine=e) == list(range(9))
                for e in ("auto", "threads", "fork")
            )
        assert check()
        if not (child := os.fork()):
            os._exit(0 if check() else 1)
        print(os.waitpid(child, 0)[1])
    """
    assert run_script(source) == "0"


@pytest.mark.parametrize("engine", ["threads", "fork"])
def test_no_more_workers_run_than_were_asked_for(engine):
    def place(_):
        return slow((os.getpid(), threading.get_ident()))

    assert len(Counter(pymr.map(place, range(N), engine=engine, workers=3))) <= 3


def test_the_users_executor_stays_open():
    with ThreadPoolExecutor(2) as executor:
        pymr.map(str, range(5), engine=executor)
        assert executor.submit(abs, -1).result() == 1
