"""Inputs, as chunks of items."""
