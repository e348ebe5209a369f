"""Combinatorics and puzzles."""

import itertools
from collections import Counter
from itertools import chain, combinations, groupby, islice, permutations

from benchmarks.containers.entries import entry

DIGITS = frozenset(range(1, 10))


def sudoku_grid(rng):
    digits = rng.sample(range(1, 10), 9)
    return [
        [digits[(r * 3 + r // 3 + c) % 9] if rng.random() < 0.5 else 0 for c in range(9)]
        for r in range(9)
    ]


@entry(sudoku_grid)
def sudoku(puzzle):
    grid = [row[:] for row in puzzle]
    rows = [set(row) for row in grid]
    columns = [set(column) for column in zip(*grid, strict=True)]
    boxes = {(r, c): set() for r in range(3) for c in range(3)}
    empty = []
    for r, c in itertools.product(range(9), repeat=2):
        if grid[r][c]:
            boxes[r // 3, c // 3].add(grid[r][c])
        else:
            empty.append((r, c))

    def options(r, c):
        return DIGITS - rows[r] - columns[c] - boxes[r // 3, c // 3]

    def solve():
        if not empty:
            return True
        r, c = cell = min(empty, key=lambda cell: len(options(*cell)))
        empty.remove(cell)
        units = rows[r], columns[c], boxes[r // 3, c // 3]
        for digit in sorted(options(r, c)):
            grid[r][c] = digit
            for unit in units:
                unit.add(digit)
            if solve():
                return True
            for unit in units:
                unit.discard(digit)
        empty.append(cell)
        return False

    return grid if solve() else None


def hand_rank(hand):
    counts = Counter(rank for rank, _ in hand)
    ranks = sorted(counts, key=lambda rank: (counts[rank], rank), reverse=True)
    flush = len({suit for _, suit in hand}) == 1
    straight = len(ranks) == 5 and ranks[0] - ranks[-1] == 4
    match sorted(counts.values(), reverse=True):
        case _ if straight and flush:
            category = 8
        case [4, _]:
            category = 7
        case [3, 2]:
            category = 6
        case _ if flush or straight:
            category = 5 if flush else 4
        case [3, *_]:
            category = 3
        case [2, 2, 1]:
            category = 2
        case [most, *_]:
            category = most - 1
    return category, *ranks


DECK = list(itertools.product(range(2, 15), ["clubs", "diamonds", "hearts", "spades"]))


@entry(lambda rng: rng.sample(DECK, 7))
def best_hand(cards):
    hand = max(combinations(cards, 5), key=hand_rank)
    return hand_rank(hand)[0], hand


def partitions(n, largest):
    if n == 0:
        yield ()
    for part in range(min(n, largest), 0, -1):
        for rest in partitions(n - part, part):
            yield (part, *rest)


def arrangements(n):
    for parts in partitions(n, n):
        if len(parts) <= 4:
            yield from sorted(set(permutations(parts)))


@entry(lambda rng: (rng.randint(6, 14), rng.randint(50, 300)))
def rhythms(spec):
    """Ways to split a bar into at most four notes, by the longest run of equal notes."""
    beats, limit = spec
    patterns = list(islice(arrangements(beats), limit))
    by_run = {}
    for pattern in patterns:
        longest = max(len(list(run)) for _, run in groupby(pattern))
        by_run[longest] = by_run.get(longest, 0) + 1
    return by_run, Counter(chain.from_iterable(patterns)).most_common(1)[0]
