"""Every program in examples/ runs."""

import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parent.parent / "examples"


def output_of(name, *args):
    command = [sys.executable, EXAMPLES / name, *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_the_strategies_are_compared_in_a_table_and_a_plot(tmp_path):
    rows = [
        line.split() for line in output_of("strategies.py", 5000, tmp_path / "p.png").splitlines()
    ]
    visited = {row[2]: int(row[3]) for row in rows if row[:2] == ["by", "id"]}
    assert visited == {"round_robin": 16, "block": 16, "random": 16, "hash": 1, "range": 1}
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_words_are_counted_on_a_cluster(tmp_path):
    (tmp_path / "a.txt").write_text("To be, or not to be")
    assert output_of("cluster_wordcount.py", tmp_path / "a.txt").split()[:4] == [
        "2",
        "to",
        "2",
        "be",
    ]
