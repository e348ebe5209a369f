"""Jobs that use connections, files and the standard streams."""

import io
import logging
import os
import sqlite3
import zipfile
from contextlib import closing, redirect_stdout
from functools import partial
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from benchmarks import echo
from benchmarks.hazards.harness import ITEMS, Run, job, scratch_folder, slow


def fetch(host: str, x: int) -> bytes:
    import urllib3

    return urllib3.request("GET", f"http://{host}/{slow(x)}", timeout=1, retries=False).data


@job
def connection_pool(run: Run) -> bool:
    """`f` uses an HTTP connection pool that the caller has used"""
    with echo.serving() as host:
        fetch(host, 0)
        return run(partial(fetch, host), ITEMS) == [b"%d" % x for x in ITEMS]


def append_line(path: Path, x: int) -> None:
    with path.open("a") as file:
        print(slow(x), file=file)


@job
def appended_file(run: Run) -> bool:
    """`f` appends to one file (right: in item order)"""
    with scratch_folder() as folder:
        run(partial(append_line, folder / "journal"), ITEMS)
        return (folder / "journal").read_text().split() == list(map(str, ITEMS))


def add_member(path: Path, x: int) -> None:
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(str(x), slow("text"))


@job
def appended_zip(run: Run) -> bool:
    """`f` adds a member to one zip file"""
    with scratch_folder() as folder:
        run(partial(add_member, folder / "pages.zip"), ITEMS)
        with zipfile.ZipFile(folder / "pages.zip") as archive:
            return archive.namelist() == list(map(str, ITEMS))


def round_trip(path: Path, x: int) -> Any:
    path.write_text(str(x))
    return slow(path).read_text()


@job
def scratch_file(run: Run) -> bool:
    """`f` writes a scratch file with a fixed name, and reads it back"""
    with scratch_folder() as folder:
        return run(partial(round_trip, folder / "scratch"), ITEMS) == list(map(str, ITEMS))


def insert(path: Path, x: int) -> int | None:
    slow(x)
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("PRAGMA synchronous = OFF")
        database.execute("CREATE TABLE IF NOT EXISTS sales (item)")
        return database.execute("INSERT INTO sales VALUES (?)", [x]).lastrowid


@job
def sqlite_by_path(run: Run) -> bool:
    """`f` opens one SQLite file, and returns its new row's id"""
    with scratch_folder() as folder:
        return run(partial(insert, folder / "sales.db"), ITEMS) == [x + 1 for x in ITEMS]


def ask(_: int) -> Any:
    return slow(input())


@job
def standard_input(run: Run) -> bool:
    """`f` reads a line of standard input"""
    answers = list(map(str, ITEMS))
    with scratch_folder() as folder:
        (folder / "answers").write_text("\n".join(answers))
        os.dup2(os.open(folder / "answers", os.O_RDONLY), 0)
        return run(ask, ITEMS) == answers


def chatter(x: int) -> None:
    print(slow(x))
    logging.warning("%d", x)


@job
def output(run: Run) -> bool:
    """`f` prints and logs, and the caller captures both"""
    handler = BufferingHandler(capacity=10 * len(ITEMS))
    logging.root.addHandler(handler)
    with redirect_stdout(io.StringIO()) as printed:
        run(chatter, ITEMS)
    logged = [entry.getMessage() for entry in handler.buffer]
    return printed.getvalue().split() == logged == list(map(str, ITEMS))
