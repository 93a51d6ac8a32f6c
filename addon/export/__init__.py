"""Hands a scene to Blender's glTF, FBX and USD exporters, with the features' data on it.

A `Stage` holds what is to be written. The features describe it, `assembly` makes it a scene of
plain objects, and one module for each format runs its exporter.
"""
