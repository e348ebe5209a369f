"""Divides a chunk whose worker was lost into the items that have ended, and those that have not."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from pymr._engines.base import Reply
from pymr._engines.journal import Entry
from pymr._io.chunks import Chunk
from pymr._jobs.job import Job


class Piece(NamedTuple):
    chunk: Chunk
    # Where there is none, it must be sent again. Its first item has had so many tries.
    reply: Reply | None
    tries: int = 0


def pieces(job: Job, chunk: Chunk, lost: Reply, tries: int | None) -> Iterator[Piece]:
    """`tries` is what the chunk was submitted with."""
    loss = lost.loss
    assert loss
    assert isinstance(lost.error, Exception)
    ended = {entry.position: entry for entry in loss.entries}
    used = {chunk.position(0): tries or 0}
    if loss.position is not None:
        used[loss.position] = loss.tries
        if loss.tries > job.policy.retries:
            ended[loss.position] = Entry(loss.position, None, lost.error, [])

    def kind(position: int) -> object:
        return True if position in ended else str(position) if used.get(position) else False

    positions = itertools.islice(chunk.each_position(), len(chunk))
    for _, group in itertools.groupby(positions, kind):
        run = list(group)
        piece, chunk = chunk.first(len(run)), chunk.after(len(run))
        if run[0] in ended:
            yield Piece(piece, _replayed(job, piece, [ended[position] for position in run]))
        else:
            yield Piece(piece, None, used.get(run[0], 0))


def _replayed(job: Job, chunk: Chunk, entries: list[Entry]) -> Reply:
    outcome = job.replay(chunk, [(entry.result, entry.error) for entry in entries])
    events = tuple(event for entry in entries[: outcome.done + 1] for event in entry.events)
    # They must not go back to the caller, whom one of them would kill.
    return Reply(
        outcome.done,
        outcome.results,
        outcome.error,
        events,
        failures=outcome.failures,
        left_trace=True,
    )
