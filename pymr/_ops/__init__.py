"""The public operations, one family in each module."""
