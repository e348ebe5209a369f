"""Real text for the benchmarks: the King James Bible."""

import shutil
import subprocess


def verses() -> list[str]:
    """All 31,102 verses, without their references."""
    if not shutil.which("bible"):
        raise FileNotFoundError("no `bible` program: install the Debian package bible-kjv")
    listing = subprocess.check_output(["bible", "-f", "gen1:1-rev22:21"], text=True)
    return [line.partition(" ")[2] for line in listing.splitlines()]
