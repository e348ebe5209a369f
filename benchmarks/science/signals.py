"""Series, images and clouds of points. Three of the jobs store into an array of the module's."""

import numpy as np

_rng = np.random.default_rng(2)
PRICES = 100 + np.cumsum(_rng.normal(0, 0.1, 50_000))
WINDOW = 50
TIMES = np.sort(_rng.uniform(0, 100, 300))
FLUX = np.sin(1.7 * TIMES) + _rng.normal(0, 0.5, 300)

IMAGE = _rng.random((480, 480))
KERNEL = np.outer([1, 2, 1], [1, 2, 1]) / 16
BLURRED = np.zeros_like(IMAGE)
PHOTO = _rng.integers(0, 256, (240, 240), dtype=np.uint8)
DENOISED = np.zeros_like(PHOTO)
POINTS = _rng.normal(size=(440, 10))
DISTANCES = np.zeros((len(POINTS), len(POINTS)))


def rolling(i):
    window = PRICES[i - WINDOW : i]
    return (PRICES[i] - window.mean()) / window.std(), window.max() - window.min()


def periodogram(omega):
    tau = np.arctan2(np.sin(2 * omega * TIMES).sum(), np.cos(2 * omega * TIMES).sum()) / (2 * omega)
    c, s = np.cos(omega * (TIMES - tau)), np.sin(omega * (TIMES - tau))
    return 0.5 * (np.dot(FLUX, c) ** 2 / np.dot(c, c) + np.dot(FLUX, s) ** 2 / np.dot(s, s))


def blur(i):
    for j in range(1, IMAGE.shape[1] - 1):
        BLURRED[i, j] = np.sum(IMAGE[i - 1 : i + 2, j - 1 : j + 2] * KERNEL)


def median_filter(i):
    for j in range(2, PHOTO.shape[1] - 2):
        DENOISED[i, j] = np.median(PHOTO[i - 2 : i + 3, j - 2 : j + 3])


def pairwise(i):
    for j in range(len(POINTS)):
        DISTANCES[i, j] = np.sqrt(np.sum((POINTS[i] - POINTS[j]) ** 2))
