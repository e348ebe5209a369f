"""The only package that touches the C core."""
