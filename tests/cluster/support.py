from contextlib import contextmanager

from distributed import Client, LocalCluster


@contextmanager
def local_cluster(workers):
    """One-thread worker processes that listen on the loopback address alone."""
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=workers, threads_per_worker=1, **settings) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
