"""Real text for the benchmarks: the King James Bible."""

import shutil
import subprocess


def cited_verses() -> list[str]:
    """All 31,102 verses, each after its reference and a space."""
    if not shutil.which("bible"):
        raise FileNotFoundError("no `bible` program: install the Debian package bible-kjv")
    return subprocess.check_output(["bible", "-f", "gen1:1-rev22:21"], text=True).splitlines()


def verses() -> list[str]:
    return [line.partition(" ")[2] for line in cited_verses()]
