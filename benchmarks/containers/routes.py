"""Shortest paths and tours."""

import heapq
import math
from bisect import bisect_left
from collections import namedtuple
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count, pairwise
from operator import attrgetter
from random import Random

from benchmarks.containers.entries import entry

SIDE = 30
STOPS = 60


def road_map(side, rng):
    roads = [[] for _ in range(side * side)]
    for here in range(side * side):
        for there in (here + 1, here + side):
            if there < side * side and (there % side or there == here + side):
                minutes = rng.uniform(1, 9)
                roads[here].append((there, minutes))
                roads[there].append((here, minutes))
    return roads


ROADS = road_map(SIDE, Random(2))


@entry(lambda rng: (rng.randrange(SIDE**2), rng.randrange(SIDE**2)))
def dijkstra(trip):
    start, goal = trip
    dist = {start: 0}
    prev = {}
    heap = [(0, start)]
    while heap:
        d, u = heapq.heappop(heap)
        if u == goal:
            break
        if d > dist[u]:
            continue
        for v, w in ROADS[u]:
            alt = d + w
            if alt < dist.get(v, float("inf")):
                dist[v] = alt
                prev[v] = u
                heapq.heappush(heap, (alt, v))
    path = [goal]
    while path[-1] != start:
        path.append(prev[path[-1]])
    return dist[goal], path[::-1]


@dataclass
class Warehouse:
    width: int
    height: int
    shelves: set = field(default_factory=set)

    def __contains__(self, cell):
        x, y = cell
        return 0 <= x < self.width and 0 <= y < self.height and cell not in self.shelves

    def neighbours(self, cell):
        x, y = cell
        for step in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)):
            if step in self:
                yield step


def any_cell(rng):
    return rng.randrange(48), rng.randrange(48)


def stocked_warehouse(rng):
    return Warehouse(48, 48, {any_cell(rng) for _ in range(600)})


FLOOR = stocked_warehouse(Random(3))


def manhattan(a, b):
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


@entry(lambda rng: {"from": any_cell(rng), "to": any_cell(rng)})
def a_star(order):
    start, goal = order["from"], order["to"]
    if start not in FLOOR or goal not in FLOOR:
        return []
    tie = count()
    frontier = [(manhattan(start, goal), next(tie), start)]
    came_from = {start: None}
    cost = {start: 0}
    while frontier:
        *_, current = heappop(frontier)
        if current == goal:
            path = []
            while current is not None:
                path.append(current)
                current = came_from[current]
            path.reverse()
            return path
        for cell in FLOOR.neighbours(current):
            new_cost = cost[current] + 1
            if cell not in cost or new_cost < cost[cell]:
                cost[cell] = new_cost
                came_from[cell] = current
                heappush(frontier, (new_cost + manhattan(cell, goal), next(tie), cell))
    return []


Leg = namedtuple("Leg", "departs arrives origin destination")
Journey = namedtuple("Journey", ["origin", "destination", "earliest"])


def timetable(rng):
    legs = []
    for _ in range(3000):
        departs = rng.randrange(300, 1380)
        legs.append(Leg(departs, departs + rng.randint(4, 40), *rng.sample(range(STOPS), 2)))
    return sorted(legs)


TIMETABLE = timetable(Random(4))


@entry(lambda rng: Journey(rng.randrange(STOPS), rng.randrange(STOPS), rng.randrange(300, 1300)))
def earliest_arrival(journey):
    """The connection scan. Returns the legs to take."""
    reached = {journey.origin: journey.earliest}
    via = {}
    first = bisect_left(TIMETABLE, journey.earliest, key=attrgetter("departs"))
    for leg in TIMETABLE[first:]:
        if leg.departs >= reached.get(journey.destination, math.inf):
            break
        catchable = reached.get(leg.origin, math.inf) <= leg.departs
        if catchable and leg.arrives < reached.get(leg.destination, math.inf):
            reached[leg.destination] = leg.arrives
            via[leg.destination] = leg
    legs, stop = [], journey.destination
    try:
        while stop != journey.origin:
            legs.insert(0, via[stop])
            stop = legs[0].origin
    except KeyError:
        return None
    return legs


@entry(lambda rng: [(rng.random(), rng.random()) for _ in range(rng.randint(10, 40))])
def delivery_tour(cities):
    """Nearest neighbour, then 2-opt."""

    def gap(i, j):
        return math.dist(cities[i], cities[j])

    unvisited = set(range(1, len(cities)))
    tour = [0]
    while unvisited:
        nearest = min(unvisited, key=lambda city: gap(tour[-1], city))
        unvisited.remove(nearest)
        tour.append(nearest)
    tour.append(0)

    improved = True
    while improved:
        improved = False
        for i in range(1, len(tour) - 2):
            for j in range(i + 1, len(tour) - 1):
                a, b, c, d = tour[i - 1], tour[i], tour[j], tour[j + 1]
                if gap(a, c) + gap(b, d) < gap(a, b) + gap(c, d) - 1e-12:
                    tour[i : j + 1] = reversed(tour[i : j + 1])
                    improved = True
    return tour, sum(gap(a, b) for a, b in pairwise(tour))
