"""Reads a scene's colliders into a `Level`."""
