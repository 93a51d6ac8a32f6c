"""Edits to single plants of a scatter, and the areas that stay clear of plants."""
