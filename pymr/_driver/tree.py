"""Folds on a cluster: pieces are folded where they are read, and merge from worker to worker."""

import functools
import operator
import os
import pickle
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import cloudpickle

from pymr._base import runs
from pymr._base.errors import WorkerError
from pymr._driver import progress
from pymr._driver.merging import Fold, Part, merge_here
from pymr._engines import libraries, remote, transcript, transport
from pymr._engines.cluster.graph import Deferred, Graph, Step
from pymr._engines.cluster.watch import Watch, most_workers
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
_MOST_WORKERS_FORESEEN = 16
# Of the pieces that have been read from a stream. The rest go to a temporary file.
_MOST_BYTES_KEPT = 1 << 26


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
    watch = Watch(options.engine)
    workers = watch.workers().ready
    threads, ways = sum(workers.values()), len(workers) if how.is_shared_out else 1
    # An adaptive cluster grows only if it is shown work for more workers.
    growth = max(1, min(most_workers(options.engine), _MOST_WORKERS_FORESEEN) / len(workers))
    wanted = int(_PIECES_FOR_A_THREAD * threads * growth)
    with (
        closing(_Pieces(iterables, how.uses, wanted, options.chunksize)) as pieces,
        closing(Graph(watch, how.job.policy.outlives_workers)) as graph,
        progress.bar(options.progress, pieces.count) as bar,
    ):
        tree, running = _Tree(how, graph, ways, options), set[Step]()

        def wait_until(count: int) -> None:
            while len(running) > count:
                done = graph.wait(running)
                running.difference_update(done)
                graph.release(done)
                bar.advance(len(done))

        for number, piece in enumerate(pieces.pickled(tree.captured)):
            running.add(tree.add(piece, number))
            wait_until(wanted)
        roots = tree.roots()
        wait_until(0 if options.progress else wanted)
        graph.release(running)
        for root in roots:
            graph.wait([root])
        partials = [root.answer.result() for root in roots]
    threads = max(threads, sum(watch.roster.latest.ready.values()))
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


class _Tree:
    """Each share has a stack of (depth, step): a full group of one depth merges into the next."""

    def __init__(self, how: Fold[Any], graph: Graph, ways: int, options: Options) -> None:
        self._how, self._graph, self._ways, self._options = how, graph, ways, options
        dumped, self.captured = remote.dump_job((how, Settings(1)), how.job)
        self._job = graph.add(Step(bytes, dumped))
        self._stacks: list[list[tuple[int, Step]]] = [[] for _ in range(ways)]

    def add(self, piece: Callable[[], bytes], number: int) -> Step:
        """The step that folds it, which the caller must release."""
        graph, job = self._graph, self._how.job
        leaf = Step(_fold_piece, self._job, Deferred(piece), number, self._ways)
        if job.policy.outlives_workers and job.is_worth_moving:
            leaf.marked(instead=functools.partial(self._chunk_by_chunk, piece, number))
        graph.add(leaf)
        for way, stack in enumerate(self._stacks):
            stack.append((0, graph.add(Step(operator.getitem, leaf, way))))
            while len(stack) >= _FAN_IN and stack[-_FAN_IN][0] == stack[-1][0]:
                stack[-_FAN_IN:] = [(stack[-1][0] + 1, self._merged(stack[-_FAN_IN:], False))]
        return leaf

    def roots(self) -> list[Step]:
        return [self._merged(stack, True) for stack in self._stacks if stack]

    def _merged(self, group: list[tuple[int, Step]], is_root: bool) -> Step:
        steps = [step for _, step in group]
        merged = self._graph.add(Step(_merge, self._job, is_root, *steps), is_fetched=is_root)
        self._graph.release(steps)
        return merged

    def _chunk_by_chunk(self, pickled: Callable[[], bytes], number: int) -> list[_Partial]:
        """For a piece that was running at a death: the cluster's engine can find the item."""
        piece = transport.loads(pickled(), self.captured.__getitem__)
        options = Options(self._options.given_workers, engine=self._options.engine)
        return _folded(self._how, piece, number, self._ways, options)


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
        self._spool = tempfile.SpooledTemporaryFile(_MOST_BYTES_KEPT)  # noqa: SIM115

    def close(self) -> None:
        self._spool.close()

    def pickled(self, captured: transport.Shared) -> Iterator[Callable[[], bytes]]:
        """Each can be had until the fold ends, in case its worker stalls or dies."""
        for piece, is_small in self._each():
            dump = functools.partial(transport.dumps, piece, (captured,), remote.Pickler)
            if is_small:
                yield dump
            else:
                start = self._spool.seek(0, os.SEEK_END)
                yield functools.partial(self._unspooled, start, self._spool.write(dump()))

    def _unspooled(self, start: int, size: int) -> bytes:
        self._spool.seek(start)
        return self._spool.read(size)

    def _each(self) -> Iterator[tuple[Any, bool]]:
        """With each, whether it refers to items that exist anyway."""
        if self._parts_of_files is not None:
            yield from ((part, True) for part in self._parts_of_files)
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
            yield chunk.trimmed(), source.whole is not None
            source.advance(len(chunk))
        self.failure = source.failure


# ---- In the workers ----


def _fold_piece(job: bytes, data: bytes, number: int, ways: int) -> list[_Partial]:
    (how, settings), captured = remote.load_job(job)
    piece = transport.loads(data, captured.__getitem__)
    with settings.applied(), libraries.threads_limited(1):
        return _folded(how, piece, number, ways, Options(workers=1))


def _folded(how: Fold[Any], piece: Any, number: int, ways: int, options: Options) -> list[_Partial]:
    parts, error = [b""] * ways, None
    with transcript.recording() as events, runs.apart() as log:
        try:
            source = Source(piece) if isinstance(piece, Chunk) else _opened(piece, how.uses)
            total = how.packed(merge_here(how, source, options, False), False)
            parts = list(map(_dumped_part, how.shares(total, number, ways)))
        except BaseException as raised:  # a SystemExit would end the worker
            placed = raised if isinstance(piece, Chunk) else piece.located(raised)
            if options.is_cluster and isinstance(raised, KeyboardInterrupt | WorkerError):
                raise placed from raised.__cause__
            error = _dumped_error(placed)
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
