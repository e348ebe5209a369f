"""NumPy's arrays and scalars, and the functions of them that compile."""
