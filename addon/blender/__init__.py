"""Helpers for bpy that depend on no Tussock feature."""
