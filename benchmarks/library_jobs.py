"""Timed functions that call a library, and their inputs. Worker processes import this.

A job is made for `count` items and a folder to keep files in. It takes the map to run on.
"""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from dateutil import parser
from PIL import Image, ImageFilter
from scipy.integrate import solve_ivp
from scipy.optimize import curve_fit, differential_evolution
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

Map = Callable[[Callable[[Any], Any], Any], Any]
Job = Callable[[Map], Any]

DATE_FORMATS = ("%Y-%m-%dT%H:%M:%S", "%d %B %Y, %H:%M", "%a %b %d %Y %I:%M %p", "%m/%d/%Y")
FEATURES, LABELS = make_classification(1000, 20, random_state=0)
TIMES = np.linspace(0, 10, 200)


def use_one_thread() -> None:
    """Starts a pool's worker. It stands here so that the libraries are loaded by then."""
    threadpool_limits(1)


def mapping(f: Callable[[Any], Any], items: list[Any]) -> Job:
    return lambda map_: list(map_(f, items))


def van_der_pol(_: float, state: Any, damping: float) -> list[float]:
    x, v = state
    return [v, damping * (1 - x * x) * v - x]


def final_position(damping: float, duration: float = 20) -> float:
    solution = solve_ivp(van_der_pol, (0, duration), [2, 0], args=(damping,), rtol=1e-5)
    return float(solution.y[0, -1])


def oscillators(count: int, _: Path) -> Job:
    return mapping(final_position, np.linspace(0.5, 3, count).tolist())


def ringing(t: Any, height: float, decay: float, frequency: float) -> Any:
    return height * np.exp(-decay * t) * np.cos(frequency * t)


def fit_ringing(signal: Any) -> Any:
    parameters, _ = curve_fit(ringing, TIMES, signal, p0=[1, 0.1, 1.8])
    return parameters.tolist()


def curves(count: int, _: Path) -> Job:
    noise = np.random.default_rng(0).normal(0, 0.1, (count, len(TIMES)))
    return mapping(fit_ringing, list(ringing(TIMES, 3, 0.4, 2) + noise))


def accuracy(strength: float) -> float:
    model = LogisticRegression(C=strength).fit(FEATURES[:800], LABELS[:800])
    return float(model.score(FEATURES[800:], LABELS[800:]))


def classifiers(count: int, _: Path) -> Job:
    return mapping(accuracy, np.logspace(-3, 2, count).tolist())


def make_thumbnail(path: Path) -> int:
    target = path.with_suffix(".small.jpg")
    with Image.open(path) as image:
        image.resize((320, 240)).filter(ImageFilter.SHARPEN).save(target)
    return target.stat().st_size


def photos(count: int, folder: Path) -> Job:
    rng = np.random.default_rng(0)
    paths = [folder / f"{i}.jpg" for i in range(count)]
    for path in paths:
        Image.fromarray(rng.integers(0, 256, (48, 64, 3), np.uint8)).resize((800, 600)).save(path)
    return mapping(make_thumbnail, paths)


def parse_date(text: str) -> Any:
    return parser.parse(text)


def dates(count: int, _: Path) -> Job:
    moments = (datetime(2020, 1, 1) + timedelta(minutes=97 * i) for i in range(count))
    texts = [at.strftime(DATE_FORMATS[i % len(DATE_FORMATS)]) for i, at in enumerate(moments)]
    return mapping(parse_date, texts)


def takings_by_shop(path: Path) -> Any:
    sales = pd.read_csv(path)
    return (sales["units"] * sales["price"]).groupby(sales["shop"]).sum().to_dict()


def sales_files(count: int, folder: Path) -> Job:
    rng, rows = np.random.default_rng(0), 5000
    paths = [folder / f"{i}.csv" for i in range(count)]
    for path in paths:
        sales = {
            "shop": rng.choice(["north", "east", "south", "west"], rows),
            "units": rng.integers(1, 100, rows),
            "price": rng.integers(1, 10**5, rows) / 100,
        }
        pd.DataFrame(sales).to_csv(path, index=False)
    return mapping(takings_by_shop, paths)


def misfit(parameters: Any) -> float:
    damping, duration = parameters
    return (final_position(damping, duration) - 1) ** 2


def evolution(generations: int, population: int, _: Path) -> Job:
    """The first population counts as a generation, since it costs as much as the others."""
    bounds = [(0.5, 3), (15, 25)]
    optimise = partial(
        differential_evolution,
        misfit,
        bounds,
        popsize=population // len(bounds),
        maxiter=generations - 1,
        tol=0,
        polish=False,
        updating="deferred",
        rng=0,
    )
    return lambda map_: optimise(workers=map_).population_energies.tolist()
