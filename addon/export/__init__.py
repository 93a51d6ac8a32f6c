"""Export Level: hands a scene to Blender's glTF, FBX and USD exporters, with the features' data.

`level` runs the steps. `plan` reads the scene, `collision` and `foliage` give their data,
`temporary_scene` builds plain objects, and a module in `writers` saves the objects.
"""
