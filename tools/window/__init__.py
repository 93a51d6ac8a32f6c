"""Drives a real Blender window, for the window tests, the pictures and a benchmark."""
