"""One module for each file format. Each runs Blender's exporter, then completes the file."""
