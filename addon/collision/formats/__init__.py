"""Collision files: the JSON export, the C++ header and game projects. None needs Blender."""
