"""Agent models and simulations."""

import heapq
import math
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from itertools import accumulate, product

import numpy as np

from benchmarks.containers.entries import entry, ints


class Lehmer:
    """Park and Miller's generator."""

    MODULUS = 2**31 - 1

    def __init__(self, seed):
        self.state = seed % self.MODULUS or 1

    def random(self):
        self.state = self.state * 48271 % self.MODULUS
        return self.state / self.MODULUS

    def below(self, n):
        return int(self.random() * n)

    def choice(self, options):
        return options[self.below(len(options))]

    def exponential(self, rate):
        return -math.log(self.random()) / rate


class Person:
    def __init__(self, x, y):
        self.x = x
        self.y = y
        self.state = "susceptible"
        self.days_ill = 0

    @property
    def cell(self):
        return self.x, self.y

    def wander(self, rng, size):
        self.x = (self.x + rng.below(3) - 1) % size
        self.y = (self.y + rng.below(3) - 1) % size


def run_epidemic(seed, people=60, size=16, days=50, contagion=0.4, illness=6):
    rng = Lehmer(seed)
    town = [Person(rng.below(size), rng.below(size)) for _ in range(people)]
    for person in town[:3]:
        person.state = "infected"
    history = []
    for _ in range(days):
        crowds = defaultdict(list)
        for person in town:
            person.wander(rng, size)
            crowds[person.cell].append(person)
        for crowd in crowds.values():
            exposed = any(other.state == "infected" for other in crowd)
            for person in crowd:
                match person.state:
                    case "susceptible" if exposed and rng.random() < contagion:
                        person.state = "infected"
                    case "infected":
                        person.days_ill += 1
                        if person.days_ill > illness:
                            person.state = "recovered"
        history.append(Counter(person.state for person in town))
    return history


def scenario(rng):
    return {"seed": rng.getrandbits(30), "people": rng.randint(60, 200), "contagion": rng.random()}


@entry(scenario)
def epidemic(settings):
    history = run_epidemic(**settings)
    peak = max(range(len(history)), key=lambda day: history[day]["infected"])
    return peak, history[-1]


@dataclass(frozen=True)
class CallCentre:
    agents: int
    arrival_rate: float
    service_rate: float
    seed: int
    calls: int = 300


@dataclass(order=True)
class Event:
    time: float
    kind: str = field(compare=False)


@dataclass
class Waits:
    served: int = 0
    lost: int = 0
    total: float = 0.0
    recent: deque = field(default_factory=lambda: deque(maxlen=5))

    def record(self, wait):
        self.served += 1
        self.total += wait
        self.recent.append(wait)


@entry(lambda rng: CallCentre(rng.randint(2, 6), rng.uniform(1, 5), 0.9, rng.getrandbits(30)))
def call_centre(centre):
    rng = Lehmer(centre.seed)
    gaps = (rng.exponential(centre.arrival_rate) for _ in range(centre.calls))
    events = [Event(time, "call") for time in accumulate(gaps)]
    heapq.heapify(events)
    on_hold, idle, waits = deque(), centre.agents, Waits()
    while events:
        event = heapq.heappop(events)
        if event.kind == "hang up":
            idle += 1
        elif len(on_hold) < 10:
            on_hold.append(event.time)
        else:
            waits.lost += 1
        while idle and on_hold:
            idle -= 1
            waits.record(event.time - on_hold.popleft())
            ends = event.time + rng.exponential(centre.service_rate)
            heapq.heappush(events, Event(ends, "hang up"))
    return waits


AROUND = [step for step in product((-1, 0, 1), repeat=2) if step != (0, 0)]


@entry(lambda rng: {(rng.randrange(8), rng.randrange(8)) for _ in range(30)})
def life(cells):
    """The generation at which the pattern repeats, if any, and its last cells."""
    seen = set()
    for generation in range(100):
        if (snapshot := frozenset(cells)) in seen:
            return generation, cells
        seen.add(snapshot)
        counts = Counter((x + dx, y + dy) for x, y in cells for dx, dy in AROUND)
        cells = {cell for cell, n in counts.items() if n == 3 or (n == 2 and cell in cells)}
    return None, cells


PAYOFF = {
    ("share", "share"): (3, 3),
    ("share", "cheat"): (0, 5),
    ("cheat", "share"): (5, 0),
    ("cheat", "cheat"): (1, 1),
}


class Player:
    label = "trusting"

    def __init__(self):
        self.score = 0
        self.memory = {}

    def move(self, rival):
        return "share"

    def learn(self, rival, move, points):
        self.memory[rival] = move
        self.score += points


class Cheat(Player):
    label = "cheat"

    def move(self, rival):
        return "cheat"


class TitForTat(Player):
    label = "tit for tat"

    def move(self, rival):
        return self.memory.get(rival, "share")


class Grudger(Player):
    label = "grudger"

    def __init__(self):
        super().__init__()
        self.enemies = set()

    def move(self, rival):
        return "cheat" if rival in self.enemies else super().move(rival)

    def learn(self, rival, move, points):
        super().learn(rival, move, points)
        if move == "cheat":
            self.enemies.add(rival)


@entry(ints(1, 10**9))
def dilemma(seed):
    rng = Lehmer(seed)
    players = [rng.choice([Player, Cheat, TitForTat, Grudger])() for _ in range(12)]
    for _ in range(400):
        a, b = rng.choice(players), rng.choice(players)
        if a is b:
            continue
        moves = a.move(b), b.move(a)
        for_a, for_b = PAYOFF[moves]
        a.learn(b, moves[1], for_a)
        b.learn(a, moves[0], for_b)
    totals = defaultdict(int)
    for player in players:
        totals[player.label] += player.score
    return dict(sorted(totals.items(), key=lambda pair: pair[1], reverse=True))


@entry(lambda rng: np.int64(rng.getrandbits(30)))
def self_avoiding_walk(seed):
    rng = Lehmer(int(seed))
    x = y = 0
    visited = {(0, 0)}
    while True:
        free = [p for p in [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)] if p not in visited]
        if not free:
            return len(visited), math.hypot(x, y)
        x, y = rng.choice(free)
        visited.add((x, y))
