"""Intervals, and whether a gap between models is more than noise."""
