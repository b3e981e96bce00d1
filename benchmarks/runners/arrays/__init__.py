"""From columns in memory, for both sides, to the full summary."""
