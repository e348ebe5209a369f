"""A module for each Python type that compiles."""
