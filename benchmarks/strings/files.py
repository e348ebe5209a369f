"""Seeded input files. Each is written once, and kept beside the benchmarks' results."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, islice
from pathlib import Path
from random import Random

from benchmarks.registry import RESULTS
from benchmarks.strings import samples
from benchmarks.text import cited_verses, verses

BATCH = 10_000
PAGES = 10_000
VISITORS = 50_000
CUSTOMERS = 50_000
READ_LENGTH = 150
STATUSES = {200: 82, 304: 8, 404: 5, 301: 2, 302: 2, 500: 1}
AGENTS = [
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/126.0.0.0 Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148",
    "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
    "Mozilla/5.0 (compatible; ExampleBot/2.1; +https://example.com/bot.html)",
    "curl/8.5.0",
]


def kept(name: str, make: Callable[[], Iterable[bytes]]) -> str:
    path = RESULTS / name
    if not path.exists():
        RESULTS.mkdir(parents=True, exist_ok=True)
        # An interrupted run must not leave a short file under the real name.
        draft = path.with_name(f"{name}.{os.getpid()}.part")
        try:
            with draft.open("wb") as file:
                file.writelines(make())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return str(path)


def encoded(lines: Iterable[str]) -> Iterator[bytes]:
    return (f"{line}\n".encode() for line in lines)


def by_popularity(rng: Random, values: list[str]) -> Iterator[str]:
    """Endless draws that follow Zipf's law."""
    weights = list(accumulate(1 / rank for rank in range(1, len(values) + 1)))
    while True:
        yield from rng.choices(values, cum_weights=weights, k=BATCH)


def page(rng: Random) -> str:
    ending = rng.choice(["", "/", ".html", ".png", ".js", f"?id={rng.randrange(10**5)}"])
    return "/" + "/".join(samples.words(rng, 1, 3)) + ending


def requests() -> Iterator[str]:
    """Endless lines in Apache's combined log format, twenty to the second."""
    rng = Random(0)
    pages = by_popularity(rng, [page(rng) for _ in range(PAGES)])
    visitors = by_popularity(rng, [samples.ip_address(rng) for _ in range(VISITORS)])
    second = 1_700_000_000
    while True:
        second += 1
        stamp = time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime(second))
        for status in rng.choices(list(STATUSES), list(STATUSES.values()), k=20):
            method = "GET" if rng.random() < 0.9 else "POST"
            size = "-" if status == 304 else int(2 ** rng.uniform(7, 19))
            referrer = "-" if rng.random() < 0.5 else f"https://example.com{next(pages)}"
            yield (
                f'{next(visitors)} - - [{stamp}] "{method} {next(pages)} HTTP/1.1" '
                f'{status} {size} "{referrer}" "{rng.choice(AGENTS)}"'
            )


def access_log(lines: int) -> str:
    return kept(f"access-{lines}.log", lambda: encoded(islice(requests(), lines)))


def access_log_of_size(hundreds_of_mb: int) -> str:
    """Copies of the same 100 MB of lines."""

    def first_100_mb() -> Iterator[bytes]:
        left = 10**8
        for line in encoded(requests()):
            if (left := left - len(line)) < 0:
                return
            yield line

    unit = Path(kept("access-100MB.log", first_100_mb))
    return kept(f"access-{hundreds_of_mb}00MB.log", lambda: [unit.read_bytes()] * hundreds_of_mb)


def purchases(lines: int) -> str:
    def make() -> Iterator[bytes]:
        rng = Random(0)
        names = [f"{samples.name(rng).split()[0].lower()}{n}" for n in range(CUSTOMERS)]
        buyers = islice(by_popularity(rng, names), lines)
        return encoded(f"{buyer} {rng.randint(1, 20)}" for buyer in buyers)

    return kept(f"purchases-{lines}.txt", make)


def bible_copies(copies: int) -> str:
    return kept(f"bible-{copies}.txt", lambda: [b"".join(encoded(verses()))] * copies)


def cited_bible_copies(copies: int) -> str:
    """Each verse begins with a reference that no other has."""

    def make() -> Iterator[bytes]:
        cited = cited_verses()
        return encoded(f"{copy}/{verse}" for copy in range(copies) for verse in cited)

    return kept(f"cited-bible-{copies}.txt", make)


def reads(lines: int) -> str:
    """Stretches of one random genome, as a sequencer gives them."""

    def make() -> Iterator[bytes]:
        rng = Random(0)
        genome = "".join(rng.choices("ACGT", [3, 2, 2, 3], k=1_000_000))
        starts = (rng.randrange(len(genome) - READ_LENGTH) for _ in range(lines))
        return encoded(genome[start : start + READ_LENGTH] for start in starts)

    return kept(f"reads-{lines}.txt", make)
