"""Reads each object's instances, by either of two routes that give the same rows.

`from_arrays` reads one object's instances as arrays. `from_depsgraph` goes through Blender's list
of every instance in the scene, one at a time, and serves the objects that `from_arrays` cannot
read.
"""
