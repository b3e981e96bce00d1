"""Seeded synthetic data sets: a shape becomes a scene of arrays, then records, then files."""
