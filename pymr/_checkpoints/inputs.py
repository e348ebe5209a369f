"""Takes each item's digest before the function has it, and notices if the function changes it."""

import itertools
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any

from pymr._checkpoints.file import CheckpointFile
from pymr._checkpoints.identity import Identity
from pymr._checkpoints.items import ItemDigests, UnreadableItem, may_change, share_a_part
from pymr._checkpoints.ledger import Ledger
from pymr._checkpoints.results import Pickles
from pymr._io.chunks import Chunk

# Of an iterator's earlier items, so many are kept to see whether later ones share a part.
_REMEMBERED = 2


class Inputs:
    """A function may change its own item. If another item holds that too, the two are linked."""

    def __init__(
        self, file: CheckpointFile, identity: Identity, ledger: Ledger, pickles: Pickles
    ) -> None:
        self._file = file
        self._identity = identity
        self._ledger = ledger
        self._pickles = pickles
        self._digests = ItemDigests(self._on_class)
        self._classes: set[type] = set()
        self._may_change = self._has_changed = False
        self._recent: deque[Sequence[Any]] = deque(maxlen=_REMEMBERED)
        self._unchecked: tuple[Sequence[Any], bytes] | None = None
        self._columns: tuple[Any, ...] = ([],)
        self._is_searched = False

    def _on_class(self, kind: type) -> None:
        if kind not in self._classes:
            self._classes.add(kind)
            self._pickles.learn(self._identity.add_class(kind).named)

    def enter(self, chunk: Chunk) -> None:
        """The next items."""
        columns = chunk.trimmed().columns
        try:
            self._ledger.enter(self._digests.of_columns(columns))
        except UnreadableItem:
            for row in _rows(chunk):
                self.enter_row(row)
        self._may_change = self._may_change or any(map(may_change, columns))

    def enter_row(self, row: Sequence[Any]) -> None:
        """The next item, which is about to be used."""
        try:
            digest = self._digests.of_row(row)
        except UnreadableItem as error:
            raise self._file.error(
                f"cannot tell the item at index {self._ledger.end} from another, since it holds "
                f"a {error} object. Pass plain data, such as a path or a list, in its place."
            ) from None
        self._ledger.enter(digest)
        if may_change(row):  # type: ignore[arg-type]
            self._unchecked = row, digest

    def check_row(self) -> None:
        """The latest, once it has been used, and before its iterator can refill it."""
        if self._unchecked and self._identity.is_watching:
            (row, digest), self._unchecked = self._unchecked, None
            self._has_changed = self._has_changed or self._digests_of([[x] for x in row]) != digest
            self._search([row])
            self._recent.append(row)

    def check(self, chunk: Chunk, done: int) -> None:
        """Its first items, once they have been used."""
        self.check_row()
        if not (self._may_change and self._identity.is_watching and chunk.is_loaded):
            return
        used, start = chunk.first(done), chunk.position(0)
        if not self._has_changed:
            before = self._ledger.digests(start, start + done)
            self._has_changed = self._digests_of(used.trimmed().columns) != before
        if chunk.columns is not self._columns:
            earlier = Chunk.whole(self._columns)
            self._recent.extend(_rows(earlier.after(max(0, len(earlier) - _REMEMBERED))))
            self._columns, self._is_searched = chunk.columns, False
        if self._has_changed and not self._is_searched:
            self._is_searched = True
            self._search(_rows(Chunk.whole(chunk.columns)))

    def _digests_of(self, columns: Sequence[Any]) -> bytes | None:
        try:
            return self._digests.of_columns(columns)
        except UnreadableItem:
            return None

    def _search(self, rows: Iterable[Sequence[Any]]) -> None:
        if self._has_changed and share_a_part(itertools.chain(self._recent, rows)):
            self._identity.note_dependence("the function changes items that have a part in common")


def _rows(chunk: Chunk) -> Iterable[Sequence[Any]]:
    return zip(*chunk.trimmed().iterators(), strict=True)
