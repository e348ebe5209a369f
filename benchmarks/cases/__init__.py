"""Every module here lists its benchmarks in `CASES`, and is found automatically."""
