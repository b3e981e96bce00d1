"""From two data frames in memory to the summary. Compare with `arrays`."""
