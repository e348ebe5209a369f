"""What every generated program may use. Each run of a program gets a copy of its own."""

# ruff: noqa: F401
import bisect
import heapq
import itertools
import math
from collections import Counter, defaultdict, deque, namedtuple
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, reduce
from itertools import (
    accumulate,
    chain,
    combinations,
    combinations_with_replacement,
    compress,
    count,
    cycle,
    dropwhile,
    groupby,
    islice,
    pairwise,
    permutations,
    product,
    repeat,
    starmap,
    takewhile,
    zip_longest,
)
from operator import attrgetter, itemgetter
from reprlib import recursive_repr
from typing import NamedTuple

import numpy as np

LIMIT = 7
Edge = namedtuple("Edge", "source target weight", defaults=[1.0])


class Point(NamedTuple):
    x: int
    y: int = 0

    def norm(self):
        return abs(self.x) + abs(self.y)


@dataclass(frozen=True, order=True)
class Vec:
    x: float
    y: float

    def __add__(self, other):
        return Vec(self.x + other.x, self.y + other.y)

    def __mul__(self, factor):
        if isinstance(factor, Vec):
            return NotImplemented
        return Vec(self.x * factor, self.y * factor)

    __rmul__ = __mul__

    def __neg__(self):
        return Vec(-self.x, -self.y)

    def __abs__(self):
        return math.hypot(self.x, self.y)

    def __bool__(self):
        return bool(self.x or self.y)


@dataclass
class Box:
    size: int
    items: list = field(default_factory=list)
    label: str = field(default="a", compare=False)

    def __post_init__(self):
        self.touched = 0

    def __len__(self):
        return len(self.items)

    def __iter__(self):
        yield from self.items

    def __getitem__(self, index):
        return self.items[index]

    def __setitem__(self, index, value):
        self.items[index] = value

    def __contains__(self, value):
        return value == self.size or value in self.items

    def __iadd__(self, value):
        self.touched += 1
        if len(self.items) < 10:
            self.items.append(value)
        return self


class Agent:
    """Hashed by address, so never put in a set."""

    RATE = 2
    made = 0

    def __init__(self, energy, state="a"):
        self.energy = energy
        self.state = state

    def __repr__(self):
        return f"{type(self).__name__}({vars(self)})"

    def __lt__(self, other):
        return self.energy < other.energy

    def __call__(self, n):
        return self.energy - n

    @property
    def level(self):
        return self.energy // 3

    @level.setter
    def level(self, value):
        if value < -5:
            raise Refused(value)
        self.energy = value % 100 * 3

    def score(self, bonus=0):
        return self.energy * self.RATE + bonus

    def step(self, n):
        self.energy = (self.energy + n) % 101
        return self

    @classmethod
    def fresh(cls):
        return cls(cls.RATE)

    @staticmethod
    def clamp(n):
        return max(0, min(n, LIMIT))


class Hunter(Agent):
    RATE = 3

    def __init__(self, energy, **rest):
        super().__init__(energy, **rest)
        self.kills = 0

    def score(self, bonus=0):
        return super().score(bonus) + self.kills

    def step(self, n):
        self.kills += n > 2
        return super().step(-n)


class Node:
    __slots__ = ("value", "next")

    def __init__(self, value, next=None):
        self.value = value
        self.next = next

    @recursive_repr()
    def __repr__(self):
        return f"Node({self.value!r}, {self.next!r})"

    def walk(self, most=5):
        yield self.value
        if self.next is not None and most:
            yield from self.next.walk(most - 1)


class Refused(ValueError):
    pass


class Stuck(Exception):
    def __init__(self, code):
        super().__init__("stuck", code)
        self.code = code


def mix(a, b=1):
    return (a * 3 + b) % 17


def weigh(first, *rest, scale=1, **named):
    return (first + sum(rest)) * scale + len(named) + named.get("extra", 0)


def checked(n):
    if n % 4 == 0:
        raise Refused(n)
    if n % 7 == 1:
        raise Stuck(n)
    return n


def push(values, value):
    if len(values) < 10:
        values.append(value)
    return values


def evens(values):
    for value in values:
        if value % 2 == 0:
            yield value
