"""Scored inputs to the six error types with their gains."""
