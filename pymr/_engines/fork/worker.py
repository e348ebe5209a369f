"""The life of a forked worker: it answers requests until it is killed."""

import contextlib
import functools
import os
import signal
from time import perf_counter
from typing import Any

from pymr._base.modules import loaded
from pymr._engines import libraries, transport
from pymr._engines.base import Reply, Task, perform
from pymr._engines.fork.channel import Channel
from pymr._engines.fork.children import flush_streams
from pymr._engines.fork.conduct import Recalled
from pymr._engines.fork.messages import Answer, Board, Receipt, Request
from pymr._engines.journal import Journal
from pymr._guard import descriptors, reseeding, watch
from pymr._guard.reach import Reach
from pymr._io.chunks import Chunk
from pymr._native._lists import add_by_id
from pymr._native.cores import worker_share


class ForkedWorker:
    """It is made in the caller, and each child serves from its own copy."""

    def __init__(self, task: Task, share: int, own: Reach, board: Board) -> None:
        self.task = task
        self._share = self._library_threads = share
        self._own = own
        self._board = board
        self._is_limited = False
        self._uses_libraries = watch.uses_libraries(own)
        self._endings = reseeding.Endings(own.unwatched_generators)
        self._position = 0
        self._is_in_a_chunk = False
        self._may_start_item = lambda: not board.is_to_stop(self._position)
        # What both sides have, and so need not copy.
        self.tables: transport.Tables = (own.objects,)
        # Set by the caller before each fork.
        self.seat = 0
        self.inherited: Chunk | None = None
        self.journal: Journal | None = None

    def serve(self, channel: Channel, kept: list[int]) -> None:
        signal.signal(signal.SIGINT, self._on_interrupt)
        worker_share.set(self._share)
        self._set_up(kept)
        while True:
            request: Request = channel.receive_head()
            started = perf_counter()
            chunk, received = channel.receive_body(lambda body: self._chunk(request, body))  # noqa: B023
            answer = self._answer(chunk, request.seconds, received)
            receipt = Receipt(list(map(id, received)), answer.left_trace, perf_counter() - started)
            channel.send(receipt, answer.pickled_reply)

    def _set_up(self, kept: list[int]) -> None:
        self._has_hung_up = descriptors.hang_up_connections()
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        # Its queues and proxies expect this of any child that uses them.
        if helpers := loaded("multiprocessing.util"):
            helpers._run_after_forkers()

    def _chunk(self, request: Request, body: Any) -> tuple[Chunk, list[Any]]:
        span, inherited = request.span, self.inherited
        if span is None or inherited is None:
            return transport.load_pair(body, transport.finder(self.tables))
        return Chunk(inherited.columns, span.start, span.stop, inherited.positions), []

    def _answer(self, chunk: Chunk, seconds: float, received: list[Any]) -> Answer:
        items = watch.of_any_items(chunk)
        reply = self._perform(chunk, seconds, items)
        if self._has_hung_up and isinstance(reply.error, ConnectionError):
            reply.error.add_note("pymr: a forked worker cannot use the caller's TCP connections")
        tables = self._tables_for(items, received)
        body = transport.dump_reply(
            reply, chunk, tables, lambda: items.changed() or self._own.changed()
        )
        return Answer(body, left_trace=True)

    def _tables_for(self, items: Reach, received: list[Any]) -> transport.Tables:
        if self.inherited is not None:
            return *self.tables, transport.by_owner(items.instances), items.objects
        sent: dict[int, Any] = {}
        add_by_id(received, sent)
        return *self.tables, sent

    def _perform(self, chunk: Chunk, seconds: float, items: Reach) -> Reply:
        if not self._is_limited and (self._uses_libraries or watch.uses_libraries(items)):
            self._is_limited = True
            libraries.limit_in_fork(self._library_threads)
        self._position = chunk.position(0)
        reply, writer = Reply.stopped(), None
        if self.journal and self.journal.is_on:
            writer = self.journal.writer(lambda file: self._journal_pickler(file, items))
        self._endings.start()
        with contextlib.suppress(KeyboardInterrupt, Recalled):
            try:
                self._is_in_a_chunk = True
                if not self._is_to_stop():
                    reply = perform(self.task, chunk, seconds, self._may_start_item, writer)
            finally:
                self._is_in_a_chunk = False
        # Bytes written below the recorder would be lost when the worker is killed.
        flush_streams()
        has_run = reply.done or reply.error is not None
        return reply._replace(generator_states=self._endings.states()) if has_run else reply

    def _journal_pickler(self, file: Any, items: Reach) -> Any:
        return transport.pickler(file, self._fixed_tables)

    @functools.cached_property
    def _fixed_tables(self) -> transport.Tables:
        return transport.only_fixed(self.tables)

    def _is_to_stop(self) -> bool:
        return self._board.is_to_stop(self._position)

    def _on_interrupt(self, *_: object) -> None:
        """Ctrl-C comes to every worker too, but what it means is the caller's to say."""
        if self._is_in_a_chunk and self._is_to_stop():
            self._is_in_a_chunk = False
            raise KeyboardInterrupt
