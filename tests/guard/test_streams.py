"""Standard streams, and inputs whose items last only until the next is read."""

import os
import queue
import threading
from pathlib import Path

import numpy as np
import pytest

import pymr
from tests.guard.support import ITEMS, LATE, N, burn, in_new_process, often_or_once, run


@often_or_once
@pytest.mark.parametrize("read", ["input()", "next(sys.stdin)"])
def test_items_read_standard_input_in_turn(read, chosen):
    Path("answers").write_text("".join(f"{n}\n" for n in range(N + 1)))
    printed = in_new_process(f"""
        os.dup2(os.open("answers", os.O_RDONLY), 0)
        print(*run(lambda i: {read} if burn(i) in {chosen} else ""), input())
    """)
    assert printed.split() == list(map(str, range(len(chosen) + 1)))


def test_a_thread_that_waits_on_standard_input_does_not_block_the_job():
    printed = in_new_process("""
        import select, threading
        reading, writing = os.pipe()
        os.dup2(reading, 0)
        os.write(writing, b"half a line")
        listener = threading.Thread(target=lambda: print(sys.stdin.readline()))
        listener.start()
        # Once the pipe is drained, the listener holds the stream's lock and waits for more.
        while select.select([0], [], [], 0)[0]:
            burn()
        try:
            assert run(lambda i: burn(i)) == list(ITEMS)
        finally:
            os.write(writing, b", then the rest\\n")
    """)
    assert printed == "half a line, then the rest"


@often_or_once
def test_bytes_written_to_standard_output_arrive_in_order(chosen):
    printed = in_new_process(f"""
        run(lambda i: burn(i) in {chosen} and sys.stdout.buffer.write(f"{{i}},".encode()))
    """)
    assert printed == "".join(f"{i}," for i in chosen)


def refilled_array():
    frame = np.empty(3, int)
    for i in ITEMS:
        frame.fill(i)
        yield frame


def cleared_lists():
    for i in ITEMS:
        batch = [i] * 3
        yield batch
        batch.clear()


def lists_cleared_from_late_on():
    for i in ITEMS:
        batch = [i] * 3
        yield batch
        if i >= LATE:
            batch.clear()


fleeting = pytest.mark.parametrize(
    "source", [refilled_array, cleared_lists, lists_cleared_from_late_on]
)


@fleeting
@pytest.mark.parametrize("operation", ["map", "imap"])
def test_an_item_is_used_before_its_generator_changes_it(source, operation):
    totals = getattr(pymr, operation)(lambda batch: burn(sum(batch)), source(), workers=2)
    assert list(totals) == [3 * i for i in ITEMS]


@fleeting
def test_a_reduction_uses_an_item_before_its_generator_changes_it(source):
    assert pymr.reduce("sum", source(), map=sum, workers=2) == 3 * sum(ITEMS)


def test_a_file_is_read_before_its_generator_removes_it():
    def downloads():
        for i in ITEMS:
            Path(f"part-{i}").write_bytes(bytes(i))
            yield f"part-{i}"
            os.remove(f"part-{i}")

    assert run(lambda name: burn(os.path.getsize(name)), downloads()) == list(ITEMS)


def test_imap_yields_a_result_that_its_next_item_depends_on():
    frontier = queue.SimpleQueue()
    frontier.put(N)

    def countdown():
        while remaining := frontier.get(timeout=3):
            yield remaining

    seen = []
    for remaining in pymr.imap(lambda n: burn(n - 1), countdown(), workers=2):
        seen.append(remaining)
        frontier.put(remaining)
    assert seen == list(reversed(ITEMS))


@pytest.mark.parametrize("burst", [2, LATE])
def test_imap_yields_what_it_has_while_its_input_is_silent(burst):
    caught_up = threading.Event()

    def feed():
        yield from range(burst)
        yield burst if caught_up.wait(3) else -1

    seen = []
    for result in pymr.imap(lambda i: burn(i), feed(), workers=2):
        seen.append(result)
        if len(seen) == burst:
            caught_up.set()
    assert seen == list(range(burst + 1))


class Book:
    chapter = 0


def test_a_late_change_by_the_generator_reaches_only_later_items():
    book = Book()

    def pages():
        for book.chapter in range(3):
            yield from range(N // 3)

    assert run(lambda _: burn(book.chapter), pages()) == [i // (N // 3) for i in ITEMS]


def test_a_walk_can_be_pruned():
    for i in ITEMS:
        os.makedirs(f"tree/{i}/build/deep")

    def visit(entry):
        _, folders, _ = burn(entry)
        folders[:] = [name for name in folders if name != "build"]

    assert len(run(visit, os.walk("tree"))) == N + 1


def test_a_consumer_can_add_to_the_list_that_its_generator_pops():
    pending = list(range(10))

    def drain():
        while pending:
            yield pending.pop(0)

    seen = []
    for result in pymr.imap(lambda i: burn(i), drain(), workers=2):
        seen.append(result)
        pending += [result + 10] * (result + 10 < N)
    assert seen == list(ITEMS)


def test_threads_take_a_generators_fresh_items_all_at_once():
    meeting = threading.Barrier(4, timeout=10)
    rows = ({"n": n} for n in range(4))
    places = pymr.map(lambda row: meeting.wait(), rows, engine="threads", workers=4)
    assert sorted(places) == [0, 1, 2, 3]


@pytest.mark.parametrize("engine", ["auto", "native", "serial"])
@pytest.mark.parametrize("operation", [pymr.map, pymr.imap])
def test_a_generator_that_changes_what_the_function_reads_stays_in_step(operation, engine):
    seen = {}

    def numbers():
        for i in range(5):
            seen[i] = 1
            yield i

    assert list(operation(lambda _: len(seen), numbers(), engine=engine)) == [1, 2, 3, 4, 5]
