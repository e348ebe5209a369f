"""CSV, TSV, JSON Lines and Parquet files, as batches of typed columns."""
