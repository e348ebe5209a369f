"""The single-threaded baselines, one family in each module."""
