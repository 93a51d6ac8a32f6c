"""The files that an engine reads. Nothing here needs Blender."""
