"""Memoised recursion, and recursion over trees."""

import functools
from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from benchmarks.containers.entries import entry


@entry(lambda rng: [rng.randint(2, 60) for _ in range(rng.randint(6, 24))])
def matrix_chain(dims):
    @lru_cache(maxsize=None)  # noqa: UP033
    def cost(i, j):
        if j - i < 2:
            return 0
        return min(cost(i, k) + cost(k, j) + dims[i] * dims[k] * dims[j] for k in range(i + 1, j))

    return cost(0, len(dims) - 1)


class Booking(NamedTuple):
    start: int
    end: int
    fee: float


def bookings(rng):
    starts = [rng.randrange(365) for _ in range(rng.randint(10, 80))]
    return [Booking(day, day + rng.randint(1, 21), rng.uniform(50, 900)) for day in starts]


@entry(bookings)
def best_bookings(requests):
    requests = sorted(requests, key=lambda booking: (booking.end, -booking.fee))
    ends = [booking.end for booking in requests]

    @functools.cache
    def best(n):
        if n == 0:
            return 0.0, ()
        last = requests[n - 1]
        income, taken = best(bisect_right(ends, last.start))
        return max(best(n - 1), (income + last.fee, (*taken, last)), key=lambda plan: plan[0])

    income, taken = best(len(requests))
    return income, list(taken)


def win_chance(p, mine, theirs, serving, memo):
    """Side-out scoring to 11, capped at 15: only the server scores."""
    if max(mine, theirs) == 15 or (max(mine, theirs) >= 11 and abs(mine - theirs) >= 2):
        return float(mine > theirs)
    key = (mine, theirs, serving)
    if key not in memo:
        q = 1 - p
        i_score_next = p / (1 - p * q) if serving == "me" else p * p / (1 - p * q)
        ahead = win_chance(p, mine + 1, theirs, "me", memo)
        behind = win_chance(p, mine, theirs + 1, "them", memo)
        memo[key] = i_score_next * ahead + (1 - i_score_next) * behind
    return memo[key]


@entry(lambda rng: np.float64(rng.uniform(0.3, 0.7)))
def game_odds(p):
    memo = {}
    return {server: win_chance(p, 0, 0, server, memo) for server in ("me", "them")}


@dataclass(frozen=True)
class Variable:
    name: str


@dataclass(frozen=True)
class Operation:
    op: str
    left: object
    right: object


def derive(expr, by):
    match expr:
        case Variable(name):
            return 1 if name == by else 0
        case Operation("+" | "-" as op, left, right):
            return Operation(op, derive(left, by), derive(right, by))
        case Operation(op="*", left=left, right=right):
            return Operation(
                "+",
                Operation("*", derive(left, by), right),
                Operation("*", left, derive(right, by)),
            )
        case _:
            return 0


def simplify(expr):
    if not isinstance(expr, Operation):
        return expr
    match expr.op, simplify(expr.left), simplify(expr.right):
        case ("*", 0, _) | ("*", _, 0):
            return 0
        case ("*", 1, other) | ("*", other, 1) | ("+", 0, other) | ("+" | "-", other, 0):
            return other
        case "+", int(a), int(b):
            return a + b
        case "-", a, b if a == b:
            return 0
        case parts:
            return Operation(*parts)


def evaluate(expr, **values):
    match expr:
        case int() | float():
            return expr
        case Variable(name=name):
            return values[name]
    left, right = evaluate(expr.left, **values), evaluate(expr.right, **values)
    return left + right if expr.op == "+" else left - right if expr.op == "-" else left * right


def formula(rng, depth=5):
    if depth == 0 or (depth < 4 and rng.random() < 0.2):
        return rng.choice([Variable("x"), Variable("y"), rng.randint(1, 3)])
    return Operation(rng.choice("+-*"), formula(rng, depth - 1), formula(rng, depth - 1))


@entry(formula)
def differentiate(expr):
    slope = simplify(derive(expr, "x"))
    return slope, evaluate(slope, x=0.5, y=-1.25)
