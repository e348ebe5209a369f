"""The only code that tells lists, NumPy, pandas, Polars and Arrow apart."""
