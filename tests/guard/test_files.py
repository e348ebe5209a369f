"""Items that share a file see it as the loop would."""

import functools
import os
import sqlite3
import subprocess
import zipfile
from contextlib import closing
from pathlib import Path

from tests.guard.support import ITEMS, LATE, N, burn, often_or_once, run, unless_refused


def append(path, line):
    with open(path, "a") as file:
        print(line, file=file)


def numbers_in(path):
    return [int(word) for word in Path(path).read_text().split()]


@often_or_once
def test_lines_are_appended_once_and_in_order(chosen):
    run(lambda i: burn(i) in chosen and append("journal", i))
    assert numbers_in("journal") == list(chosen)


def test_lines_that_only_late_items_append_are_in_order():
    with unless_refused():
        run(lambda i: burn(i) >= LATE // 2 and append("journal", i))
        assert numbers_in("journal") == list(range(LATE // 2, N))


def test_a_total_that_is_read_and_replaced_misses_no_item():
    total = Path("total")
    total.write_text("0")

    def add(i):
        draft = Path(f"draft-{i}")
        draft.write_text(str(burn(int(total.read_text())) + i))
        os.replace(draft, total)

    run(add)
    assert numbers_in(total) == [sum(ITEMS)]


@often_or_once
def test_an_archive_keeps_every_member(chosen):
    def archive(i):
        if i not in chosen:
            return burn()
        with zipfile.ZipFile("pages.zip", "a") as pages:
            pages.writestr(f"page-{i}", burn("text"))

    run(archive)
    with zipfile.ZipFile("pages.zip") as pages:
        assert pages.namelist() == [f"page-{i}" for i in chosen]


def test_a_scratch_file_holds_the_items_own_data():
    def round_trip(i):
        Path("scratch").write_text(str(i))
        return numbers_in(burn("scratch"))

    assert run(round_trip) == [[i] for i in ITEMS]


def test_a_scratch_file_that_each_item_removes_is_never_there_already():
    def round_trip(i):
        with open("scratch", "x") as file:
            file.write(str(i))
        found = numbers_in(burn("scratch"))
        os.remove("scratch")
        return found

    assert run(round_trip) == [[i] for i in ITEMS]


def test_a_scratch_file_that_a_program_writes_holds_the_items_own_data():
    def convert(i):
        subprocess.run(["sh", "-c", f"printf {i} > converted"], check=True)
        return numbers_in(burn("converted"))

    assert run(convert) == [[i] for i in ITEMS]


@often_or_once
def test_rows_enter_a_database_once_and_in_order(chosen):
    def execute(statement, *values):
        with closing(sqlite3.connect("sales.db", isolation_level=None)) as database:
            database.execute("PRAGMA synchronous = OFF")
            return database.execute(statement, values).fetchall()

    execute("CREATE TABLE sales (item)")
    run(lambda i: burn(i) in chosen and execute("INSERT INTO sales VALUES (?)", i))
    assert execute("SELECT item FROM sales ORDER BY rowid") == [(i,) for i in chosen]


def test_a_file_that_a_late_item_opens_and_caches_loses_no_line():
    rejects = functools.cache(lambda: open("rejects", "w"))

    def check(i):
        if burn(i) >= LATE:
            print(i, file=rejects())

    with unless_refused():
        run(check)
        rejects().close()
        assert numbers_in("rejects") == list(range(LATE, N))


@often_or_once
def test_reads_from_a_descriptor_advance_the_callers_position(chosen):
    Path("tape").write_bytes(bytes(range(N + 1)))
    with open("tape", "rb", buffering=0) as tape:
        descriptor = tape.fileno()
        read = run(lambda i: os.read(descriptor, 1) if burn(i) in chosen else b"")
        assert b"".join(read) + tape.read() == bytes(range(N + 1))
