"""Turn a section's results into its table and plot on the benchmark page."""

import json
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.peers import CORES
from benchmarks.registry import SUBJECT

PACKAGES = ("pymr", "numpy", "llvmlite", "numba", "joblib")


@dataclass
class Row:
    name: str
    sweep: tuple[str, int] | None
    seconds: dict[str, float] = field(default_factory=dict)
    first_call: float | None = None

    @property
    def baseline(self) -> float:
        return next(iter(self.seconds.values()))

    @property
    def best_peer(self) -> float:
        return min(seconds for name, seconds in self.seconds.items() if name != SUBJECT)


def read_rows(results: dict[str, Any]) -> list[Row]:
    rows: dict[str, Row] = {}
    # Entries are in the order that they ran, so a warm time replaces the checked call's.
    for entry in results["benchmarks"]:
        labels = entry["extra_info"]
        row = rows.setdefault(labels["case"], Row(labels["case"], labels["sweep"]))
        row.seconds[labels["contender"]] = entry["stats"]["median"] / labels["repeats"]
        row.first_call = labels.get("first_call", row.first_call)
    return list(rows.values())


def three_digits(value: float) -> str:
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{three_digits(seconds * scale)} {unit}"


def speed_up(ratio: float) -> str:
    text = f"{three_digits(ratio)}x"
    return f"**{text}**" if round(ratio, 2) < 1 else text


def table(rows: list[Row]) -> str:
    peers = list(dict.fromkeys(name for row in rows for name in row.seconds if name != SUBJECT))
    header = ["Case", *peers, SUBJECT, "First call", "Over baseline", "Over best peer"]
    lines = [header, ["---", *["--:"] * (len(header) - 1)]]
    for row in rows:
        times = [*map(row.seconds.get, [*peers, SUBJECT]), row.first_call]
        ratios = [peer / row.seconds[SUBJECT] for peer in (row.baseline, row.best_peer)]
        lines.append([row.name, *map(duration, times), *map(speed_up, ratios)])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def setting(results: dict[str, Any]) -> str:
    machine = results["machine_info"]
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    return (
        f"<sub>{machine['cpu'].get('brand_raw', machine['machine'])}, {CORES} cores, "
        f"{machine['system']}; Python {machine['python_version']}, {versions}.</sub>"
    )


def plot(rows: list[Row], path: Path) -> None:
    panels: dict[str, dict[int, Row]] = {}
    for row in rows:
        if row.sweep:
            title, threads = row.sweep
            panels.setdefault(title, {})[threads] = row
    figure = Figure(figsize=(4.5 * len(panels), 3.4), layout="constrained")
    all_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (title, points) in zip(all_axes, panels.items(), strict=True):
        counts = list(points)
        baseline, *others = points[counts[0]].seconds
        axes.plot(counts, [min(count, CORES) for count in counts], ":k", label="ideal")
        for name in others:
            gains = [row.baseline / row.seconds[name] for row in points.values()]
            axes.plot(counts, gains, marker="o", label=name)
        axes.set_xscale("log", base=2)
        axes.set_xticks(counts, map(str, counts))
        axes.set(title=title, xlabel=f"threads, on {CORES} cores")
        axes.set_ylabel(f"speed-up over {baseline}")
    all_axes[0].set_ylim(bottom=0)
    all_axes[0].legend(loc="lower right")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": SUBJECT}):
        figure.savefig(path, metadata={"Date": None})


def with_block(text: str, section: str, block: str) -> str:
    """Replace what stands between the section's markers; a new section goes at the end."""
    begin, end = f"<!-- begin {section} -->", f"<!-- end {section} -->"
    if begin not in text:
        text += f"\n## {section}\n\n{begin}\n{end}\n"
    return f"{text[: text.index(begin)]}{begin}\n\n{block}\n\n{text[text.index(end) :]}"


def publish(section: str, results_file: Path, page: Path) -> str:
    """Update the page, and return the table."""
    results = json.loads(results_file.read_text(encoding="utf-8"))
    rows = read_rows(results)
    parts = [table(rows), setting(results)]
    if any(row.sweep for row in rows):
        image = page.with_name(f"speedup-{section}.svg")
        plot(rows, image)
        parts.append(f"![Speed-up by thread count]({image.name})")
    text = with_block(page.read_text(encoding="utf-8"), section, "\n\n".join(parts))
    page.write_text(text, encoding="utf-8")
    return parts[0]
