"""Tables with a row for each shape: CSV, JSON Lines, Parquet and data frames, through PyArrow."""
