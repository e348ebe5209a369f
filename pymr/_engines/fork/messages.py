"""What the caller and its forked workers say to each other.

caller                                              worker
Request, and the chunk if it is not inherited  -->
                                               <--  Receipt, and the pickled `Reply`
Board.stop_after                               -->  read before each item
SIGINT                                         -->  ends the item in hand, if it is past that
Board.frontier and leader                      -->  read while a chunk waits for its turn
                                               <--  Board.keep_going, in answer to a recall
"""

import mmap
import sys
from typing import NamedTuple

from pymr._native._lists import Turnstile

_FRONTIER, _LEADER, _STOP_AFTER, _FIRST_SEAT = range(4)
# Lower than any position that a recall names.
_THE_END = -2


class Request(NamedTuple):
    # The chunk's bounds in the input that the worker inherited, or None if it is in the body.
    span: range | None
    seconds: float


class Answer(NamedTuple):
    """What a worker has made of a request."""

    pickled_reply: bytes
    left_trace: bool


class Receipt(NamedTuple):
    """It can be read even where the reply cannot."""

    # The ids that the objects sent with the chunk have in the worker.
    ids: list[int]
    left_trace: bool
    # From the request to this.
    seconds: float = 0.0


def _cell(index: int) -> property:
    def write(board: "Board", value: int) -> None:
        board.cells[index] = value

    return property(lambda board: board.cells[index], write)


class Board:
    """Numbers in memory that the caller and its workers share. A position is an item's index."""

    # Every chunk before this position is finished and accepted.
    frontier = _cell(_FRONTIER)
    # The process that is running the chunk there, or 0.
    leader = _cell(_LEADER)
    # A chunk that starts after this position is to stop.
    stop_after = _cell(_STOP_AFTER)

    def __init__(self, workers: int) -> None:
        self.cells = memoryview(mmap.mmap(-1, 8 * (_FIRST_SEAT + workers))).cast("q")
        self.stop_after = sys.maxsize

    def is_to_stop(self, position: int) -> bool:
        return position > self.cells[_STOP_AFTER]

    def turnstile(self) -> Turnstile:
        """It admits an item unless its `position` is to stop."""
        return Turnstile(self.cells[_STOP_AFTER : _STOP_AFTER + 1])

    def end(self) -> None:
        self.stop_after = _THE_END

    @property
    def is_ending(self) -> bool:
        """Whether the job is over. Any other stop is a recall, which spares what left a trace."""
        return self.cells[_STOP_AFTER] == _THE_END

    def keep_going(self, seat: int, is_going: bool = True) -> None:
        self.cells[_FIRST_SEAT + seat] = is_going

    def keeps_going(self, seat: int) -> bool:
        return bool(self.cells[_FIRST_SEAT + seat])
