"""Count words on a Dask cluster of three local processes.

Usage: python cluster_wordcount.py FILE...
"""

import sys

from distributed import Client, LocalCluster

import pymr

if __name__ == "__main__":
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=3, threads_per_worker=1, **loopback) as cluster,
        Client(cluster) as client,
    ):
        words = pymr.words(sys.argv[1:] or __file__, normalize=True)
        for word, count in pymr.reduce_by_key("count", words, engine=client).most_common(10):
            print(f"{count:>10,}  {word}")
