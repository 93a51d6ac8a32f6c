"""Errors, argument checks, array helpers and image files. Nothing here imports Blender."""
