"""Plots. matplotlib is imported when one is drawn, and its global settings are left alone."""
