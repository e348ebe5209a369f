"""The only place that chooses kernel, engine and chunk size."""
