"""What some items do, besides changing state, while the caller runs them."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable
from time import time_ns
from types import CodeType, FrameType
from typing import Any

from pymr._base import subprocesses
from pymr._engines import procfs, transcript
from pymr._guard import descriptors, effects, obstacles, traces, unaudited
from pymr._guard.effects import HARMLESS, Act, Effect
from pymr._guard.obstacles import Obstacle
from pymr._guard.traces import Counters

# The share of the time that other native threads may use without being suspected.
_BACKGROUND_SHARE = 0.02
# Noting each call slows an item down, so it stops after this many.
_MOST_CALLS = 50_000
# A file's times come from a clock that ticks this coarsely.
_TICK_NANOSECONDS = 10_000_000


class Observation:
    """A context to run the items in. Its findings are there afterwards."""

    def __init__(self, may_use_threads: bool, notes_code: bool) -> None:
        self.paths: set[Effect] = set()
        # Databases that were opened and left as they were.
        self.queried: set[str] = set()
        self.code: dict[int, tuple[CodeType, dict[str, Any]]] = {}
        self.has_effects = self.has_unseen_writes = False
        # Something that no worker could do in the caller's place.
        self.misconduct: Obstacle | None = None
        self._may_use_threads = may_use_threads
        self._notes_code = notes_code
        self._calls = self._bytes_of_output = 0
        self._databases: dict[str, object] = {}
        self._has_launched = False

    def __enter__(self) -> None:
        self._modules = len(sys.modules)
        self._threads = threading.enumerate()
        self._offsets = descriptors.offsets()
        self._children = subprocesses.children_of_this_thread()
        self._thread_seconds = self._native_thread_seconds()
        self._started = time_ns()
        self._hooks = contextlib.ExitStack()
        self._hooks.enter_context(
            effects.listening(self._on_effect, threading.get_ident(), hears_reads=True)
        )
        self._hooks.enter_context(unaudited.hearing())
        self._hooks.enter_context(transcript.output_through(self._write_output))
        self._counters = Counters.now()
        if self._notes_code:
            self._hooks.callback(sys.setprofile, None)
            sys.setprofile(self._on_call)

    def __exit__(self, *exception: object) -> None:
        self._hooks.close()
        self._spent = Counters.now().since(self._counters)
        self.has_written = self._spent.bytes_written > self._bytes_of_output
        self.has_imported = len(sys.modules) != self._modules
        threads = self._native_thread_seconds()
        self._background = sum(x - self._thread_seconds.get(k, 0.0) for k, x in threads.items())
        self._find_unseen_writes()
        self.misconduct = self.misconduct or self._leftovers()

    def may_have_used_a_server(self, seconds: float) -> bool:
        """Through a connection that was open already, or that C code made."""
        spent = self._spent
        is_suspect = spent.suggest_a_connection or bool(
            spent.waits and descriptors.tcp_connections()
        )
        return is_suspect and not self.has_driven_threads(seconds)

    def has_driven_threads(self, seconds: float) -> bool:
        return self._background > _BACKGROUND_SHARE * seconds

    def _native_thread_seconds(self) -> dict[int, float]:
        # BLAS threads spin for a while after any use, which must not count against plain Python.
        return procfs.native_thread_seconds() if self._may_use_threads else {}

    def _write_output(self, write: Callable[..., Any], *args: Any) -> Any:
        """A worker's output is only recorded, so it is no trace."""
        before, so_far = traces.bytes_written(), self._bytes_of_output
        try:
            return write(*args)
        finally:
            self._bytes_of_output = so_far + traces.bytes_written() - before

    def _on_call(self, frame: FrameType, event: str, arg: object) -> None:
        if event == "call":
            self.code[id(frame.f_code)] = frame.f_code, frame.f_globals
        self._calls += 1
        if self._calls > _MOST_CALLS:
            sys.setprofile(None)

    def _on_effect(self, effect: Effect) -> None:
        act, path = effect
        if act is Act.PROMPT:
            self.misconduct = obstacles.STANDARD_INPUT
        elif act is Act.QUERY:
            self._databases.setdefault(path, traces.signature(path))
        else:
            self.has_effects |= act not in HARMLESS
            self._has_launched |= act is Act.LAUNCH
            self.paths.update([effect] if path else [])

    def _find_unseen_writes(self) -> None:
        """A subprocess or C code may have written a file that Python then only read."""
        may_have_written = self._has_launched or self.has_written
        for path, before in self._databases.items():
            # Two writes within a tick leave the same signature.
            if traces.signature(path) != before or (self.has_written and self._is_fresh(path)):
                self._note_unseen_write(Effect(Act.APPEND, path))
            else:
                self.queried.add(path)
        written = {path for act, path in self.paths if act not in HARMLESS}
        for act, path in list(self.paths) if may_have_written else ():
            is_file = act is Act.READ or os.path.isfile(path)
            if is_file and path not in written and self._is_fresh(path):
                self._note_unseen_write(Effect(Act.WRITE, path))

    def _note_unseen_write(self, effect: Effect) -> None:
        self.paths.add(effect)
        self.has_effects = self.has_unseen_writes = True

    def _is_fresh(self, path: str) -> bool:
        try:
            return os.stat(path).st_mtime_ns >= self._started - _TICK_NANOSECONDS
        except OSError:
            return True

    def _leftovers(self) -> Obstacle | None:
        if traces.leaves_a_thread(self._threads):
            return obstacles.LINGERING_THREAD
        if self._has_launched and subprocesses.children_of_this_thread() - self._children:
            return Obstacle("it leaves a process running")
        for descriptor, offset in descriptors.offsets().items():
            if self._offsets.get(descriptor, offset) != offset:
                return Obstacle(
                    f"it uses {descriptors.name_of(descriptor)}, which the caller has open"
                )
        return None
