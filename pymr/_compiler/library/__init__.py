"""The built-in and library functions that compile, mostly in the Python that `types` describes."""
