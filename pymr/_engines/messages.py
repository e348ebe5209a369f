"""What the caller and its forked workers say to each other.

caller                                        worker
Request, and the chunk if it is not inherited  -->
                                              <--  Receipt, and the pickled `Reply`
Board.stop_after                               -->  read before each item
SIGINT                                         -->  ends the item in hand, if it is past that
Board.frontier                                 -->  read while a chunk waits for its turn
                                              <--  Board.keep_going, in answer to a recall
"""

import mmap
import sys
from typing import NamedTuple


class Request(NamedTuple):
    # The chunk's bounds in the input that the worker inherited, or None if it is in the body.
    span: tuple[int, int] | None
    seconds: float


class Receipt(NamedTuple):
    """It can be read even where the reply cannot."""

    # The ids that the objects sent with the chunk have in the worker.
    ids: list[int]
    left_trace: bool


def _cell(index: int) -> property:
    def write(board: "Board", value: int) -> None:
        board.cells[index] = value

    return property(lambda board: board.cells[index], write)


class Board:
    """Numbers in memory that the caller and its workers share. A position is an item's index."""

    # Every chunk before this position is finished and accepted.
    frontier = _cell(0)
    # A chunk that starts after this position is to stop.
    stop_after = _cell(1)
    # Whether that spares a chunk which has left a trace.
    is_recall = _cell(2)
    _SPARED = 3

    def __init__(self, workers: int) -> None:
        self.cells = memoryview(mmap.mmap(-1, 8 * (self._SPARED + workers))).cast("q")
        self.stop_after = sys.maxsize

    def keep_going(self, seat: int, is_going: bool = True) -> None:
        self.cells[self._SPARED + seat] = is_going

    def keeps_going(self, seat: int) -> bool:
        return bool(self.cells[self._SPARED + seat])
