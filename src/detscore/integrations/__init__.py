"""Edges that translate for models and trainers."""
