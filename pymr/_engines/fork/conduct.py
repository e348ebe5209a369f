"""Supervises what a worker of `auto` does outside its process."""

import sys
import threading
import time
from typing import Any, NamedTuple, NoReturn

from pymr._engines import procfs
from pymr._engines.fork.messages import Board
from pymr._engines.fork.spool import Spool
from pymr._guard import obstacles, origins
from pymr._guard.descriptors import Decoys
from pymr._guard.effects import HARMLESS, Act, Effect
from pymr._guard.obstacles import Obstacle
from pymr._guard.paths import Ledger
from pymr._guard.traces import Counters
from pymr._jobs import alarm

# Appending is taken to be safe out of turn once this many files have each had one item's.
_FILES_TO_TRUST_APPENDS = 32
# A worker waits this long in all before it takes it that items replace no file of another's.
_CAREFUL_SECONDS = 0.25
_ITEMS_TO_SHOW_THE_USUAL = 2
_TURNS_FOR_A_NEW_PLACE = 4
_FRAMES_IN_A_PLACE = 4
_NOTICEABLE_WAIT = 0.1
# The chunk whose turn it is may be waiting for a lock that this one holds, if it idles this long.
_STALLED_SECONDS = 2.0
_IDLE_SHARE = 0.01
_FIRST_NAP, _LONGEST_NAP = 50e-6, 0.005
_HELD_BACK = {Act.CONNECT: "it uses the network", Act.LAUNCH: "it starts a process"}


class Recalled(BaseException):
    """Ends an item that the caller will run in the worker's place."""


class Terms(NamedTuple):
    """What the items that ran in the caller have shown about effects."""

    # If not, the first effect is held back, and the item is handed to the caller.
    expects_effects: bool = False
    # Whether C code could be talking to a server while the worker waits.
    may_wait_unseen: bool = False
    paths: frozenset[Effect] = frozenset()
    # Databases that were opened and left as they were.
    queried: frozenset[str] = frozenset()
    # Up to this position writes wait their turn, so that a shared file is found in good order.
    careful_until: int = 0


class Conduct:
    def __init__(
        self, terms: Terms, board: Board, ledger: Ledger, spool: Spool, decoys: Decoys
    ) -> None:
        self._terms = terms
        self._board = board
        self._ledger = ledger
        self._spool = spool
        self._decoys = decoys
        self.has_launched = False
        self._takes_locks = False
        self._turnstile = board.turnstile()
        self.may_start_item = self._turnstile.admits
        self._turns_owed: dict[object, int] = {}
        self._shared: str | None = None
        self._born = time.monotonic()
        self._seconds_waited = 0.0

    def start(self, position: int) -> None:
        """Called before each chunk."""
        self.refusal: Obstacle | None = None
        self.refusals = 0
        # Whether the chunk is being run only to check something, and may have no effect at all.
        self.is_rehearsal = False
        self.threads = threading.enumerate()
        self._position = self._turnstile.position = position
        self._started_earlier = self._turnstile.count
        self._is_waiting = False
        # Sending on a socket is neither audited nor counted.
        self._has_acted = self._decoys.has_opened_a_socket()
        self._before = self._counters()

    @property
    def _item(self) -> int:
        """The position of the one in hand."""
        return self._position + self._turnstile.count - self._started_earlier - 1

    def _counters(self) -> Counters:
        """Without the writes that went to one of pymr's own files."""
        now = Counters.now()
        caught = self._spool.bytes_written + self._decoys.bytes_written + self._ledger.bytes_written
        return now._replace(bytes_written=now.bytes_written - caught)

    def has_left_trace(self) -> bool:
        if self._has_acted or self._is_waiting:
            return self._has_acted
        spent = self._counters().since(self._before)
        may_have_talked = self._terms.may_wait_unseen and spent.suggest_a_connection
        return spent.bytes_written > 0 or may_have_talked or self._decoys.has_opened_a_socket()

    def on_effect(self, effect: Effect) -> None:
        act, path = effect
        if act is Act.QUERY:
            act = Act.READ if path in self._terms.queried else Act.APPEND
        self._takes_locks |= act is Act.LOCK
        if act in HARMLESS:
            if path and self._terms.expects_effects:
                self._claim(Effect(act, path))
            return
        if act is Act.PROMPT:
            self.refuse(obstacles.STANDARD_INPUT)
        is_unexpected = not (self._terms.expects_effects or self.has_left_trace())
        if self.refusal or self.is_rehearsal or is_unexpected:
            self.refuse(obstacles.effect(_HELD_BACK.get(act, f"it writes to {path}")))
        if path:
            self._claim(Effect(act, path))
        self._has_acted = True
        self.has_launched |= act is Act.LAUNCH

    def refuse(self, obstacle: Obstacle) -> NoReturn:
        self.refusal = self.refusal or obstacle
        self.refusals += 1
        raise Recalled

    def _claim(self, effect: Effect) -> None:
        if self._should_wait(effect.act):
            self._wait_for_turn()
        is_in_turn = self._board.frontier >= self._position
        others = self._ledger.enter(effect, self._item, is_in_turn)
        if others and not is_in_turn:
            self._wait_for_turn()
            others = self._ledger.enter(effect, self._item, True)
        if others:
            self._shared = effect.path
        if any(other > self._item for other in others):
            self.refuse(obstacles.sharing(effect.path))

    def _should_wait(self, act: Act) -> bool:
        """Though no other item is known to use the path."""
        ledger = self._ledger
        if self._takes_locks:
            return False
        if self._is_at_a_new_place():
            return True
        if act is Act.APPEND:
            return len(ledger.appended) < _FILES_TO_TRUST_APPENDS or bool(ledger.shared_acts)
        is_early = self._position < self._terms.careful_until
        is_careful = is_early and act is Act.WRITE and self._seconds_waited < _CAREFUL_SECONDS
        return is_careful or self._must_all_wait

    def _is_at_a_new_place(self) -> bool:
        """In the code. What only later items do is often to a file that they share."""
        frame: Any = sys._getframe()
        lines: list[tuple[int, int]] = []
        while frame and len(lines) < _FRAMES_IN_A_PLACE:
            if origins.of_file(frame.f_code.co_filename) is origins.Origin.OWN:
                lines.append((id(frame.f_code), frame.f_lineno))
            frame = frame.f_back
        is_late = self._turnstile.count > _ITEMS_TO_SHOW_THE_USUAL
        left = self._turns_owed.setdefault(tuple(lines), _TURNS_FOR_A_NEW_PLACE * is_late)
        self._turns_owed[tuple(lines)] = max(0, left - 1)
        return left > 0

    @property
    def _must_all_wait(self) -> bool:
        """Any path may be the next that is shared, unless all that items share is a log."""
        return bool(self._ledger.shared_acts - {Act.APPEND})

    def contention(self) -> Obstacle | None:
        """Taking turns is exact, but may leave nothing to gain from workers."""
        age = time.monotonic() - self._born
        is_slowed = self._seconds_waited > max(_NOTICEABLE_WAIT, age / 3)
        if self._shared and (is_slowed or self._must_all_wait):
            return obstacles.sharing(self._shared)
        return None

    def _wait_for_turn(self) -> None:
        if self._board.frontier < self._position:
            with alarm.paused():
                self._wait()

    def _wait(self) -> None:
        self._has_acted = self.has_left_trace()
        nap, started = _FIRST_NAP, time.monotonic()
        leader = _Leader(self._board)
        try:
            self._is_waiting = True
            while self._board.frontier < self._position:
                if self._board.is_ending:
                    raise KeyboardInterrupt
                if leader.has_stalled():
                    # The ledger still shows a clash, and that is better than a deadlock.
                    self._takes_locks = True
                    return
                time.sleep(nap)
                nap = min(1.2 * nap, _LONGEST_NAP)
        finally:
            self._is_waiting, self._before = False, self._counters()
            self._seconds_waited += time.monotonic() - started


class _Leader:
    """The worker whose turn it is."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._since = time.monotonic()
        self._seen = self._reading()

    def _reading(self) -> tuple[int, int, float]:
        pid = self._board.leader
        return self._board.frontier, pid, procfs.cpu_seconds(pid) if pid else 0.0

    def has_stalled(self) -> bool:
        if time.monotonic() - self._since < _STALLED_SECONDS:
            return False
        before, self._seen, self._since = self._seen, self._reading(), time.monotonic()
        is_idle = self._seen[2] - before[2] < _IDLE_SHARE * _STALLED_SECONDS
        pid = self._seen[1]
        return (
            bool(pid) and self._seen[:2] == before[:2] and is_idle and not procfs.has_children(pid)
        )
