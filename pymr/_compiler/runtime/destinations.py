"""Whether a kernel may store into the arrays that it is given, and on how many threads."""

import mmap
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymr._compiler.ir.context import Signature
from pymr._compiler.ir.marking import CONTAINED, Lender, Stores
from pymr._compiler.runtime.rounds import Pace
from pymr._compiler.symbolic.fetching import Elements
from pymr._compiler.symbolic.program import Program
from pymr._io.chunks import Chunk

# NumPy's flag for an array that warns when it is written, as those of `broadcast_arrays` do.
_WARNS = 1 << 31
_OVERLAP_WORK = 1000


class Lent(NamedTuple):
    lender: Lender
    array: NDArray[Any]
    # Whether the kernel reads it as an array. It takes any other buffer to be constant.
    is_live: bool = True


class Terms(NamedTuple):
    refusal: str = ""
    is_in_order: bool = False


class Destinations:
    """For one step."""

    def __init__(self, program: Program, captured: list[Any], arena: Any, is_quick: bool) -> None:
        assert program.stores
        self._stores = program.stores
        self._captured = [*_of_captures(program, captured), *_of_copies(arena)]
        self.pace = Pace(is_quick)

    def terms(self, signature: Signature, chunk: Chunk, arena: Any = None) -> Terms:
        """`arena` has the copies of the items."""
        arrays = [*self._captured, *_of_items(signature, chunk), *_of_copies(arena)]
        return _terms(self._stores, arrays)

    def may_change(self, array: NDArray[Any]) -> bool:
        """Whether the items' own stores may. The kernel reads such an array only in its turn."""
        written = (each for each in self._captured if each.lender in self._stores.written)
        return any(np.may_share_memory(array, each.array) for each in written)


def _of_captures(program: Program, captured: list[Any]) -> Iterator[Lent]:
    for place in program.variables:
        capture = program.captures[place]
        if type(found := captured[capture.parent]) is Elements and capture.key == ("address", 0):
            yield Lent(("variable", place), found.numbers, found.kinds[0] is np.ndarray)


def _of_copies(arena: Any) -> Iterator[Lent]:
    return (Lent(CONTAINED, array) for array in getattr(arena, "arrays", ()))


def _of_items(signature: Signature, chunk: Chunk) -> Iterator[Lent]:
    for number, source in enumerate(signature.inputs):
        if source.row:
            rows: Any = chunk.columns[source.column][chunk.start : chunk.stop]
            yield Lent(("input", number), rows)


def _terms(stores: Stores, arrays: list[Lent]) -> Terms:
    written = [each for each in arrays if each.lender in stores.written]
    unwatched = [each for each in arrays if each.lender not in stores.watched or not each.is_live]
    mapped = {id(owner): each for each in arrays if (owner := _mapping(each.array)) is not None}
    is_in_order = False
    for target in written:
        if refusal := _fault(target):
            return Terms(refusal)
        for other in unwatched:
            if _overlap(target.array, other.array):
                if not other.is_live:
                    return Terms(
                        "stores into an array that it also reads as another kind of buffer"
                    )
                is_in_order = True
        if len(mapped) > 1 and (own := _mapping(target.array)) is not None:
            others = (each for key, each in mapped.items() if key != id(own))
            verdicts = {_have_one_file(target.array, other.array) for other in others}
            if True in verdicts:
                return Terms("stores into a file that it has mapped twice")
            is_in_order |= None in verdicts
    return Terms(is_in_order=is_in_order)


def _fault(target: Lent) -> str:
    flags = target.array.flags
    if flags.num & _WARNS or not flags.writeable:
        return "stores into an array that is read-only"
    if not (flags.forc or _is_spread_out(target.array)):
        return "stores into an array whose elements overlap"
    return ""


def _is_spread_out(array: NDArray[Any]) -> bool:
    reach = array.itemsize
    for stride, size in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if size > 1 and stride < reach:
            return False
        reach += stride * (size - 1)
    return True


def _overlap(one: NDArray[Any], other: NDArray[Any]) -> bool:
    try:
        return np.shares_memory(one, other, max_work=_OVERLAP_WORK)  # type: ignore[arg-type]
    except np.exceptions.TooHardError:
        return True


def _owners(array: Any) -> Iterator[Any]:
    while array is not None:
        yield array
        array = array.obj if type(array) is memoryview else getattr(array, "base", None)


def _mapping(array: NDArray[Any]) -> mmap.mmap | None:
    """Two of these may show one memory at two addresses."""
    return next((owner for owner in _owners(array) if isinstance(owner, mmap.mmap)), None)


def _have_one_file(*arrays: NDArray[Any]) -> bool | None:
    """None if there is no telling."""
    found: Any = ([each for each in _owners(a) if isinstance(each, np.memmap)] for a in arrays)
    try:
        return os.path.samefile(*(memmaps[-1].filename for memmaps in found))
    except (IndexError, OSError, TypeError):
        return None
