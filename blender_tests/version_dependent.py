"""The tests of code that meets a difference between Blender versions: `make test ONLY=version`.

They cover `compat.py`, the two instance readers, shader and geometry nodes, the `gpu` module,
stored files, operators and Blender's exporters. `spatial` is here for each Blender's NumPy.
"""

PATHS = (
    "blender/test_compat.py",
    "blender/test_mesh_arrays.py",
    "collision/gather",
    "collision/settings",
    "collision/test_preview.py",
    "editing/test_areas.py",
    "editing/test_changed_levels.py",
    "editing/test_remove.py",
    "export/materials/test_cutouts.py",
    "export/test_as_rendered.py",
    "export/test_attributes.py",
    "export/test_front_ends.py",
    "export/test_many_props.py",
    "export/writers",
    "foliage/test_files.py",
    "foliage/test_forces.py",
    "foliage/test_near_view.py",
    "foliage/test_references.py",
    "foliage/test_species.py",
    "picking/gpu/test_compute_rays.py",
    "picking/marquee/test_elements.py",
    "picking/test_views.py",
    "released",
    "scene",
    "spatial",
    "test_registration.py",
    "ui",
)
