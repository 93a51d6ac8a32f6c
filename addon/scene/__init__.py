"""Blender's data as arrays, and the tracking that says when to read it again."""
