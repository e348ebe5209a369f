"""Supervises what a worker of `auto` does outside its process."""

import threading
import time
from collections.abc import Callable
from typing import NamedTuple, NoReturn

from pymr._engines.base import Setback
from pymr._engines.messages import Board
from pymr._guard.effects import Act, Counters, Effect
from pymr._guard.paths import Ledger

# Appending is taken to be safe out of turn once this many files have each had one chunk's.
_FILES_TO_TRUST_APPENDS = 32
_FIRST_NAP, _LONGEST_NAP = 50e-6, 0.005
_NOTICEABLE_WAIT = 0.1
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
    """`bytes_caught()` is the total of the writes so far that went to a spool or a decoy."""

    def __init__(
        self, terms: Terms, board: Board, ledger: Ledger, bytes_caught: Callable[[], int]
    ) -> None:
        self._bytes_caught = bytes_caught
        self._terms = terms
        self._board = board
        self._ledger = ledger
        self._has_connected = False
        self.has_launched = False
        self._shared: Effect | None = None
        self._born = time.monotonic()
        self._seconds_waited = 0.0
        self.start(0)

    def start(self, position: int) -> None:
        self.refusal: Setback | None = None
        self.refusals = 0
        # Whether the chunk is being run only to check something, and may have no effect at all.
        self.is_rehearsal = False
        self._position = position
        self._has_acted = False
        self.threads = threading.enumerate()
        self._accounted = self._bytes_caught() + self._ledger.bytes_written
        self._naps = 0
        self._counters = Counters.now()

    def has_left_trace(self) -> bool:
        now, before = Counters.now(), self._counters
        accounted = self._bytes_caught() + self._ledger.bytes_written - self._accounted
        has_waited = now.has_waited_since(before._replace(waits=before.waits + self._naps))
        may_have_talked = has_waited and (self._has_connected or self._terms.may_wait_unseen)
        has_written = now.bytes_written - before.bytes_written > accounted
        return self._has_acted or has_written or may_have_talked

    def on_effect(self, effect: Effect) -> None:
        act, path = effect
        if act is Act.QUERY:
            act = Act.READ if path in self._terms.queried else Act.APPEND
        if act is Act.READ:
            if self._terms.expects_effects:
                self._claim(Effect(act, path))
            return
        if act is Act.PROMPT:
            self.refuse(Setback("it reads standard input"))
        is_unexpected = not (self._terms.expects_effects or self.has_left_trace())
        if self.refusal or self.is_rehearsal or is_unexpected:
            self.refuse(Setback(_HELD_BACK.get(act, f"it writes to {path}"), True, True))
        if path:
            self._claim(Effect(act, path))
        self._has_acted = True
        self._has_connected |= act is Act.CONNECT
        self.has_launched |= act is Act.LAUNCH

    def refuse(self, setback: Setback) -> NoReturn:
        self.refusal = self.refusal or setback
        self.refusals += 1
        raise Recalled

    def _claim(self, effect: Effect) -> None:
        ledger, position = self._ledger, self._position
        is_early = position < self._terms.careful_until and effect.act in (Act.WRITE, Act.APPEND)
        is_trusted = len(ledger.appended) >= _FILES_TO_TRUST_APPENDS and not ledger.shared_acts
        if is_early or (effect.act is Act.APPEND and not is_trusted) or self._must_all_wait:
            self._wait_for_turn()
        is_in_turn = self._board.frontier >= position
        others = ledger.enter(effect, position, is_in_turn)
        if others and not is_in_turn:
            self._wait_for_turn()
            others = ledger.enter(effect, position, True)
        if others:
            self._shared = effect
        if any(other > position for other in others):
            self.refuse(Setback(sharing(effect.path), spoils_later=True, is_final=True))

    @property
    def _must_all_wait(self) -> bool:
        """Any path may be the next that is shared, unless all that items share is a log."""
        return bool(self._ledger.shared_acts - {Act.APPEND})

    def contention(self) -> Setback | None:
        """Taking turns is exact, but may leave nothing to gain from workers."""
        age = time.monotonic() - self._born
        is_slowed = self._seconds_waited > max(_NOTICEABLE_WAIT, age / 3)
        if self._shared and (is_slowed or self._must_all_wait):
            return Setback(sharing(self._shared.path), is_final=True)
        return None

    def _wait_for_turn(self) -> None:
        if self._board.frontier >= self._position:
            return
        waits, nap, started = Counters.now().waits, _FIRST_NAP, time.monotonic()
        try:
            while self._board.frontier < self._position:
                if self._board.stop_after < self._position and not self._board.is_recall:
                    raise KeyboardInterrupt
                time.sleep(nap)
                nap = min(1.2 * nap, _LONGEST_NAP)
        finally:
            self._naps += Counters.now().waits - waits
            self._seconds_waited += time.monotonic() - started


def sharing(path: str) -> str:
    return f"its items share {path}, and change it"
