"""The engine: pair, match, curves. It reads a Protocol's fields, and never its name."""
