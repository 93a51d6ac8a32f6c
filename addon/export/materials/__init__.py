"""Copies of the materials and images that Blender's exporters would misread."""
