"""Finds what lies along a ray or under a pixel."""
