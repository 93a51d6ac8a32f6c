"""Writes the plant data that a game's vertex shader, such as tussock_bend.glsl, reads."""
