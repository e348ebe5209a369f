"""Many alternatives that are plain words become a table, since code for each would be too much."""

import itertools
from array import array

from pymr._compiler.patterns import charsets, tree
from pymr._compiler.patterns.charsets import ANYTHING
from pymr._compiler.patterns.tree import Pieces
from pymr._native import objects

_FEWEST_WORDS = 14
_MOST_SPELLINGS = 4
_MULTIPLIER = objects.constant("PYMR_TRIE_MULTIPLIER")

# Each way to spell each of its characters.
Word = list[tuple[bytes, ...]]


def tabulated(options: list[Pieces]) -> list[Pieces]:
    """The same options, with one in place of each long stretch of words."""
    if len(options) < _FEWEST_WORDS:
        return options
    result: list[Pieces] = []
    pairs = ((option, _word(option)) for option in options)
    for _, stretch in itertools.groupby(pairs, lambda pair: pair[1] is None):
        plain, words = zip(*stretch, strict=True)
        if len(words) >= _FEWEST_WORDS and words[0] is not None and (table := _table(words)):
            takes = charsets.sum_of(tree.outlook(option, 0) for option in plain)
            result.append([tree.Words(table, takes=takes, passes=0 if all(plain) else ANYTHING)])
        else:
            result += plain
    return result


def _word(pieces: Pieces) -> Word | None:
    word: Word = []
    for piece in pieces:
        if isinstance(piece, tree.Literal):
            pairs = zip(piece.value, piece.mask, strict=True)
            word += [(bytes([byte]), bytes([byte | mask ^ 0xFF])) for byte, mask in pairs]
        elif isinstance(piece, tree.Run) and piece.least == piece.most == 1:
            word.append(charsets.spellings(piece.members, _MOST_SPELLINGS))
        else:
            return None
    return word if all(word) else None


def _table(words: tuple[Word, ...]) -> bytes | None:
    """A `pymr_trie`, unless two characters that differ could match at the same place."""
    # A node is a number, and an edge is that above a byte.
    edges: dict[int, int] = {}
    children: dict[tuple[int, tuple[bytes, ...]], int] = {}
    ranks: dict[int, int] = {}
    nodes = itertools.count(1)
    for rank, word in enumerate(words, 1):
        node = 0
        for spellings in word:
            if (node, spellings) not in children:
                child = children[node, spellings] = next(nodes)
                for *leading, last in spellings:
                    parent = node
                    for byte in leading:
                        parent = edges.setdefault(parent << 8 | byte, next(nodes))
                    if edges.setdefault(parent << 8 | last, child) != child:
                        return None
            node = children[node, spellings]
        ranks.setdefault(node, rank)
    bits = (2 * len(edges) + 1).bit_length()
    slots = array("I", bytes(12 << bits))
    for edge, child in edges.items():
        slot = edge * _MULTIPLIER % 2**32 >> (32 - bits)
        while slots[3 * slot + 1]:
            slot = (slot + 1) % (1 << bits)
        slots[3 * slot : 3 * slot + 3] = array("I", (edge, child, ranks.get(child, 0)))
    return (array("I", (bits, ranks.get(0, 0))) + slots).tobytes()
