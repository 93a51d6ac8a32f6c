"""Collision groups: what is stored in a scene, and reading and writing a level."""
