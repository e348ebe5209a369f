"""A job with a checkpoint, killed at random moments and resumed each time."""

import faulthandler
import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pymr

KILLS = 100
MOST_REPEATED_SECONDS = 2.0
# Longer than the bound, so that a run which saved nothing would break it.
LONGEST_RUN_SECONDS = 3.5
ITEMS = 70_000
WAYS = [
    *(("map", engine) for engine in ("auto", "serial", "threads", "fork", "processes")),
    *(("imap", engine) for engine in ("auto", "fork")),
]


def seconds_for(x):
    return 0.3 if x % 997 == 0 else 0.002 * (1 + x % 4)


def result_for(x):
    return x, str(x * x), {"half": x / 2}


def work(x):
    """It notes each item that it has finished, in a file of its own."""
    if folder := os.environ.get("FINISHED"):
        time.sleep(seconds_for(x))
        Path(folder, str(x)).touch()
    return result_for(x)


def run(path, operation, engine):
    from tests.stress.restarts import work

    print(flush=True)
    items = range(ITEMS) if operation == "map" else (x for x in range(ITEMS))
    results = getattr(pymr, operation)(work, items, engine=engine, workers=2, checkpoint=path)
    Path(f"{path}.pickle").write_bytes(pickle.dumps(list(results)))


def _saved(path):
    from tests.checkpoints.support import saved

    return set(saved(path))


def killed_and_resumed(rng):
    faulthandler.dump_traceback_later(10 * KILLS, exit=True)
    with tempfile.TemporaryDirectory() as folder:
        path, worst, saved, midway = f"{folder}/job.db", 0.0, set(), 0
        for _ in range(KILLS):
            command = [sys.executable, "-m", __name__, path, *rng.choice(WAYS)]
            finished = _killed(command, rng.uniform(0, LONGEST_RUN_SECONDS))
            assert finished.isdisjoint(saved), f"{command} repeated saved items"
            # Reading would roll back a commit that was cut short, which is the next run's job.
            if os.path.exists(f"{path}-journal"):
                midway += 1
                copy = f"{folder}/copy.db"
                for suffix in ("", "-journal"):
                    Path(copy + suffix).write_bytes(Path(path + suffix).read_bytes())
            before, saved = saved, _saved(copy if os.path.exists(f"{path}-journal") else path)
            assert before <= saved, f"{command} lost saved items"
            repeated = sum(map(seconds_for, finished - saved))
            assert repeated <= MOST_REPEATED_SECONDS, f"{command} lost {repeated} s"
            worst = max(worst, repeated)
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        assert pickle.loads(Path(f"{path}.pickle").read_bytes()) == [*map(result_for, range(ITEMS))]
    return (
        f"{KILLS} kills ({midway} in a commit) saved {len(saved):,} items, "
        f"and at most {worst:.2f} s of all workers' work was repeated"
    )


def _killed(command, seconds):
    """Only the caller is killed. Gives the items that had been finished."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        environment = os.environ | {"FINISHED": folder, "PYTHONWARNINGS": "ignore"}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as job:
            job.stdout.readline()
            time.sleep(seconds)
            assert job.poll() is None, f"{command} ended by itself"
            job.kill()
        return set(map(int, os.listdir(folder)))


SCENARIOS = [killed_and_resumed]

if __name__ == "__main__":
    run(*sys.argv[1:])
