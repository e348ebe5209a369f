"""The words that a kernel receives with each job, and the tags that it leaves for each item."""

from typing import Any, NamedTuple

import numpy as np

from pymr._columns.rows import Header
from pymr._columns.times import TimeType
from pymr._compiler.ir.nodes import Kind

TAGS_WORD = 0
RESULTS_WORD = 1
# The kernel sets a bit for each tag that it has written: `tag_bit`.
SEEN_WORD = 2
# The memory that holds the objects among the results.
KEPT_WORD = 3
# The `pymr_log`, if the program has one.
LOG_WORD = 4
# The `pymr_loans`, if it uses generators that outlive an item.
LOANS_WORD = 5
# The `pymr_journal`, if it stores into Python's arrays.
JOURNAL_WORD = 6
# Each input has two: an array's address and any buffer or owner, or a range's start and step.
# The program's variables follow the inputs.
FIRST_COLUMN_WORD = 7

# Any other tag is one more than the index of the result's layout.
PENDING = 0
BAILED = 255

# An input's column, and the place of its cells in that column's rows.
Origin = tuple[int, int | None]


def tag_bit(tag: int) -> int:
    return 1 if tag == BAILED else 1 << tag


class Input(NamedTuple):
    """How a kernel reads one argument: from an array of `dtype`, or counting along a range."""

    kind: Kind
    dtype: np.dtype[Any] | None
    # Whether some items are not of this kind, and are tagged BAILED from the start.
    has_gaps: bool = False
    column: int = 0
    # Where the column's items are rows: their type, their width, and which value this is.
    field: tuple[type, int, int] | None = None
    # Where the column is an array of rows: their shape. The kernel gets a row's address.
    row: tuple[int, ...] = ()
    # The strides of that array, and its class.
    strides: tuple[int, ...] = ()
    array_type: type | None = None
    # The class of the values, if they are NumPy's scalars in a list.
    numpy_type: type | None = None
    # The usual type of items that are copied into native memory. The kernel gets addresses.
    copied: type | None = None
    # str, bytes or NumPy's subclass of one, where the array has spans of a buffer.
    text: type | None = None
    # The type of the items, where the array has days or microseconds.
    times: TimeType | None = None
    # If some texts or times are missing: what the function receives for them. Its id comes
    # first, so that comparing inputs never compares two such values, which pandas' NA refuses.
    null: tuple[Any, ...] | None = None
    # Where the column has rows of named columns. The kernel gets only a count from this input.
    header: Header | None = None
    # For the cells of such rows: their place.
    place: int | None = None

    @property
    def is_mask(self) -> bool:
        """Whether it says which numbers of the next input are missing."""
        return self.null is not None and self.kind is Kind.BOOL

    @property
    def origin(self) -> Origin:
        return self.column, self.place

    @property
    def parts(self) -> int:
        """Of an item, in words: a complex has two, as has a span or a row with its memory."""
        return 2 if self.text or self.row or self.dtype == "complex128" else 1


class Signature(NamedTuple):
    inputs: tuple[Input, ...]
    # Whether a row's values are separate arguments.
    star: bool = False
    # For a mapper, whose result is logged: "pairs", or "keys" with 1 for every value.
    gathers: str = ""
    # Whether the caller can commit effects.
    allows_effects: bool = False
    # Whether the caller uses nothing but the truth of a result.
    tests_truth: bool = False
    # Whether stores into Python's arrays may be left to the caller.
    may_delay_stores: bool = True
