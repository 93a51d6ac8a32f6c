"""Prepares, a step at a time, the large meshes that a ray is about to meet."""

from __future__ import annotations

from ..core.arrays import distinct
from ..scene.index.scene_index import Index
from ..spatial.rays import Ray

# A smaller mesh is ready in a hundredth of a second.
_LARGE = 50_000


def step(index: Index, ray: Ray) -> bool:
    """Does one step, or returns False if none is left."""
    rows = [row for _, row in index.placements.along_ray(ray)]
    for serial in distinct(index.placements.prototypes.take(rows)):
        mesh = index.prototypes.by_serial[serial].surface
        if mesh and mesh.size > _LARGE and mesh.prepare_further():
            return True
    return False
