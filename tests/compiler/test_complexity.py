"""What takes CPython constant time, or adapts to its data, must not take longer natively."""

import time

import pytest

import pymr
from tests.compiler.cases import check_native, combined
from tests.compiler.oracle import define

BIG = "d = OrderedDict.fromkeys(range(20_000)); s = set(d); t = tuple(d); xs = list(d)"
STEPS = {
    "to the front": "d.move_to_end(i * 7 % 20_000, last=False)",
    "to either end": "d.move_to_end(i * 7 % 20_000, last=i % 2 == 0)",
    "the oldest key": "del d[next(iter(d))]; d[-i - 1] = None",
    "a dict that has emptied": "[d.pop(k) for k in list(d)[1:-1]]",
    "a captured frozenset's hash": "total += {FROZEN: 1}[FROZEN]",
    "a few keys and a large set": "total += {-1: 0}.keys().isdisjoint(s)",
    "a whole tuple": "total += len(t[:])",
}


def cpu_seconds(call):
    started = time.thread_time()
    call()
    return time.thread_time() - started


@pytest.mark.parametrize("step", STEPS.values(), ids=list(STEPS))
def test_a_step_does_not_take_time_for_each_member(step):
    body = f"{BIG}\ntotal = 0\nfor i in range(n):\n    {step}\nreturn total, next(iter(d))"
    f = define(combined([body], "FROZEN = frozenset(range(20_000))"))

    def natively():
        return pymr.map(f, [0], [40_000], engine="native", workers=1)

    assert natively() == [f(0, 40_000)]
    assert pymr.last_run().native == 1
    assert min(cpu_seconds(natively) for _ in range(3)) < 3 * cpu_seconds(lambda: f(0, 40_000))


def test_a_list_that_is_nearly_in_order_is_not_sorted_afresh():
    def f(is_shuffled):
        xs = [k * 7919 % 20_011 for k in range(20_011)]
        xs = xs if is_shuffled else sorted(xs)
        return sum(sorted([*xs, i])[i] for i in range(200))

    def best(item):
        timed = (lambda: pymr.map(f, [item], engine="native", workers=1),) * 4
        return min(map(cpu_seconds, timed))

    assert 2 * best(False) < best(True)


def test_keys_keep_their_order_as_they_move_to_either_end():
    check_native("""
        d, seen = OrderedDict(), []
        for i in range(3000):
            key = i * i * 7 % (1 + n**3 * 3) if i < 2000 else i % 3
            d[key] = [i]
            d.move_to_end(key, last=i % 5 == 0)
            if i % 7 == 0 or (i > 1500 and len(d) > 3):
                seen.append(d.popitem(last=i % 3 == 0))
            seen.append((next(iter(d), None), next(reversed(d), None), d.get(i % 9)))
        return d, d.copy(), seen
    """)


@pytest.mark.parametrize(
    "key", ["x", "x / 2", "x // 9", "(x // 50, -x)", "'abc'[x * 3 // 900 % 3]"]
)
def test_runs_are_merged_stably(key):
    check_native(f"""
        results, key = [], lambda x: {key}
        for is_reversed in (False, True):
            xs = sorted(range(900), key=key, reverse=is_reversed)
            for i in range(n * n):
                xs.insert(i * 397 % 900, i * 131 % 900)
            xs += xs[: n % 3 * 20]
            pairs = sorted(enumerate(xs), key=lambda pair: key(pair[1]), reverse=is_reversed)
            results.append((pairs, sorted(xs)))
        return results
    """)
