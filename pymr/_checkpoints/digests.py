"""Digests of values, which are the same in every process. Those of items are part of the format.

A pickle would not do: it depends on the order of sets, and on which equal objects are one.
"""

import marshal
from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from typing import Any, NamedTuple

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})
# The last one with neither back-references nor a mark on interned strings.
_MARSHAL_VERSION = 2
_END = object()


class Contents(NamedTuple):
    """What makes a value the one that it is."""

    label: str
    parts: Iterable[Any] = ()
    # A buffer.
    data: Any = b""
    is_ordered: bool = True


def flat_digest(value: Any) -> bytes | None:
    """For an atom, or for a tuple, list or dict of atoms."""
    kind = type(value)
    is_flat = kind in ATOMS or (
        (kind is tuple or kind is list or kind is dict)
        and ATOMS.issuperset(map(type, value))
        and (kind is not dict or ATOMS.issuperset(map(type, value.values())))
    )
    return sha256(marshal.dumps(value, _MARSHAL_VERSION)).digest() if is_flat else None


class _Open:
    """A value whose parts are being read."""

    def __init__(self, value: object, contents: Contents) -> None:
        self.value = value
        self.contents = contents
        self.parts: Iterator[Any] = iter(contents.parts)
        self.digests: list[bytes] = []
        self.has_a_cycle = False

    def digest(self) -> bytes:
        label, _, data, is_ordered = self.contents
        whole = sha256(f"\0{label}\0{len(self.digests)}\0".encode(errors="backslashreplace"))
        whole.update(b"".join(self.digests if is_ordered else sorted(self.digests)))
        whole.update(data)
        return whole.digest()


class Digester:
    """It remembers what it has read, so it serves only while nothing can change."""

    def __init__(self, contents_of: Callable[[Any], Contents]) -> None:
        self._contents_of = contents_of
        # By id, each with the value, so that the id is not reused.
        self._known: dict[int, tuple[bytes, object]] = {}

    def __call__(self, root: Any) -> bytes:
        # With a stack of its own, since a linked structure may be deep.
        top = _Open(None, Contents("", [root]))
        stack, depths = [top], dict[int, int]()
        # These depend on where the cycle was entered, so they do not outlast the call.
        in_cycles: dict[int, tuple[bytes, object]] = {}
        while len(stack) > 1 or not top.digests:
            holder = stack[-1]
            value = next(holder.parts, _END)
            key = id(value)
            if value is _END:
                stack.pop()
                del depths[id(holder.value)]
                digest, memo = holder.digest(), in_cycles if holder.has_a_cycle else self._known
                memo[id(holder.value)] = digest, holder.value
                stack[-1].digests.append(digest)
                stack[-1].has_a_cycle |= holder.has_a_cycle
            elif known := self._known.get(key) or in_cycles.get(key):
                holder.digests.append(known[0])
                holder.has_a_cycle |= key in in_cycles
            elif flat := flat_digest(value):
                self._known[key] = flat, value
                holder.digests.append(flat)
            elif key in depths:
                holder.digests.append(sha256(b"\0up %d" % (len(stack) - depths[key])).digest())
                holder.has_a_cycle = True
            else:
                depths[key] = len(stack)
                stack.append(_Open(value, self._contents_of(value)))
        return top.digests[0]
