"""Brings two sides to the same images, classes and units."""
