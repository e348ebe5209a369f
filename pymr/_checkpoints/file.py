"""The SQLite file. docs/checkpoints.md describes its format, which every later release must read.

Each read or write has a connection of its own, so that no fork inherits one.
"""

import contextlib
import json
import os
import sqlite3
import stat
import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

from pymr._base.errors import CheckpointError
from pymr._checkpoints.locking import FileLock, no_forks

FORMAT = 1
# An item's digest has this many bytes.
DIGEST_SIZE = 8

_APPLICATION_ID = int.from_bytes(b"pymr")
_MAGIC = b"SQLite format 3\0"
# The magic, `user_version` and `application_id`.
_HEADER = struct.Struct(">16s44xi4xi")
_TABLES = (
    "job (description TEXT NOT NULL, crc INTEGER NOT NULL)",
    "blocks (start INTEGER PRIMARY KEY, stop INTEGER NOT NULL, crc INTEGER NOT NULL,"
    " items BLOB NOT NULL)",
    "results (start INTEGER, part INTEGER, data BLOB NOT NULL, PRIMARY KEY (start, part))",
)
# SQLite takes no value over a gigabyte.
_PART_BYTES = 1 << 24
# For someone who is looking at the file with another program.
_BUSY_SECONDS = 5.0
_START_AGAIN = "Pass another path, or delete the file to start again."


class Block(NamedTuple):
    """The digests and the pickled results of the items from `start` to `stop`."""

    start: int
    stop: int
    items: bytes
    results: bytes

    def crc(self) -> int:
        place = struct.pack("<qq", self.start, self.stop)
        return zlib.crc32(self.results, zlib.crc32(self.items, zlib.crc32(place)))


class CheckpointFile:
    """Opening it takes its lock, and checks all of it. `job` is None for a new one."""

    def __init__(self, path: str) -> None:
        self.name = path
        # The function may change the working directory.
        self._path = os.path.realpath(path)
        self.job: dict[str, Any] | None = None
        # Of the blocks that it had when it was opened, in order.
        self.spans: list[range] = []
        with self._explaining("opened"):
            if os.path.exists(self._path) and not stat.S_ISREG(os.stat(self._path).st_mode):
                raise self.error("is not a regular file. Pass another path.")
            self.lock = FileLock(f"{self._path}-lock")
        try:
            self._open()
        except BaseException:
            self.lock.release()
            raise

    def error(self, problem: str) -> CheckpointError:
        return CheckpointError(f"the checkpoint {self.name} {problem}")

    def refusal(self, problem: str, remedy: str = "") -> CheckpointError:
        start_again = _START_AGAIN.replace("Pass", "Or pass") if remedy else _START_AGAIN
        return self.error(f"{problem}.\n{remedy} {start_again}".replace("\n ", "\n"))

    def _open(self) -> None:
        with self._explaining("opened"), open(self._path, "a+b") as file:
            file.seek(0)
            self._check_header(file.read(_HEADER.size))
        with self._connection("opened") as database:
            # Reading has rolled back what a killed call had half written, which may be everything.
            if not database.execute("PRAGMA page_count").fetchone()[0]:
                _create(database)
            elif database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise self._damage("its pages are inconsistent")
            for (start,) in database.execute("SELECT start FROM blocks ORDER BY start").fetchall():
                self.spans.append(range(start, self._block(database, start).stop))
            if self.spans:
                self.job = self._job(database)

    def _check_header(self, header: bytes) -> None:
        """Not through SQLite, which would replay the journal of a file that is not ours."""
        if not header:
            return
        magic, version, application = _HEADER.unpack(header.ljust(_HEADER.size, b"\0"))
        if (magic, application) != (_MAGIC, _APPLICATION_ID):
            raise self.error("is some other kind of file, or is damaged. Pass another path.")
        if version > FORMAT:
            raise self.error(
                f"is from a newer release of pymr: it has format {version}, and this one reads "
                f"up to {FORMAT}. Upgrade pymr, or pass another path."
            )
        if version < 1:
            raise self._damage("it has no format version")

    def _job(self, database: sqlite3.Connection) -> dict[str, Any]:
        query = "SELECT CAST(description AS BLOB), crc FROM job"
        description, crc = database.execute(query).fetchone() or (None, None)
        if description is None or zlib.crc32(description) != crc:
            raise self._damage("the description of its job fails its checksum")
        return dict(json.loads(description))

    def _block(self, database: sqlite3.Connection, start: int) -> Block:
        query = "SELECT stop, items, crc FROM blocks WHERE start = ?"
        stop, items, crc = database.execute(query, [start]).fetchone() or (start, b"", None)
        parts = database.execute("SELECT data FROM results WHERE start = ? ORDER BY part", [start])
        # Damage may have given a cell another type.
        with contextlib.suppress(TypeError, struct.error):
            block = Block(start, stop, items, b"".join(data for (data,) in parts))
            if block.crc() == crc:
                return block
        raise self._damage(f"the results from index {start} fail their checksum")

    def read(self, start: int) -> Block:
        with self._connection("read") as database:
            return self._block(database, start)

    def write(self, job: dict[str, Any], changes: Iterable[Block | range]) -> None:
        """All or nothing. A range takes back the blocks that start in it."""
        description = json.dumps(job)
        with self._connection("written") as database:
            database.execute("BEGIN IMMEDIATE")
            database.execute("DELETE FROM job")
            crc = zlib.crc32(description.encode())
            database.execute("INSERT INTO job VALUES (?, ?)", [description, crc])
            for change in changes:
                for table in ("blocks", "results"):
                    query = f"DELETE FROM {table} WHERE start >= ? AND start < ?"
                    database.execute(query, [change.start, change.stop])
                if isinstance(change, Block):
                    _insert(database, change)
            database.execute("COMMIT")

    @contextlib.contextmanager
    def _connection(self, action: str) -> Iterator[sqlite3.Connection]:
        address = f"file:{quote(os.fsencode(self._path))}?mode=rw"
        with self._explaining(action), no_forks():
            database = sqlite3.connect(
                address, timeout=_BUSY_SECONDS, isolation_level=None, uri=True
            )
            with contextlib.closing(database):
                yield database

    @contextlib.contextmanager
    def _explaining(self, action: str) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, UnicodeDecodeError) as cause:
            raise self._explained(cause, action) from cause

    def _explained(self, cause: Exception, action: str) -> CheckpointError:
        code = getattr(cause, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
        if isinstance(cause, BlockingIOError) or code == sqlite3.SQLITE_BUSY:
            return self.error(
                "is in use. Wait for that call to end, or close its iterator, or pass another path."
            )
        is_malformed = code in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
        if is_malformed and not isinstance(cause, OSError):
            return self._damage(str(cause))
        problem = f"cannot be {action}: {getattr(cause, 'strerror', None) or cause}."
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            problem += "\nIt keeps what was saved. If the disk is full, make room and call again."
        return self.error(problem)

    def _damage(self, sign: str) -> CheckpointError:
        return self.refusal(f"is damaged: {sign}")


def _create(database: sqlite3.Connection) -> None:
    database.execute("BEGIN IMMEDIATE")
    database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {FORMAT}")
    for table in _TABLES:
        database.execute(f"CREATE TABLE {table}")
    database.execute("COMMIT")


def _insert(database: sqlite3.Connection, block: Block) -> None:
    row = block.start, block.stop, block.crc(), block.items
    database.execute("INSERT INTO blocks VALUES (?, ?, ?, ?)", row)
    data = memoryview(block.results)
    for part, offset in enumerate(range(0, len(data), _PART_BYTES)):
        piece = block.start, part, data[offset : offset + _PART_BYTES]
        database.execute("INSERT INTO results VALUES (?, ?, ?)", piece)
