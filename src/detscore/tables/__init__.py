"""Ground truth and predictions as parallel NumPy columns, with their checks."""
