import time
from contextlib import contextmanager

import dask
from distributed import Client, LocalCluster, Nanny


class Mortal(Nanny):
    """Does not start its worker again."""

    async def _on_worker_exit(self, exitcode):
        await self.close()


@contextmanager
def local_cluster(workers, threads=1, restarts=True):
    """Worker processes that listen on the loopback address alone."""
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    settings["worker_class"] = Nanny if restarts else Mortal
    # Otherwise Dask gives up a worker that happens to be down again 15 s after a death.
    patience = {"distributed.deploy.lost-worker-timeout": "1h"} if restarts else {}
    with (
        dask.config.set(patience),
        LocalCluster(n_workers=workers, threads_per_worker=threads, **settings) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def held(client):
    """The keys of the stored copies, by worker."""
    stored = client.has_what().items()
    return {worker: {key for key in keys if "Sealed" in str(key)} for worker, keys in stored}


def patience(seconds):
    return dask.config.set({"distributed.scheduler.no-workers-timeout": seconds})


@contextmanager
def paused(client, address):
    """By Dask's own check of the worker's memory."""

    def limit(fraction, status):
        def change(dask_worker):
            dask_worker.memory_manager.memory_pause_fraction = fraction

        client.run(change, workers=[address])
        wait_until(lambda: client.scheduler_info()["workers"][address]["status"] == status)

    limit(1e-9, "paused")
    try:
        yield
    finally:
        limit(0.8, "running")
