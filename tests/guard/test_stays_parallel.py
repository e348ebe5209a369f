"""Harmless things that look like side effects do not keep a job on one core."""

import dataclasses
import fnmatch
import ipaddress
import os
import re
import secrets
import tempfile
import time
import urllib.parse
from datetime import datetime
from pathlib import Path

import networkx
import numpy as np
import pytest
from PIL import Image
from sklearn.linear_model import LogisticRegression, RidgeClassifier

from pymr._plan import leaving
from tests.guard.support import ITEMS, LATE, N, burn, from_workers, often_or_once, run
from tests.support import where_auto_forks

pytestmark = where_auto_forks


@pytest.fixture(autouse=True)
def no_penance(monkeypatch):
    """The time that a setback loses on a busy machine would keep the rest in the caller."""
    monkeypatch.setattr(leaving, "_PENANCE", 0)


@dataclasses.dataclass(frozen=True)
class Parcel:
    grams: int
    zone: str = "inland"


@often_or_once
def test_writing_a_file_for_each_item(chosen):
    def export(i):
        if burn(i) in chosen:
            Path(f"report-{i}").write_text(str(i))
        return i, os.getpid()

    assert from_workers(run(export)) == list(ITEMS)
    written = {path.name: path.read_text() for path in Path().iterdir()}
    assert written == {f"report-{i}": str(i) for i in chosen}


def test_reading_one_file_in_every_item():
    Path("greeting").write_text("Dear {}")
    letters = run(lambda i: (Path("greeting").read_text().format(burn(i)), os.getpid()))
    assert from_workers(letters) == [f"Dear {i}" for i in ITEMS]


def test_using_a_temporary_file_in_each_item():
    def spool(i):
        with tempfile.NamedTemporaryFile(dir=".", buffering=0) as file:
            file.write(bytes(burn(i)))
            return os.path.getsize(file.name), os.getpid()

    assert from_workers(run(spool)) == list(ITEMS)
    assert os.listdir() == []


def test_converting_an_image_for_each_item():
    for i in ITEMS:
        Image.new("RGB", (12, 20), (i, 0, 0)).save(f"{i}.bmp")

    def turn(i):
        with Image.open(f"{burn(i)}.bmp") as image:
            image.rotate(90, expand=True).save(f"{i}.png")
        return f"{i}.png", os.getpid()

    for i, name in enumerate(from_workers(run(turn))):
        with Image.open(name) as image:
            assert (image.size, image.getpixel((0, 0))) == ((20, 12), (i, 0, 0))


@pytest.mark.parametrize("read", [time.monotonic_ns, secrets.token_hex], ids=["clock", "entropy"])
def test_results_that_differ_on_every_run(read):
    stamps = from_workers(run(lambda i: ((burn(i), read()), os.getpid())))
    assert [i for i, _ in stamps] == list(ITEMS)
    assert len({stamp for _, stamp in stamps}) > N // 2


CACHING_CALLS = {
    "re": lambda i: re.sub(f"x{i}y", "-", "x7y x41y"),
    "fnmatch": lambda i: fnmatch.filter(["log.7", "log.41"], f"*.{i}"),
    "urllib": lambda i: urllib.parse.urljoin(f"file:///shelf/{i}/", "../index"),
    "strptime": lambda i: datetime.strptime(f"{i}: 09.30", f"{i}: %H.%M").minute,
    "ipaddress": lambda i: ipaddress.ip_network(f"::/{i}").num_addresses,
}


@pytest.mark.parametrize("library", CACHING_CALLS)
def test_filling_a_cache_of_the_standard_library(library):
    call = CACHING_CALLS[library]
    results = from_workers(run(lambda i: (call(burn(i)), os.getpid())))
    assert results == [call(i) for i in ITEMS]


@pytest.mark.parametrize("first", [0, LATE // 2], ids=["every item", "late items"])
def test_reading_a_graph_that_caches_its_views(first):
    ring = networkx.cycle_graph(N)

    def links(i):
        return len(ring.edges(i)) if burn(i) >= first else len(list(ring.neighbors(i))), os.getpid()

    assert from_workers(run(links)) == [2] * N


def test_many_short_items_that_are_dataclasses():
    parcels = [Parcel(grams) for grams in range(1000)]
    labels = run(lambda p: (burn(f"{p.zone} {p.grams}", 0.0004), os.getpid()), parcels)
    assert from_workers(labels) == [f"inland {grams}" for grams in range(1000)]


def test_results_that_are_dataclasses():
    assert from_workers(run(lambda i: (Parcel(burn(i)), os.getpid()))) == list(map(Parcel, ITEMS))


@pytest.mark.parametrize("model", [LogisticRegression, RidgeClassifier])
def test_fitting_a_small_model_for_each_item(model):
    points = np.random.default_rng(1).uniform(-1, 1, (300, 6))
    labels = points[:, :3].sum(axis=1) > 0

    def accuracy(i):
        return model().fit(points[i:], labels[i:]).score(points, labels)

    scores = from_workers(run(lambda i: (accuracy(burn(i)), os.getpid())))
    assert scores == [accuracy(i) for i in ITEMS]


def test_a_few_costly_items_after_many_free_ones():
    free, costly = 3000, 10
    results = run(lambda i: (burn(i, 0.05 * (i >= free)), os.getpid()), range(free + costly))
    assert from_workers(results[free:]) == list(range(free, free + costly))
