"""How many cores this process can really use."""

import contextlib
import functools
import math
import os
from contextvars import ContextVar
from pathlib import Path

from pymr._native._core import lib

# Inside a worker, its share of the cores: nested calls must not multiply the workers.
worker_share: ContextVar[int | None] = ContextVar("worker_share", default=None)


def default_workers() -> int:
    if share := worker_share.get():
        return share
    setting = os.environ.get("PYMR_WORKERS", "").strip()
    if not setting:
        return usable()
    if not setting.isdecimal() or int(setting) < 1:
        raise ValueError(f"PYMR_WORKERS must be a whole number, at least 1, not {setting!r}")
    return int(setting)


def usable() -> int:
    return min(int(lib.pymr_usable_cores()), _own_quota())


@functools.cache
def _own_quota() -> int:
    try:
        cores = quota(Path("/sys/fs/cgroup"), Path("/proc/self/cgroup").read_text())
    except OSError:
        cores = None
    return lib.PYMR_MAX_THREADS if cores is None else math.ceil(cores)


def quota(root: Path, membership: str) -> float | None:
    """The tightest CPU limit, in cores, on the control groups in `membership` and their parents."""
    limits = []
    for line in membership.splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
        group = Path(name.lstrip("/"))
        for level in (group, *group.parents):
            folder = root / ("cpu" if controllers else "") / level
            # No limit is spelled "max" in version 2, and -1 in version 1.
            with contextlib.suppress(OSError, ValueError):
                time, period = " ".join((folder / file).read_text() for file in files).split()
                limits.append(int(time) / int(period))
    return min((limit for limit in limits if limit > 0), default=None)
