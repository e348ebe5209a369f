"""The pieces of a pattern, with its flags applied and its groups flattened to marks."""

from dataclasses import dataclass, field

from pymr._compiler.patterns.charsets import ANYTHING, Charset, sum_of

UNBOUNDED = 1 << 40
TOO_LARGE = "uses a pattern that is too large"


@dataclass
class Piece:
    # Outlooks: what it may start by taking, and before what it may match while taking nothing.
    takes: int = field(default=0, kw_only=True)
    passes: int = field(default=ANYTHING, kw_only=True)


Pieces = list[Piece]


def outlook(pieces: Pieces, follow: int) -> int:
    """What must come next for these to match, and then something with the outlook `follow`."""
    for piece in reversed(pieces):
        follow = piece.takes | piece.passes & follow
    return follow


def may_be_empty(pieces: Pieces) -> bool:
    return all(piece.passes for piece in pieces)


@dataclass
class Literal(Piece):
    """Bytes that equal `value` in the bits of `mask`, which is how ASCII letters ignore case."""

    value: bytes
    mask: bytes


@dataclass
class Run(Piece):
    """A repeat of one character."""

    members: Charset
    least: int = 1
    most: int = 1
    # "greedy", "lazy" or "possessive"
    manner: str = "possessive"

    def __post_init__(self) -> None:
        self.takes, self.passes = self.members.outlook, 0 if self.least else ANYTHING


@dataclass
class Mark(Piece):
    """An end of a group, by its place among the offsets."""

    place: int
    # Whether every match passes it just once, so that backtracking need not undo it.
    is_certain: bool


@dataclass
class Choice(Piece):
    """With a `group`, it takes the first option if that has matched, and else the second."""

    options: list[Pieces]
    group: int = 0

    def __post_init__(self) -> None:
        self.takes = sum_of(outlook(option, 0) for option in self.options)
        self.passes = ANYTHING if any(map(may_be_empty, self.options)) else 0


@dataclass
class Words(Piece):
    """A choice among the words of a `pymr_trie`."""

    table: bytes


@dataclass
class Loop(Piece):
    body: Pieces
    least: int
    most: int
    is_lazy: bool

    def __post_init__(self) -> None:
        self.takes = outlook(self.body, 0)
        self.passes = ANYTHING if not self.least or may_be_empty(self.body) else 0


@dataclass
class Atomic(Piece):
    """Only the first way in which its body matches is tried."""

    body: Pieces
    # Those inside it that backtracking must undo.
    marks: list[int]

    def __post_init__(self) -> None:
        self.takes, self.passes = outlook(self.body, 0), ANYTHING if may_be_empty(self.body) else 0


@dataclass
class Look(Piece):
    """A lookahead, or a lookbehind that starts `behind` characters earlier."""

    atomic: Atomic
    behind: int
    is_negative: bool


@dataclass
class Anchor(Piece):
    # "start", "line start", "end", "line end", or "last line end" for `$` without MULTILINE
    where: str


@dataclass
class Boundary(Piece):
    word: Charset
    is_negative: bool


@dataclass
class Backreference(Piece):
    group: int
    # A `pymr_folding`.
    folding: int
