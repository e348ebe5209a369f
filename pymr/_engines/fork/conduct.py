"""Supervises what a worker of `auto` does outside its process."""

import threading
import time
from typing import NamedTuple, NoReturn

from pymr._engines.base import Setback
from pymr._engines.fork.messages import Board
from pymr._engines.fork.spool import Spool
from pymr._guard.descriptors import Decoys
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
    def __init__(
        self, terms: Terms, board: Board, ledger: Ledger, spool: Spool, decoys: Decoys
    ) -> None:
        self._terms = terms
        self._board = board
        self._ledger = ledger
        self._spool = spool
        self._decoys = decoys
        self.has_launched = False
        self._shared: Effect | None = None
        self._born = time.monotonic()
        self._seconds_waited = 0.0

    def start(self, position: int) -> None:
        """Called before each chunk."""
        self.refusal: Setback | None = None
        self.refusals = 0
        # Whether the chunk is being run only to check something, and may have no effect at all.
        self.is_rehearsal = False
        self.threads = threading.enumerate()
        self._position = position
        self._has_acted = self._is_waiting = False
        self._before = self._counters()

    def _counters(self) -> Counters:
        """Without the writes that went to one of pymr's own files."""
        now = Counters.now()
        caught = self._spool.bytes_written + self._decoys.bytes_written + self._ledger.bytes_written
        return now._replace(bytes_written=now.bytes_written - caught)

    def has_left_trace(self) -> bool:
        if self._has_acted or self._is_waiting:
            return self._has_acted
        spent = self._counters().since(self._before)
        has_socket = self._decoys.has_opened_a_socket
        return spent.bytes_written > 0 or spent.suggest_a_server(
            has_socket, self._terms.may_wait_unseen
        )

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
        self._has_acted = self.has_left_trace()
        nap, started = _FIRST_NAP, time.monotonic()
        try:
            while self._board.frontier < self._position:
                if self._board.stop_after < self._position and not self._board.is_recall:
                    raise KeyboardInterrupt
                self._is_waiting = True
                time.sleep(nap)
                nap = min(1.2 * nap, _LONGEST_NAP)
        finally:
            self._is_waiting, self._before = False, self._counters()
            self._seconds_waited += time.monotonic() - started


def sharing(path: str) -> str:
    return f"its items share {path}, and change it"
