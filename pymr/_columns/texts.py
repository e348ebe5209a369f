"""Columns of str or bytes that make a Python object only for an item that is asked for."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._native._lists import texts_at, types_of
from pymr._native.spans import NULL, Spans, packed

# So many strings stay in cache until they are used.
_MADE_AT_ONCE = 256


class TextColumn(ABC):
    kind: type = str
    # If some items are missing: the one value that a function receives for them.
    nulls: tuple[Any, ...] = ()

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def spans(self, start: int, stop: int) -> Spans:
        """Of those items."""

    @abstractmethod
    def part(self, start: int, stop: int) -> "TextColumn": ...

    def __getitem__(self, index: Any) -> Any:
        picked = range(len(self))[index]
        if isinstance(picked, int):
            return self._made(*self.spans(picked, picked + 1))[0]
        if picked.step != 1:
            return self.take(np.arange(picked.start, picked.stop, picked.step))
        return self.part(picked.start, picked.start + len(picked))

    def __iter__(self) -> Iterator[Any]:
        return itertools.chain.from_iterable(self._lists())

    def take(self, indices: NDArray[np.intp]) -> list[Any]:
        if not len(indices):
            return []
        first = int(indices.min())
        data, spans = self.spans(first, int(indices.max()) + 1)
        return self._made(data, spans[indices - first])

    def _lists(self) -> Iterator[list[Any]]:
        data, spans = self.spans(0, len(self))
        for start in range(0, len(spans), _MADE_AT_ONCE):
            yield self._made(data, spans[start : start + _MADE_AT_ONCE])

    def _made(self, data: Any, spans: Any) -> list[Any]:
        kind, null = self.kind, self.nulls[0] if self.nulls else None
        made = texts_at(data, spans, issubclass(kind, bytes), null)
        return made if kind in (str, bytes) else list(map(kind, made))


class PackedTexts(TextColumn):
    """It holds none of a library's objects, and so is safe in a forked worker."""

    def __init__(self, texts: Spans, kind: type = str, nulls: tuple[Any, ...] = ()) -> None:
        self._texts = texts
        self.kind = kind
        # A NaN that has been pickled would be a new object, and so would need a new kernel.
        self.nulls = tuple(np.nan if isinstance(null, float) else null for null in nulls)

    @classmethod
    def of(
        cls,
        pieces: Sequence[Any],
        sizes: NDArray[Any],
        kind: type,
        missing: NDArray[np.bool_] | None,
        null: Any = None,
    ) -> "PackedTexts | None":
        """Texts of these sizes, end to end in `pieces`. None if they are too large."""
        if (texts := packed(pieces, sizes, kind)) is None:
            return None
        if missing is None:
            return cls(texts, kind)
        texts.spans[missing] = NULL
        return cls(texts, kind, (null,))

    @classmethod
    def of_strings(cls, strings: list[Any]) -> "PackedTexts | None":
        """None unless they are all exactly `str`."""
        if not strings or type(strings[0]) is not str or len(types_of(strings)) > 1:
            return None
        pieces: list[Any] = strings
        if (whole := "".join(strings)).isascii():
            data = whole.encode()
        else:
            pieces = [each.encode("utf-8", "surrogatepass") for each in strings]
            data = b"".join(pieces)
        return cls.of([data], np.fromiter(map(len, pieces), np.int64, len(pieces)), str, None)

    def __len__(self) -> int:
        return len(self._texts.spans)

    def spans(self, start: int, stop: int) -> Spans:
        return Spans(self._texts.data, self._texts.spans[start:stop])

    def part(self, start: int, stop: int) -> "PackedTexts":
        return PackedTexts(self.spans(start, stop), self.kind, self.nulls)

    def selected(self, index: slice | NDArray[Any]) -> "PackedTexts":
        return PackedTexts(Spans(self._texts.data, self._texts.spans[index]), self.kind, self.nulls)

    def __reduce__(self) -> tuple[Any, ...]:
        return PackedTexts, (self._texts.narrowed(), self.kind, self.nulls)
