"""One module or package per format, each ending in the same tables."""
