"""A compiled function, and one run of it over a chunk."""

import struct
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._compiler import context, inputs
from pymr._compiler.captures import retrace
from pymr._compiler.context import Signature
from pymr._compiler.program import Program
from pymr._native import _lists, pool
from pymr._packing import uniform
from pymr._sources.chunks import Chunk

_SCAN_BLOCK = 1 << 16
_DTYPES = {b"b": np.dtype(bool), b"i": np.dtype(np.int64), b"f": np.dtype(np.float64)}


class Kernel:
    """A program for one form of input. LLVM is loaded only when the code is first needed."""

    def __init__(self, program: Program, signature: Signature) -> None:
        self.program = program
        self.signature = signature

    @cached_property
    def code(self) -> Any:
        from pymr._compiler.jit import MachineCode
        from pymr._compiler.scalar import scalar_module

        return MachineCode(scalar_module(self.program, self.signature.inputs))

    @property
    def is_compiled(self) -> bool:
        return "code" in vars(self)


class BoundKernel:
    """A kernel with the objects that one function has captured."""

    def __init__(self, kernel: Kernel, function: object, captured: list[Any]) -> None:
        self.kernel = kernel
        self.program = kernel.program
        self.function = function
        self.captured = captured

    def batch(self, chunk: Chunk) -> "Batch":
        return Batch(self, chunk)

    def is_current(self) -> bool:
        now = retrace(self.program.captures, self.function)
        return now is not None and all(a is b for a, b in zip(now, self.captured, strict=True))


class Batch:
    """The results of a kernel over a chunk. Items that bail out are filled in through `patch`."""

    def __init__(self, bound: BoundKernel, chunk: Chunk) -> None:
        program = bound.program
        self._bound = bound
        self._tags = np.zeros(len(chunk), np.uint8)
        self._values = np.empty(len(chunk) * program.result_size, np.uint8)
        self._patches: list[tuple[NDArray[np.intp], list[Any]]] = []
        self._inputs: list[Any] = []
        words = [pool.address(self._tags), pool.address(self._values), 0]
        for source in bound.kernel.signature.inputs:
            words += inputs.load(source, chunk, self._tags, self._inputs)
        words += [_as_word(bound.captured[place]) for place in program.variables]
        self._context = pool.words(words)

    def run(self, team: pool.Team, poll: Callable[[], bool]) -> bool:
        """False if `poll` stopped it."""
        entry = self._bound.kernel.code.entry
        return team.parallel_for(entry, self._context, len(self._tags), poll)

    def __len__(self) -> int:
        return len(self._tags)

    @property
    def has_bailed(self) -> bool:
        return bool(self._context[context.SEEN_WORD] & context.tag_bit(context.BAILED))

    def first_pending(self, start: int) -> int:
        """The lowest index, from `start`, that the kernel has not finished."""
        for begin in range(start, len(self), _SCAN_BLOCK):
            tags = self._tags[begin : begin + _SCAN_BLOCK].tobytes()
            if context.PENDING in tags:
                return begin + tags.index(context.PENDING)
        return len(self)

    def bailed(self, start: int, stop: int, enough: int | None = None) -> NDArray[np.intp]:
        """The indices that bailed out: all of them, or the first `enough`."""
        while enough and stop - start > _SCAN_BLOCK:
            if context.BAILED in self._tags[start : start + _SCAN_BLOCK].tobytes():
                stop = start + _SCAN_BLOCK
            else:
                start += _SCAN_BLOCK
        return np.flatnonzero(self._tags[start:stop] == context.BAILED)[:enough] + start

    def first_true(self, start: int, stop: int) -> int:
        """The lowest index for which the kernel gave a true result, or `stop`."""
        program = self._bound.program
        size = program.result_size
        for tag, layout in enumerate(program.layouts, 1):
            is_true = self._tags[start:stop] == tag
            if layout in _DTYPES:
                values = self._values[start * size : stop * size].view(_DTYPES[layout])
                is_true &= values[:: size // values.itemsize].astype(bool, copy=False)
            if is_true.any():
                first = start + int(is_true.argmax())
                # A constant or a tuple is true for every item that gives it, or for none.
                if layout in _DTYPES or self._boxed(first, first + 1)[0]:
                    stop = first
        return stop

    def patch(self, indices: NDArray[np.intp], results: list[Any]) -> None:
        if results:
            self._patches.append((indices[: len(results)], results))

    def truncate(self, count: int) -> None:
        self._tags = self._tags[:count]
        self._values = self._values[: count * self._bound.program.result_size]

    def _boxed(self, start: int, stop: int) -> list[Any]:
        program, captured = self._bound.program, self._bound.captured
        constants = [c.literal if c.place is None else captured[c.place] for c in program.constants]
        layouts, size = tuple(program.layouts), program.result_size
        values = self._values[start * size : stop * size]
        return _lists.box(values, size, self._tags[start:stop], layouts, (*constants,))

    def tolist(self) -> list[Any]:
        results = self._boxed(0, len(self))
        for indices, patches in self._patches:
            for index, patch in zip(indices.tolist(), patches, strict=True):
                results[index] = patch
        return results

    def numbers_except(self, marker: object) -> tuple[NDArray[Any], NDArray[np.bool_]] | None:
        """An array and where it is valid, if every result is `marker` or a number of one type."""
        program, captured = self._bound.program, self._bound.captured
        markers = [
            b"k" + bytes([index])
            for index, constant in enumerate(program.constants)
            if constant.place is not None and captured[constant.place] is marker
        ]
        layouts = [layout for layout in self._layouts_seen() if layout not in markers]
        if self._patches or len(layouts) != 1 or layouts[0] not in _DTYPES:
            return None
        return self._array(layouts[0]), self._tags == program.layouts.index(layouts[0]) + 1

    def _layouts_seen(self) -> list[bytes]:
        layouts, seen = self._bound.program.layouts, self._context[context.SEEN_WORD]
        return [layout for i, layout in enumerate(layouts) if seen & context.tag_bit(i + 1)]

    def _array(self, layout: bytes) -> NDArray[Any]:
        dtype, size = _DTYPES[layout], self._bound.program.result_size
        array = self._values.view(dtype)
        return array if size == dtype.itemsize else array[:: size // dtype.itemsize].copy()

    def uniform(self) -> NDArray[Any] | None:
        """The results as an array, if they are numbers of a single type."""
        layouts = self._layouts_seen()
        if len(layouts) != 1 or layouts[0] not in _DTYPES:
            return None
        array = self._array(layouts[0])
        for indices, patches in self._patches:
            packed = uniform(patches)
            if packed is None or packed.dtype != array.dtype or packed.ndim > 1:
                return None
            array[indices] = packed
        return array


def _as_word(number: float) -> int:
    return int(struct.unpack("q", struct.pack("d", number))[0] if type(number) is float else number)
