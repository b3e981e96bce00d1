"""Where the lost points went."""
