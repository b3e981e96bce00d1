"""Training logs: one file per tool, each ending in a `TrainingLog`."""
