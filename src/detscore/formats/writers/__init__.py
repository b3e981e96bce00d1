"""One file for each format that `convert` writes."""
