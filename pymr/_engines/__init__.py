"""Where a chunk runs when it leaves the calling thread."""
