"""Folds on a cluster: pieces are folded where they are read, and merge from worker to worker."""

import functools
import importlib
import operator
import pickle
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import cloudpickle

from pymr._base import runs
from pymr._base.errors import WorkerError
from pymr._driver import progress
from pymr._driver.merging import Fold, Part, merge_here
from pymr._engines import cluster, libraries, remote, transcript, transport
from pymr._engines.deaths import as_worker_error
from pymr._engines.settings import Settings
from pymr._io.chunks import Chunk
from pymr._io.dataset import Dataset, Use
from pymr._io.opening import opener
from pymr._io.source import Source
from pymr._io.stream import Stream
from pymr._jobs.options import Options
from pymr._plan import reading

_PIECES_FOR_A_THREAD = 4
_MOST_ITEMS_SENT = 1 << 19
_FAN_IN = 8


class _Partial(NamedTuple):
    """Of the pieces up to the first that failed.

    The part is pickled here, since Dask would try for ever to move one that cannot be.
    """

    part: bytes
    events: tuple[transcript.Event, ...]
    error: bytes | None
    items: int = 0
    native: int = 0
    failed: int = 0
    first_skipped: BaseException | None = None


def merge_on_cluster(how: Fold[Part], iterables: Sequence[Any], options: Options) -> Part:
    client = options.engine
    workers = cluster.checked_workers(client)
    threads, ways = sum(workers.values()), len(workers) if how.is_shared_out else 1
    submit = functools.partial(client.submit, pure=False)
    dumped, captured = remote.dump_job((how, Settings(1)), how.job)
    job = submit(bytes, dumped)
    # For each share, a stack of (depth, future): a full group of one depth merges into the next.
    stacks: list[list[tuple[int, Any]]] = [[] for _ in range(ways)]
    running = importlib.import_module("distributed").as_completed(loop=client.loop)
    pieces = _Pieces(iterables, how.uses, _PIECES_FOR_A_THREAD * threads, options.chunksize)
    with progress.bar(options.progress, pieces.count) as bar:
        for number, piece in enumerate(pieces):
            leaf = submit(
                _fold_piece,
                job,
                transport.dumps(piece, (captured,), remote.Pickler),
                number,
                ways,
            )
            for way, stack in enumerate(stacks):
                stack.append((0, submit(operator.getitem, leaf, way)))
                while len(stack) >= _FAN_IN and stack[-_FAN_IN][0] == stack[-1][0]:
                    group = [future for _, future in stack[-_FAN_IN:]]
                    stack[-_FAN_IN:] = [(stack[-1][0] + 1, submit(_merge, job, False, *group))]
            running.add(leaf)
            if running.count() > _PIECES_FOR_A_THREAD * threads:
                next(running)
                bar.advance(1)
        roots = [submit(_merge, job, True, *(f for _, f in stack)) for stack in stacks if stack]
        del stacks
        for _ in running if options.progress else ():
            bar.advance(1)
        running.clear()
        partials = _gathered(client, roots)
    log = runs.current()
    log.engine, log.workers = "cluster", threads
    for partial in partials:
        log.count(partial.items, partial.native, partial.failed)
        log.first_skipped = log.first_skipped or partial.first_skipped
        transcript.Player().replay(partial.events)
        if partial.error is not None:
            raise pickle.loads(partial.error)
    if pieces.failure:
        raise pieces.failure
    return how.joined([pickle.loads(each.part) for each in partials] or [how.start(True)])


def _gathered(client: Any, roots: list[Any]) -> list[_Partial]:
    try:
        return client.gather(roots)  # type: ignore[no-any-return]
    except Exception as error:
        if (died := as_worker_error(error)) is error:
            raise
        raise died from error


class _Pieces:
    """Files are divided by their sizes, unread. Anything else is sent from here."""

    def __init__(
        self, iterables: Sequence[Any], uses: Sequence[Use], wanted: int, chunksize: int | None
    ) -> None:
        first, *others = iterables
        is_divisible = isinstance(first, Dataset) and not others
        self._parts_of_files = first.divided(wanted) if is_divisible else None
        # Encoded keys do not travel.
        self._uses = [min(use, Use.KEY) for use in uses]
        self._iterables, self._wanted, self._chunksize = iterables, wanted, chunksize
        self.count = None if self._parts_of_files is None else len(self._parts_of_files)
        self.failure: Exception | None = None

    def __iter__(self) -> Iterator[Any]:
        if self._parts_of_files is not None:
            yield from self._parts_of_files
            return
        source = opener(self._iterables, is_lazy=True, uses=self._uses)()
        if isinstance(source, Stream):
            if source.holds_iterators:
                raise TypeError("items that hold iterators cannot be sent to a cluster")
            reading.load_when_safe(source)
        size = _MOST_ITEMS_SENT
        if source.whole is not None:
            size = -(-len(source.whole) // self._wanted)
            if not all(isinstance(column, range) for column in source.whole.columns):
                size = min(size, _MOST_ITEMS_SENT)
        while len(chunk := source.peek().first(self._chunksize or size)):
            yield chunk.trimmed()
            source.advance(len(chunk))
        self.failure = source.failure


# ---- In the workers ----


def _fold_piece(job: bytes, data: bytes, number: int, ways: int) -> list[_Partial]:
    (how, settings), captured = remote.load_job(job)
    piece = transport.loads(data, captured.__getitem__)
    parts, error = [b""] * ways, None
    with (
        settings.applied(),
        libraries.threads_limited(1),
        transcript.recording() as events,
        runs.apart() as log,
    ):
        try:
            source = Source(piece) if isinstance(piece, Chunk) else _opened(piece, how.uses)
            total = how.packed(merge_here(how, source, Options(workers=1), False), False)
            parts = list(map(_dumped_part, how.shares(total, number, ways)))
        except BaseException as raised:  # a SystemExit would end the worker
            error = _dumped_error(raised if isinstance(piece, Chunk) else piece.located(raised))
    if (skipped := log.first_skipped) and not isinstance(piece, Chunk):
        skipped = piece.located(skipped)
    counts = log.items or 0, log.native, log.failed
    first = _Partial(parts[0], tuple(_portable(events)), error, *counts, skipped)
    return [first, *(_Partial(part, (), error) for part in parts[1:])]


def _portable(events: list[transcript.Event]) -> list[transcript.Event]:
    try:
        cloudpickle.dumps(events)
    except Exception:
        return [transport.printable(event, (), cloudpickle.Pickler) for event in events]
    return events


def _opened(piece: Dataset, uses: Sequence[Use]) -> Source:
    try:
        return piece.open([], uses, 1)
    except OSError as error:
        raise WorkerError(
            f"a worker cannot read {error.filename} ({error.strerror}). "
            "Every worker needs it at that path."
        ) from None


def _merge(job: bytes, is_from_the_start: bool, *partials: _Partial) -> _Partial:
    (how, settings), _ = remote.load_job(job)
    events: list[transcript.Event] = []
    for partial in partials:
        events += partial.events
        if partial.error is not None:
            return _Partial(b"", tuple(events), partial.error)
    try:
        parts = [pickle.loads(partial.part) for partial in partials]
        with settings.applied():
            total = how.start(is_from_the_start)
            for part in parts:
                total = how.merge(total, part, is_from_the_start)
            merged = _dumped_part(how.packed(total, is_from_the_start))
        items, native, failed = map(
            sum, zip(*((p.items, p.native, p.failed) for p in partials), strict=True)
        )
        skipped = next(filter(None, (each.first_skipped for each in partials)), None)
        return _Partial(merged, tuple(events), None, items, native, failed, skipped)
    except BaseException as error:
        return _Partial(b"", tuple(events), _dumped_error(error))


def _dumped_part(part: object) -> bytes:
    try:
        return bytes(cloudpickle.dumps(part))
    except Exception as why:
        raise pickle.PicklingError(
            f"a value to be reduced cannot be pickled ({why}). Use plain data on a cluster."
        ) from None


def _dumped_error(error: BaseException) -> bytes:
    try:
        return transport.dumps(error, (), cloudpickle.Pickler)
    except Exception as why:
        return pickle.dumps(pickle.PicklingError(f"{error!r} cannot be pickled ({why})"))
