"""Work on a Dask cluster, whose workers come, go and stall."""
