"""Godot 4. `addon` is copied into the project, where its import script finishes each level."""
