"""Records and geometry, with classes."""

import heapq
import math
from bisect import insort
from collections import defaultdict
from dataclasses import dataclass, field, replace
from random import Random

from benchmarks.containers.entries import entry


class Vector:
    __slots__ = ("x", "y", "z")

    def __init__(self, x, y, z):
        self.x, self.y, self.z = x, y, z

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other):
        return self + -other

    def __neg__(self):
        return Vector(-self.x, -self.y, -self.z)

    def __mul__(self, k):
        return Vector(self.x * k, self.y * k, self.z * k)

    __rmul__ = __mul__

    def __matmul__(self, other):
        return self.x * other.x + self.y * other.y + self.z * other.z

    def __abs__(self):
        return math.sqrt(self @ self)

    @property
    def unit(self):
        return self * (1 / abs(self))


@dataclass
class Shape:
    colour: Vector
    shine: float

    def hit(self, origin, direction):
        raise NotImplementedError


@dataclass
class Sphere(Shape):
    centre: Vector
    radius: float

    def hit(self, origin, direction):
        offset = origin - self.centre
        b = offset @ direction
        discriminant = b * b - offset @ offset + self.radius**2
        if discriminant > 0 and (t := -b - math.sqrt(discriminant)) > 1e-6:
            return t
        return None

    def normal(self, point):
        return (point - self.centre).unit


@dataclass
class Ground(Shape):
    level: float = -1.0

    def hit(self, origin, direction):
        return (self.level - origin.y) / direction.y if direction.y < -1e-9 else None

    def normal(self, point):
        return Vector(0, 1, 0)


SCENE = [
    Ground(Vector(0.5, 0.5, 0.5), 0.2),
    *(Sphere(Vector(0.2 * i, 0.3, 0.9), 0.5, Vector(i - 2.0, 0, 4 + i % 2), 0.6) for i in range(5)),
]
SUN = Vector(1, 2, -1).unit


def trace(origin, direction, *, bounces):
    hits = [(t, shape) for shape in SCENE if (t := shape.hit(origin, direction)) is not None]
    if not hits:
        return Vector(0.6, 0.7, 1.0)
    t, shape = min(hits, key=lambda hit: hit[0])
    point = origin + t * direction
    normal = shape.normal(point)
    lit = all(other.hit(point, SUN) is None for other in SCENE)
    colour = shape.colour * (0.1 + lit * max(0, normal @ SUN))
    if bounces:
        mirrored = direction - 2 * (direction @ normal) * normal
        colour += shape.shine * trace(point, mirrored, bounces=bounces - 1)
    return colour


@entry(lambda rng: (rng.uniform(-0.6, 0.6), rng.uniform(-0.4, 0.2)))
def render_pixel(pixel):
    return trace(Vector(0, 0, 0), Vector(*pixel, 1).unit, bounces=3)


@dataclass(frozen=True, order=True, slots=True)
class Point:
    x: float
    y: float

    def __sub__(self, other):
        return Point(self.x - other.x, self.y - other.y)

    def cross(self, other):
        return self.x * other.y - self.y * other.x


class Polygon:
    def __init__(self, corners):
        self.corners = list(corners)

    def __len__(self):
        return len(self.corners)

    def __getitem__(self, i):
        return self.corners[i % len(self)]

    @property
    def area(self):
        return sum(self[i].cross(self[i + 1]) for i in range(len(self))) / 2

    @staticmethod
    def half_hull(points):
        hull = []
        for p in points:
            while len(hull) >= 2 and (hull[-1] - hull[-2]).cross(p - hull[-2]) <= 0:
                hull.pop()
            hull.append(p)
        return hull[:-1]

    @classmethod
    def around(cls, points):
        points = sorted(set(points))
        return cls(cls.half_hull(points) + cls.half_hull(reversed(points)))


@entry(lambda rng: [Point(rng.gauss(0, 1), rng.gauss(0, 1)) for _ in range(rng.randint(8, 120))])
def convex_hull(points):
    hull = Polygon.around(points)
    return hull, hull.area


def catalogue(rng):
    departments = ["books", "food", "garden", "toys"]
    return {
        sku: {"price": rng.randint(99, 9999) / 100, "department": rng.choice(departments)}
        for sku in range(1000, 6000)
    }


CATALOGUE = catalogue(Random(5))
TAX = {"books": 0.0, "food": 0.05}


@dataclass
class Line:
    sku: int
    quantity: int
    amount: float = 0.0


@dataclass
class Order:
    number: int
    lines: list
    coupons: dict


@dataclass
class Invoice:
    number: int
    lines: list = field(default_factory=list)
    unknown: set = field(default_factory=set)
    by_department: dict = field(default_factory=lambda: defaultdict(list))


def order(rng):
    lines = [Line(rng.randrange(1000, 6200), rng.randint(1, 5)) for _ in range(rng.randint(3, 30))]
    return Order(rng.getrandbits(24), lines, rng.choice([{}, {"toys": 0.2}, {"food": 0.1}]).copy())


@entry(order)
def invoice(order):
    bill = Invoice(order.number)
    for line in order.lines:
        try:
            product = CATALOGUE[line.sku]
        except KeyError:
            bill.unknown.add(line.sku)
            continue
        department = product["department"]
        net = product["price"] * line.quantity * (1 - order.coupons.get(department, 0))
        priced = replace(line, amount=round(net * (1 + TAX.get(department, 0.2)), 2))
        insort(bill.lines, priced, key=lambda line: line.sku)
        bill.by_department[department].append(priced)
    dearest = heapq.nlargest(3, bill.lines, key=lambda line: line.amount)
    return bill, dearest, round(sum(line.amount for line in bill.lines), 2)


class Node:
    """A k-d tree."""

    def __init__(self, points, axis=0):
        points = sorted(points, key=lambda point: point[axis])
        middle = len(points) // 2
        before, after = points[:middle], points[middle + 1 :]
        self.point, self.axis = points[middle], axis
        self.left = Node(before, 1 - axis) if before else None
        self.right = Node(after, 1 - axis) if after else None


def stations(rng):
    return Node([(rng.uniform(0, 100), rng.uniform(0, 100), rng.gauss(12, 4)) for _ in range(3000)])


STATIONS = stations(Random(6))


@entry(lambda rng: (rng.uniform(0, 100), rng.uniform(0, 100)))
def local_temperature(place, k=5):
    nearest = []

    def search(node):
        if node is None:
            return
        *position, temperature = node.point
        candidate = (-math.dist(place, position), temperature)
        if len(nearest) < k:
            heapq.heappush(nearest, candidate)
        else:
            heapq.heappushpop(nearest, candidate)
        beyond = place[node.axis] - position[node.axis]
        near, far = (node.left, node.right) if beyond < 0 else (node.right, node.left)
        search(near)
        if len(nearest) < k or abs(beyond) < -nearest[0][0]:
            search(far)

    search(STATIONS)
    weights = [1 / (0.01 - distance) for distance, _ in nearest]
    return sum(w * t for w, (_, t) in zip(weights, nearest, strict=True)) / sum(weights)
