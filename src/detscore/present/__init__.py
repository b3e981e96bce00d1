"""Turns results into text, JSON and HTML."""
