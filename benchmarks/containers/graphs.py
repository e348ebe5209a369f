"""Graph search."""

from collections import Counter, defaultdict, deque
from itertools import combinations
from random import Random

from benchmarks.containers.entries import entry, ints

PEOPLE = 2000


def social_network(people, rng):
    """Newcomers befriend the popular."""
    friends = {person: set() for person in range(people)}
    ends = [0]
    for person in range(1, people):
        for other in rng.choices(ends, k=4):
            friends[person].add(other)
            friends[other].add(person)
            ends += [person, other]
    return friends


FRIENDS = social_network(PEOPLE, Random(1))


@entry(ints(0, PEOPLE - 1))
def closeness(source):
    distance = {source: 0}
    queue = deque([source])
    while queue:
        node = queue.popleft()
        for neighbour in FRIENDS[node]:
            if neighbour not in distance:
                distance[neighbour] = distance[node] + 1
                queue.append(neighbour)
    return (len(distance) - 1) / sum(distance.values())


@entry(ints(0, PEOPLE - 1))
def suggest_friends(person):
    mine = FRIENDS[person]
    mutual = Counter()
    for friend in mine:
        mutual.update(FRIENDS[friend] - mine - {person})
    links = sum(1 for a, b in combinations(mine, 2) if b in FRIENDS[a])
    possible = len(mine) * (len(mine) - 1) // 2
    try:
        clustering = links / possible
    except ZeroDivisionError:
        clustering = 0.0
    return {"clustering": clustering, "suggestions": mutual.most_common(5)}


class CycleError(Exception):
    pass


def build_order(requires):
    waiting = {task: len(needs) for task, needs in requires.items()}
    unlocks = defaultdict(list)
    for task, needs in requires.items():
        for need in needs:
            unlocks[need].append(task)
    ready = deque(task for task, count in waiting.items() if count == 0)
    order = []
    while ready:
        task = ready.popleft()
        order.append(task)
        for later in unlocks[task]:
            waiting[later] -= 1
            if not waiting[later]:
                ready.append(later)
    if len(order) != len(requires):
        raise CycleError(len(requires) - len(order))
    return order


def dependencies(rng):
    size = rng.randint(20, 120)
    requires = {task: rng.sample(range(task), min(task, rng.randint(0, 4))) for task in range(size)}
    if rng.random() < 0.2:
        requires[1].append(size - 1)
    return requires


@entry(dependencies)
def build_stages(requires):
    """The tasks that can run together, stage by stage; None if they depend on each other."""
    try:
        order = build_order(requires)
    except CycleError:
        return None
    stage = {}
    for task in order:
        stage[task] = 1 + max((stage[need] for need in requires[task]), default=-1)
    stages = [[] for _ in range(max(stage.values()) + 1)]
    for task, number in stage.items():
        stages[number].append(task)
    return stages


def edge_list(rng):
    nodes = rng.randint(20, 100)
    return [(rng.randrange(nodes), rng.randrange(nodes)) for _ in range(nodes * 3 // 2)]


@entry(edge_list)
def strong_components(edges):
    """Tarjan's algorithm. Maps each node to the set of its component."""
    graph = {}
    for u, v in edges:
        graph.setdefault(u, []).append(v)
    index, low, component_of = {}, {}, {}
    stack = []
    counter = 0

    def visit(v):
        nonlocal counter
        index[v] = low[v] = counter
        counter += 1
        stack.append(v)
        for w in graph.get(v, ()):
            if w not in index:
                visit(w)
                low[v] = min(low[v], low[w])
            elif w not in component_of:
                low[v] = min(low[v], index[w])
        if low[v] == index[v]:
            component = set()
            while v not in component:
                w = stack.pop()
                component.add(w)
                component_of[w] = component

    for node in graph:
        if node not in index:
            visit(node)
    return component_of


class DisjointSets:
    def __init__(self):
        self.parent = {}
        self.size = defaultdict(lambda: 1)

    def find(self, x):
        root = self.parent.setdefault(x, x)
        if root != x:
            root = self.parent[x] = self.find(root)
        return root

    def union(self, a, b):
        a, b = self.find(a), self.find(b)
        if a == b:
            return False
        if self.size[a] < self.size[b]:
            a, b = b, a
        self.parent[b] = a
        self.size[a] += self.size[b]
        return True


def cables(rng):
    return [(u, v, rng.uniform(1, 100)) for u, v in edge_list(rng) + edge_list(rng)]


@entry(cables)
def spanning_forest(edges):
    sets = DisjointSets()
    chosen = [(u, v, w) for u, v, w in sorted(edges, key=lambda e: e[2]) if sets.union(u, v)]
    return sum(w for *_, w in chosen), len(chosen)
