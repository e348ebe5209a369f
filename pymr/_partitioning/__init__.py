"""Data split into parts, and searches that visit only the parts that matter."""
