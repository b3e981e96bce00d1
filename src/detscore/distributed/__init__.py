"""Scoring across processes."""
