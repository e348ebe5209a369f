"""Colour spaces, palettes and pixels."""

import colorsys
import math

from benchmarks.corpus.entries import entry, floats, ints

BYTE, PIXEL, UNIT = ints(0, 255), ints(0, 0xFFFFFF), floats(0, 1)
PALETTE = [(r, g, b) for r in (0, 128, 255) for g in (0, 128, 255) for b in (0, 128, 255)]
RGB_TO_XYZ = ((0.4124, 0.3576, 0.1805), (0.2126, 0.7152, 0.0722), (0.0193, 0.1192, 0.9505))
WHITE = (0.95047, 1.0, 1.08883)


def channels(pixel):
    return pixel >> 16 & 0xFF, pixel >> 8 & 0xFF, pixel & 0xFF


def linear(channel):
    c = channel / 255
    return c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4


def luminance(pixel):
    r, g, b = (linear(c) for c in channels(pixel))
    return 0.2126 * r + 0.7152 * g + 0.0722 * b


@entry(PIXEL, PIXEL)
def contrast_ratio(foreground, background):
    a, b = luminance(foreground), luminance(background)
    return (max(a, b) + 0.05) / (min(a, b) + 0.05)


@entry(BYTE, BYTE, BYTE)
def hue(r, g, b):
    high, low = max(r, g, b), min(r, g, b)
    if high == low:
        return 0.0
    if high == r:
        sector = (g - b) / (high - low) % 6
    elif high == g:
        sector = (b - r) / (high - low) + 2
    else:
        sector = (r - g) / (high - low) + 4
    return 60 * sector


@entry(UNIT, UNIT)
def heat_colour(value, brightness):
    r, g, b = colorsys.hsv_to_rgb((1 - value) * 2 / 3, 1.0, brightness)
    return round(r * 255) << 16 | round(g * 255) << 8 | round(b * 255)


@entry(BYTE, BYTE, BYTE)
def rgb_to_lab(r, g, b):
    def f(t):
        return t ** (1 / 3) if t > 0.008856 else 7.787 * t + 16 / 116

    rgb = [linear(c) for c in (r, g, b)]
    xyz = [sum(m * c for m, c in zip(row, rgb, strict=True)) for row in RGB_TO_XYZ]
    fx, fy, fz = [f(value / white) for value, white in zip(xyz, WHITE, strict=True)]
    return 116 * fy - 16, 500 * (fx - fy), 200 * (fy - fz)


@entry(BYTE, BYTE, BYTE)
def nearest_in_palette(r, g, b):
    def distance(index):
        pr, pg, pb = PALETTE[index]
        return (r - pr) ** 2 + (g - pg) ** 2 + (b - pb) ** 2

    return min(range(len(PALETTE)), key=distance)


@entry(PIXEL, PIXEL, UNIT)
def blend(top, bottom, alpha):
    result = 0
    for shift in (16, 8, 0):
        mixed = alpha * (top >> shift & 255) + (1 - alpha) * (bottom >> shift & 255)
        result |= int(mixed + 0.5) << shift
    return result


@entry(floats(1000, 12_000))
def kelvin_to_rgb(kelvin):
    t = kelvin / 100
    if t <= 66:
        red, green = 255, 99.47 * math.log(t) - 161.12
        blue = 0 if t <= 19 else 138.52 * math.log(t - 10) - 305.04
    else:
        red, green, blue = 329.7 * (t - 60) ** -0.1332, 288.12 * (t - 60) ** -0.0755, 255
    return tuple(int(min(max(c, 0), 255)) for c in (red, green, blue))


@entry(BYTE, BYTE, BYTE, loop_heavy=True)
def nearest_web_safe(r, g, b):
    best, best_distance = 0, 1 << 30
    for pr in range(0, 256, 51):
        for pg in range(0, 256, 51):
            for pb in range(0, 256, 51):
                distance = 2 * (r - pr) ** 2 + 4 * (g - pg) ** 2 + 3 * (b - pb) ** 2
                if distance < best_distance:
                    best, best_distance = pr << 16 | pg << 8 | pb, distance
    return best
