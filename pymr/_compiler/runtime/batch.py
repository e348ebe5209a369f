"""The results of a kernel over a chunk."""

import datetime
import math
import operator
from collections import deque
from itertools import chain, compress, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._columns.packing import uniform
from pymr._columns.text_results import Utf8
from pymr._columns.time_results import UNITS, times_of
from pymr._compiler.ir import context
from pymr._compiler.ir.nodes import INT_MIN
from pymr._compiler.runtime import inputs
from pymr._compiler.runtime.copying import Bindings
from pymr._compiler.runtime.running import Run, Runnable
from pymr._compiler.symbolic.layouts import KEPT, Layout, dated_layout
from pymr._io.chunks import Chunk
from pymr._native import _lists, objects, pool

_SCAN_BLOCK = 1 << 16
_CHANGEABLE = (list, dict, set, bytearray, deque)
_PLAIN = {type(None), bool, int, float, complex, str, bytes, range, tuple, frozenset, *_CHANGEABLE}


def _tests_itself(kind: type) -> bool:
    """Whether `bool` of such an object runs any but Python's own code."""
    owners = (base for base in kind.__mro__ if "__bool__" in vars(base) or "__len__" in vars(base))
    is_number = kind.__module__ == "numpy" and issubclass(kind, np.number | np.bool_)
    return not (is_number or _PLAIN.issuperset(owners))


class Batch:
    """Items that bail out are filled in through `patch`."""

    def __init__(self, kernel: Runnable, chunk: Chunk, bindings: Bindings) -> None:
        self._program = kernel.program
        self._signature = kernel.signature
        self._constants = bindings.constants
        self._run = run = Run(kernel, chunk, bindings)
        self.run, self.first_pending = run.run, run.first_pending
        self.try_out, self.log = run.try_out, run.log
        # Set if it has states of generators to give back.
        self.lending = run.lending if run.lending and run.lending.has_states else None
        self.give_back_draws = run.give_back_draws
        # What is left for the caller to commit.
        self.effects = run.log if kernel.program.has_effects else run.delayed_stores
        self._tags, self._values, self._context = run.tags, run.values, run.context
        self.patches: list[tuple[NDArray[np.intp], list[Any]]] = []
        self.has_handed_back = False
        # The first results, where they have been boxed while the kernel ran.
        self._objects: list[Any] = []

    def __len__(self) -> int:
        return len(self._tags)

    @property
    def has_bailed(self) -> bool:
        seen = self._context[context.SEEN_WORD]
        return bool(seen & context.tag_bit(context.BAILED)) or self.has_handed_back

    @property
    def kept_bytes(self) -> int:
        """Of the results that are more than their own words. Only once the kernel has stopped."""
        return objects.kept_bytes(self._context[context.KEPT_WORD])

    @property
    def has_strays(self) -> bool:
        """Whether the interpreter may take some item along a path that was never translated."""
        return self._run.strays is not None

    @property
    def has_changeable_items(self) -> bool:
        """Whether the interpreter could change an item after the kernel has read it."""
        return any(map(inputs.is_changeable, self._signature.inputs))

    @property
    def has_independent_items(self) -> bool:
        """Whether a result stands even if the items before it have yet to finish."""
        return not (self.effects or self.lending or self._program.keeps_a_journal)

    def are_finished(self, count: int) -> NDArray[np.bool_]:
        """Which of the first items the kernel has given a result. It may still be running."""
        return ~np.isin(self._tags[:count], (context.PENDING, context.BAILED))

    def finished(self, start: int, stop: int) -> list[Any]:
        """The results of such items."""
        # Reading the tags in the core orders the reading of the values after their writing.
        return self._boxed(start, pool.find_tag(self._context, context.PENDING, start, stop))

    def strays_among(self, indices: NDArray[np.intp]) -> NDArray[np.intp]:
        strays = self._run.strays
        return indices[:0] if strays is None else indices[strays[indices]]

    def bailed(self, start: int, stop: int, enough: int | None = None) -> NDArray[np.intp]:
        """The indices that bailed out: all of them, or some of the first, up to `enough`."""
        start = pool.find_tag(self._context, context.BAILED, start, stop)
        stop = min(stop, start + _SCAN_BLOCK) if enough else stop
        return np.flatnonzero(self._tags[start:stop] == context.BAILED)[:enough] + start

    def hand_back_unclear_truths(self, start: int, stop: int) -> None:
        """Leave an item to the interpreter if testing its result runs code, or could vary."""
        if all(map(self._has_plain_truth, self._program.layouts)):
            return
        shared = {id(each) for each in self._constants if isinstance(each, _CHANGEABLE)}
        for begin in range(start, stop, _SCAN_BLOCK):
            results = self._boxed(begin, min(stop, begin + _SCAN_BLOCK))
            unclear = set(filter(_tests_itself, set(map(type, results))))
            if unclear or shared:
                marks = [type(result) in unclear or id(result) in shared for result in results]
                self._tags[np.flatnonzero(marks) + begin] = context.BAILED
                self.has_handed_back |= any(marks)

    def _has_plain_truth(self, layout: Layout) -> bool:
        """Whether it is a number, or else is true for every item that gives it or for none."""
        if layout.code[:1] == b"k":
            constant = self._constants[layout.code[1]]
            return not (isinstance(constant, _CHANGEABLE) or _tests_itself(type(constant)))
        return layout.stored is not None or layout.code[:1] == b"t"

    def first_true(self, start: int, stop: int) -> int:
        """The lowest index for which the kernel gave a true result, or `stop`."""
        for tag, layout in enumerate(self._program.layouts, 1):
            is_true = self._tags[start:stop] == tag
            is_number = layout.stored is not None and layout.width is None
            if is_number:
                is_true &= self._stored(layout)[start:stop].astype(bool, copy=False)
            if is_true.any():
                first = start + int(is_true.argmax())
                if not self._has_plain_truth(layout):
                    return self._first_true_object(start, stop)
                if is_number or self._boxed(first, first + 1)[0]:
                    stop = first
        return stop

    def _first_true_object(self, start: int, stop: int) -> int:
        # An item that bailed out is boxed as None.
        blocks = range(start, stop, _SCAN_BLOCK)
        results = (self._boxed(begin, min(stop, begin + _SCAN_BLOCK)) for begin in blocks)
        return next(compress(range(start, stop), chain.from_iterable(results)), stop)

    def patch(self, indices: NDArray[np.intp], results: list[Any]) -> None:
        if results:
            self.patches.append((indices[: len(results)], results))

    def truncate(self, count: int) -> None:
        self._tags = self._tags[:count]
        self._values = self._values[: count * self._program.result_size]

    def leave_out(self, indices: NDArray[np.intp]) -> None:
        """These have bailed out, and have no patch."""
        is_kept = np.ones(len(self), bool)
        is_kept[indices] = False
        if size := self._program.result_size:
            self._values = self._values.view(f"V{size}")[is_kept].view(np.uint8)
        self._tags = self._tags[is_kept]
        self._objects = list(compress(self._objects, is_kept[: len(self._objects)].tolist()))
        self.patches = [(at - indices.searchsorted(at), results) for at, results in self.patches]

    def _boxed(self, start: int, stop: int, *onto: list[Any]) -> list[Any]:
        codes, size = tuple(each.code for each in self._program.layouts), self._program.result_size
        if len(codes) == 1 and codes[0][:1] == b"k" and self._constants[codes[0][1]] is None:
            # As from a function that is called for its effects.
            results = onto[0] if onto else []
            results += [None] * len(self._tags[start:stop])
            return results
        values = self._values[start * size : stop * size]
        return _lists.box(values, size, self._tags[start:stop], codes, self._constants, *onto)

    def box_up_to(self, stop: int) -> None:
        """For a caller that has time to spare, and will want a list."""
        self._objects += self._boxed(len(self._objects), stop)

    def tolist(self) -> list[Any]:
        results, self._objects = self._objects, []
        if results:
            results += self._boxed(len(results), len(self))
        else:
            results = self._boxed(0, len(self))
        self._apply_patches(results, 0)
        return results

    def box_onto(self, results: list[Any]) -> None:
        """`results += self.tolist()`, without a second pass over the objects."""
        first = len(results)
        results += self._objects
        self._boxed(len(self._objects), len(self), results)
        self._apply_patches(results, first)

    def _apply_patches(self, results: list[Any], first: int) -> None:
        for indices, patches in self.patches:
            places = (indices + first).tolist()
            deque(map(operator.setitem, repeat(results), places, patches), maxlen=0)

    def utf8(self, ending: bytes) -> Utf8 | None:
        """The results without making objects, if the kernel gave a str or None for every item."""
        if self.patches or self._layouts_except(None) != [KEPT]:
            return None
        missing = self._tags != self._program.layouts.index(KEPT) + 1
        words = self._stored(KEPT._replace(stored=np.dtype(np.int64)))
        sizes = np.empty(len(self), np.int64)
        data = _lists.join_kept(np.where(missing, 0, words), sizes, ending)
        return None if data is None else Utf8(data, sizes, missing)

    def times(self, kind: type) -> NDArray[Any] | None:
        """The same, if each result is None or else a date, or a naive datetime, as `kind` says."""
        layout = dated_layout(kind.__name__.upper())
        if self._layouts_except(None) != [layout]:
            return None
        is_present = self._tags == self._program.layouts.index(layout) + 1
        words = self._values.view(np.int64).reshape(len(self), self._program.result_size // 8)
        if kind is datetime.datetime and words[:, 1].any(where=is_present):
            return None
        times = np.where(is_present, words[:, 0], INT_MIN).view(UNITS[kind])
        for indices, patches in self.patches:
            if (patched := times_of(patches, kind)) is None:
                return None
            times[indices] = patched
        return times

    def _layouts_except(self, marker: object) -> list[Layout]:
        constants = enumerate(self._constants[:256])
        markers = [b"k" + bytes([i]) for i, each in constants if each is marker]
        return [layout for layout in self._layouts_seen() if layout.code not in markers]

    def numbers_except(self, marker: object) -> tuple[NDArray[Any], NDArray[np.bool_]] | None:
        """An array and where it is valid, if every result is `marker` or a number of one type."""
        layouts = self._layouts_except(marker)
        if self.patches or len(layouts) != 1 or layouts[0].code not in (b"b", b"i", b"u", b"f"):
            return None
        return self._stored(layouts[0]), self._tags == self._program.layouts.index(layouts[0]) + 1

    @property
    def holds_numpy_scalars(self) -> bool:
        return any(layout.numpy_type for layout in self._layouts_seen())

    def uniform(self) -> NDArray[Any] | None:
        """The results as an array, if they are numbers, tuples or small arrays of one type."""
        layouts = self._layouts_seen()
        if len(layouts) == 1 and layouts[0].array and not self.has_bailed:
            return self._stacked(*layouts[0].array)
        if len(layouts) != 1 or layouts[0].stored is None:
            return None
        array = np.ascontiguousarray(self._stored(layouts[0]))
        if layouts[0].numpy_type:
            # Items that bailed out hold anything.
            with np.errstate(all="ignore"):
                array = array.astype(layouts[0].numpy_type, copy=False)
        elif array.dtype == np.uint64:
            array = array.view(np.int64)
            if (array[self._tags != context.BAILED] < 0).any():
                return None
        for indices, patches in self.patches:
            packed = uniform(patches)
            if packed is None or (packed.dtype, packed.shape[1:]) != (array.dtype, array.shape[1:]):
                return None
            if isinstance(patches[0], np.generic) != bool(layouts[0].numpy_type):
                return None
            array[indices] = packed
        return array

    def _stacked(self, kind: type, shape: tuple[int, ...]) -> NDArray[Any]:
        dtype: np.dtype[Any] = np.dtype(kind)
        words = self._values.reshape(-1, self._program.result_size)[:, : 8 * math.prod(shape)]
        elements = words[:, ::8] if dtype.kind == "b" else words.view(f"{dtype.kind}8")
        with np.errstate(all="ignore"):
            return np.ascontiguousarray(elements, dtype).reshape(len(self), *shape)

    def _layouts_seen(self) -> list[Layout]:
        layouts, seen = self._program.layouts, self._context[context.SEEN_WORD]
        return [layout for i, layout in enumerate(layouts) if seen & context.tag_bit(i + 1)]

    def _stored(self, layout: Layout) -> NDArray[Any]:
        """Every item's words, read as if it had this layout."""
        assert layout.stored is not None
        size = layout.stored.itemsize * (layout.width or 1)
        rows = self._values.reshape(-1, self._program.result_size)[:, :size].view(layout.stored)
        return rows if layout.width else rows[:, 0]
