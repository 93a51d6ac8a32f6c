"""Collision files in and out: the JSON export, game projects and presets."""
