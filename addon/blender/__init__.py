"""Helpers for bpy that know no feature."""
