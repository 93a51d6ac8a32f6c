"""Reads what each object places, by one of two routes that give the same rows.

`direct` reads one object's instances as arrays. `listed` goes through Blender's list of every
instance in the scene, one at a time, and serves what `direct` cannot read.
"""
