"""Fit Collider and Adopt: makes the parts that give an object its collision."""
