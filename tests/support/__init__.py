"""Scenes and references that the tests share."""
