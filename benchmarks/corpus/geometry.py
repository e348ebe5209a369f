"""Points, polygons, curves and the globe."""

import math
from math import asin, cos, radians, sin, sqrt

import numpy as np

from benchmarks.corpus.entries import entry, floats, ints

EARTH_RADIUS_KM = 6371.0088
STAR = [
    ((1.0 if k % 2 else 0.4) * cos(k * math.pi / 8), (1.0 if k % 2 else 0.4) * sin(k * math.pi / 8))
    for k in range(16)
]
DEPOTS = np.random.default_rng(0).uniform(0, 100, (20, 2))


@entry(floats(-80, 80), floats(-180, 180), floats(-80, 80), floats(-180, 180))
def haversine(lat1, lon1, lat2, lon2):
    lat1, lon1, lat2, lon2 = map(radians, (lat1, lon1, lat2, lon2))
    a = sin((lat2 - lat1) / 2) ** 2 + cos(lat1) * cos(lat2) * sin((lon2 - lon1) / 2) ** 2
    return 2 * EARTH_RADIUS_KM * asin(sqrt(a))


@entry(floats(-1, 1), floats(-1, 1))
def in_polygon(x, y):
    inside = False
    for (x1, y1), (x2, y2) in zip(STAR, STAR[1:] + STAR[:1], strict=True):
        if (y1 > y) != (y2 > y) and x < (x2 - x1) * (y - y1) / (y2 - y1) + x1:
            inside = not inside
    return inside


@entry(floats(0, 100), floats(0, 100))
def nearest_depot(x, y):
    best, best_distance = None, float("inf")
    for i in range(len(DEPOTS)):
        distance = np.sqrt((DEPOTS[i, 0] - x) ** 2 + (DEPOTS[i, 1] - y) ** 2)
        if best is None or distance < best_distance:
            best, best_distance = i, distance
    return best


@entry(floats(-10, 10), floats(-10, 10))
def distance_to_segment(x, y, start=(-3.0, 1.0), end=(4.0, 2.5)):
    dx, dy = end[0] - start[0], end[1] - start[1]
    t = ((x - start[0]) * dx + (y - start[1]) * dy) / (dx * dx + dy * dy)
    t = max(0, min(1, t))
    return math.hypot(x - start[0] - t * dx, y - start[1] - t * dy)


@entry(floats(1, 10), floats(1, 10), floats(1, 10))
def triangle_area(a, b, c):
    s = (a + b + c) / 2
    try:
        return math.sqrt(s * (s - a) * (s - b) * (s - c))
    except ValueError:
        return 0.0


@entry(floats(-85, 85), floats(-180, 180), ints(1, 18))
def map_tile(latitude, longitude, zoom):
    n = 2**zoom
    x = int((longitude + 180) / 360 * n)
    y = int((1 - math.asinh(math.tan(math.radians(latitude))) / math.pi) / 2 * n)
    return x, y


@entry(floats(-2, 2), floats(-2, 2), loop_heavy=True)
def bezier_length(control_x, control_y):
    length = last_x = last_y = 0.0
    for i in range(1, 101):
        t = i / 100
        x = 2 * (1 - t) * t * control_x + t * t
        y = 2 * (1 - t) * t * control_y
        dx, dy = x - last_x, y - last_y
        length += math.sqrt(dx * dx + dy * dy)
        last_x, last_y = x, y
    return length


@entry(ints(1, 500), loop_heavy=True)
def lattice_points(radius):
    count = 0
    y = radius
    for x in range(1, radius + 1):
        while x * x + y * y > radius * radius:
            y -= 1
        count += y
    return 4 * count + 4 * radius + 1


@entry(floats(-0.6, 0.6), floats(-0.6, 0.6), loop_heavy=True)
def march_to_torus(u, v):
    norm = math.sqrt(u * u + v * v + 1)
    travelled = 0.0
    for _ in range(100):
        x, y, z = travelled * u / norm, travelled * v / norm, travelled / norm - 3
        ring = math.sqrt(x * x + y * y) - 1
        gap = math.sqrt(ring * ring + z * z) - 0.4
        if gap < 1e-6:
            return travelled
        travelled += gap
        if travelled > 20:
            break
    return -1.0
