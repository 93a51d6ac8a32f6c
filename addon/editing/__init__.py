"""Edits to single instances of a scatter: remove, restore and make real."""
