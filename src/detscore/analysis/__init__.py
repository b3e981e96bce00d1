"""Answers drawn from Scores. They return values and print nothing."""
