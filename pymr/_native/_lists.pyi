"""Conversion between lists and flat, contiguous buffers. Each item has one tag byte."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

from numpy.typing import NDArray

_Buffer: TypeAlias = NDArray[Any] | bytes | bytearray | memoryview

def unbox(
    items: list[Any] | tuple[Any, ...],
    start: int,
    kind: str,
    values: _Buffer,
    tags: _Buffer,
    /,
    field: tuple[type, int, int] | None = None,
    *,
    numpy_type: type | None = None,
) -> None:
    """Copy `len(tags)` items, from `start`, into `values`.

    `kind` is "i" (int64), "u" (uint64), "f" (double), "c" (complex) or "b" (one-byte bool).
    An item that is not exactly of that type, or does not fit, gets the value 0 and the tag 255.
    Other tags are left alone. With `field`, each item is a row of that type (list, tuple or a named
    tuple's class) and width, read at that index. With `numpy_type`, the values must be scalars of
    exactly that class, and are widened to the kind.
    """

def box(
    values: _Buffer,
    stride: int,
    tags: _Buffer,
    layouts: tuple[bytes, ...],
    constants: tuple[Any, ...],
    onto: list[Any] = ...,
    /,
) -> list[Any]:
    """Build item `i` from `layouts[tags[i] - 1]` and the bytes from `i * stride`.

    With `onto`, they are appended to that list.
    A tag with no layout gives None. A layout is a prefix program that consumes 8-byte words:
    `i` an int64; `f` a double; `b` a bool, from the word's first byte; `c` a complex, from two
    words; `k` and an index byte, that constant; `t` and a count byte, a tuple of the next layouts;
    `u` a uint64; `n` and an index byte, that constant called on the next layout; `o` the value
    at an address that `pymr_keep` gave, whose descriptions index the same `constants`. The arenas
    of the copies and symbols in that value must still be alive. `d` and a `pymr_shape_code` byte
    is a date or its like, from one word or two. `a` is a new array, from a word for each element:
    bytes follow for the index of an element's class, for `ndim`, and for each size.
    """

def types_of(items: Iterable[object], /) -> set[Any]:
    """`set(map(type, items))`."""

def next_not_unequal(items: Iterator[Any], value: object, /) -> tuple[int, Any, Any] | None:
    """The next item for which `item == value` is not False: how many came first, it, and that."""

def date_words(value: object, /) -> tuple[int, int] | None:
    """Its count and its zone word, if `csrc/runtime/dates.h` has a form for it."""

def join_kept(addresses: _Buffer, sizes: _Buffer, ending: bytes, /) -> bytes | None:
    """The UTF-8 of what `pymr_keep` gave, each with the ending, or None unless all are str.

    An address of 0 is an empty one. `sizes` gets an int64 for each.
    """

def texts_at(data: _Buffer, spans: _Buffer, is_bytes: bool, null: Any, /) -> list[Any]:
    """The str or bytes that each int64 span stands for in `data`, or `null` if it is negative."""

class Turnstile:
    """`limit` is one int64, which another process may change."""

    position: int

    def __init__(self, limit: _Buffer, /) -> None: ...
    @property
    def count(self) -> int:
        """The calls of `admits` so far."""

    def admits(self) -> bool:
        """Whether `position` is within the limit."""

class Arena:
    """Read-only copies of Python objects, laid out as csrc/runtime/objects.h says.

    It holds its parent, and every object that it has a copy, a symbol or the address of. An object
    has one copy for each `pymr_class`, and a member of an enum one symbol: a parent's, if any.
    So a parent should be complete before a child is used. Descriptions index `constants`.
    """

    def __init__(self, constants: tuple[Any, ...], parent: Arena | None = None) -> None: ...
    @property
    def checksum(self) -> int:
        """Of all that `copy` has read. It is the same for the same objects, if none has changed."""

    @property
    def arrays(self) -> list[Any]:
        """Those that it has described. `checksum` covers where they lie, but not their elements."""

    @property
    def values_copied(self) -> int: ...
    @property
    def objects_copied(self) -> int: ...
    def held(self, classes: tuple[type, ...], /) -> list[Any]: ...
    def has_copy(self, value: object, /) -> bool:
        """Itself, and not in a parent."""

    def symbol(self, value: object, /) -> int:
        """The address of a `pymr_symbol`."""

    def text(self, value: str | bytes, /) -> tuple[int, int]:
        """The two words of a `pymr_str`."""

    def copy(
        self,
        slot_address: int,
        items: list[Any] | tuple[Any, ...],
        start: int,
        values: _Buffer,
        tags: _Buffer,
        /,
    ) -> int:
        """Write `len(tags)` items, from `start`, each in `max(slot.size, 8)` bytes of `values`.

        An item that does not fit somewhere gets zeros and the tag 255, and is counted in the
        result. Other tags are left alone. Once millions of values have been copied in vain, and
        more than were of use, the remaining items are taken not to fit.

        The first variant that matches is chosen. A tuple's shape matches by class, length and
        parts. An object's matches by class and factory alone, whatever is inside. A slot with no
        variants is not read, and an attribute that is absent has the tag 0.
        """

def drain(
    calls: Iterator[Any],
    results: list[Any],
    count: int,
    seconds: float,
    credit: float = 0.0,
    items: Iterator[Any] | None = None,
    /,
) -> tuple[int, bool, BaseException | None]:
    """Append `count` values from `calls`, or as many as fit in `seconds`: at least one.

    Each value earns back `credit` seconds, so that quicker ones never use the time up. With
    `items`, a value only says whether to append the next of those. Returns how many values were
    taken, whether `calls` ended, and what it raised, StopIteration included.
    """

class Paced(Iterator[Any]):
    """Items up to the same limits. If `items` ends or raises, so does this, but quietly."""

    taken: int
    has_ended: bool

    def __init__(
        self, items: Iterator[Any], count: int, seconds: float, credit: float, /
    ) -> None: ...
    def __next__(self) -> Any: ...
    def take_error(self) -> BaseException | None:
        """What `items` raised. It is given up, since its traceback may lead back here."""

def find_by_id(
    tables: tuple[dict[int, Any], ...], used: list[Any], packed: dict[int, Any], target: object, /
) -> int | list[Any] | None:
    """A quick `persistent_id`: the id of a `target` in a table, which is then added to `used`.

    Where the table has something else under that id, it gives that in the id's place. For any
    other set of plain keys that pickle would reorder, it gives a parcel, and `packed` gets its id.
    With no tables it always gives None.
    """

def unpack_set(parcel: list[Any], /) -> set[Any] | frozenset[Any]:
    """The set, in its order if its keys hash here as they did there. A parcel gives only one."""

def add_by_id(objects: list[Any], table: dict[int, Any], /) -> None:
    """Put each in `table` under its id, except None, bools, ints, and floats other than NaN."""

def new_by_type(objects: list[Any], seen: dict[int, Any], /) -> dict[type, list[Any]]:
    """The same, leaving out strings and bytes too. It gives those that were not there, by type."""

def record_contents(containers: list[Any], contents: list[Any], ends: list[int], /) -> None:
    """Append what each container holds to `contents`, and the length after each to `ends`."""

def changed_contents(containers: list[Any], contents: list[Any], ends: list[int], /) -> list[int]:
    """The indices of the containers that hold other objects now. Equal scalars are the same."""

def changed_bindings(
    namespaces: list[dict[str, Any]], keys: list[str], values: list[Any], unbound: object, /
) -> list[int]:
    """The same for each `i` where `namespaces[i].get(keys[i], unbound)` is not `values[i]`."""

def memory_file() -> int:
    """The descriptor of a new, nameless file in memory. Only on Linux."""

def protect(start: int, stop: int, /) -> int | None:
    """Watch these writable pages for the rest of the process's life. None if that fails.

    A system call that writes to them fails with EFAULT.
    """

def was_written(number: int, /) -> bool:
    """For the number that `protect` gave."""

def pair_filer(
    table: dict[Any, Any], one_nan: Any, mode: str, shorten: Any = None, /
) -> Callable[[Any], int]:
    """A function that puts (key, value) pairs in `table`, and returns their number.

    A key that differs from itself is replaced by `one_nan(key)`.
    Mode "a" appends values to a list. "s" keeps an int total while the values are ints, "c" takes
    each value for 1, and "m" merges in the items of another table. With `shorten`, a call
    files one item: a failure leaves `table` as it was, and millions of pairs are shortened midway.
    """

def logged_pairs(items: int, start: int, stop: int, constants: tuple[object, ...], /) -> list[Any]:
    """The pairs of those `pymr_logged` at the address `items`."""

def commit_effects(items: int, cursor: Any, stop: int, constants: tuple[object, ...], /) -> None:
    """Of the `pymr_logged` from `cursor[0]`, an int64 that moves on as each is done."""

def decode_all(book: int, /) -> list[Any]:
    """The value of each code, in the `pymr_codebook` at that address."""

def decode_runs(objects: list[Any], codes: Any, offsets: Any, /) -> list[Any]:
    """For each run of uint32 `codes` between two intp `offsets`, a list of those objects."""

def number_strs(items: list[Any], numbers: _Buffer, /) -> list[str] | None:
    """The distinct strings in order of first appearance; `numbers` (uint32) gets each item's place.

    None unless every item is exactly a `str` that has a UTF-8 form.
    """

def number_records(records: _Buffer, numbers: _Buffer, /) -> bytes:
    """The same for `len(numbers)` records of one width. It gives the distinct ones, joined."""
