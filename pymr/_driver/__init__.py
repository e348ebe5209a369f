"""Scheduling: order, back-pressure, first error, cancellation and progress."""
