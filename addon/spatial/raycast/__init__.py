"""Casts one ray, or a batch of rays."""
