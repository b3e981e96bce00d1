"""The formats that hold one shape to a line of text."""
