"""Geometry on NumPy arrays. Nothing here imports Blender."""
