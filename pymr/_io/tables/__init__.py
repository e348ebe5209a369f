"""CSV, TSV and Parquet files, as batches of typed columns."""
