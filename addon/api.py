"""The names that scripts may rely on. docs/scripting.md is the guide."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from . import real_objects, register
from .blender import lookup
from .collision.io.export_json import Export
from .collision.io.import_json import Import
from .collision.model.collider import Collider
from .collision.model.explanation import Explanation
from .collision.model.groups import Group
from .collision.model.level import Problem
from .collision.model.pairs import PairReport
from .collision.preview import Preview
from .collision.world import CollisionWorld
from .core import arguments
from .core.errors import TussockError
from .editing import remove, targets
from .editing.remove import Removal
from .export import level
from .export.collision.properties import CollisionExport
from .export.foliage.plants import PlantExport
from .export.level import LevelExport
from .export.options import ExportOptions
from .foliage import handle, multi_object
from .foliage.force_texture.bake import ForceBake
from .foliage.handle import Foliage
from .picking.hits import Hit, Hits
from .picking.id_image import IdImage
from .picking.index_io import LoadReport
from .picking.marquee.elements import Elements
from .picking.marquee.selection import Selection
from .picking.picker import Picker
from .picking.summary import IndexSummary
from .picking.view import View
from .scene.index import registry
from .scene.instances.ids import Instance, Instances, codes_of, decoded, instances_of

__all__ = [
    "Collider",
    "CollisionWorld",
    "Elements",
    "Explanation",
    "Export",
    "Foliage",
    "ForceBake",
    "Group",
    "Hit",
    "Hits",
    "IdImage",
    "Import",
    "IndexSummary",
    "Instance",
    "Instances",
    "LevelExport",
    "LoadReport",
    "PairReport",
    "Picker",
    "Preview",
    "Problem",
    "Removal",
    "Selection",
    "TussockError",
    "View",
    "add_foliage",
    "add_foliage_as_one",
    "collision",
    "export_level",
    "foliage",
    "make_real",
    "override_plants",
    "picker",
    "remove_instances",
    "removed_instances",
    "restore_instances",
]


def picker() -> Picker:
    """A picker for the current view layer. It answers for the scene as it is at each call."""
    register()
    return Picker()


def remove_instances(instances: Any) -> Removal:
    """Leave instances out of their Geometry Nodes scatters. Any piece takes its whole instance."""
    register()
    return remove.remove(targets.rows_of(registry.current(), instances))


def restore_instances(scatter_or_instances: Any) -> int:
    """Put back all that an object had removed, or some instances. Returns how many came back."""
    register()
    if isinstance(scatter_or_instances, bpy.types.Object):
        scatter = lookup.checked_object(scatter_or_instances, "scatter")
        return remove.restore({scatter: remove.removed(scatter)})
    keys = targets.keys_by_instancer(scatter_or_instances)
    return remove.restore({instancer: codes_of(each) for instancer, each in keys.items()})


def removed_instances(scatter: Any) -> Instances:
    """What an object lists as removed. These are whole instances, so they have no path."""
    scatter = lookup.checked_object(scatter, "scatter")
    keys = np.column_stack(decoded(remove.removed(scatter)))
    return instances_of({scatter.name_full: keys})


def make_real(instances: Any, remove: bool = True) -> list[Any]:
    """New objects that share the instances' data. With `remove`, they replace the instances."""
    register()
    remove = arguments.flag(remove, "remove")
    places = targets.rows_of(registry.current(), instances)
    return real_objects.make_real(places, set(places) if remove else set()).objects


def add_foliage(obj: Any) -> Foliage:
    """Add the foliage modifier to a mesh or a scatter, unless it has one."""
    register()
    return handle.add(obj)


def add_foliage_as_one(objects: Any) -> list[Foliage]:
    """For a plant of several meshes, such as a trunk and its leaves, which must bend together."""
    register()
    return multi_object.join(objects)


def override_plants(obj: Any) -> list[Foliage]:
    """Give linked plants, or those that `obj` places, library overrides that feel this level."""
    register()
    return multi_object.override(obj)


def foliage(obj: Any) -> Foliage | None:
    """An object's foliage, or None if it has none."""
    register()
    return handle.find(obj)


def collision(scene: Any = None) -> CollisionWorld:
    """The collision groups of a scene: by default, the current one."""
    register()
    return CollisionWorld(bpy.context.scene if scene is None else scene)


def export_level(
    path: Any,
    *,
    scene: Any = None,
    objects: Any = None,
    animation: bool = False,
    instances: str = "auto",
    collision: bool = True,
    layout: str = "mask",
    foliage: bool = True,
    first_uv: int = 2,
    color_first: bool = False,
    chunk_size: float | None = None,
    bends: bool = False,
    frames: Any = None,
    detail: str = "render",
) -> LevelExport:
    """Write glTF, FBX or USD, by the path's suffix, with collision and the plants' shader data."""
    register()
    scene = lookup.checked(bpy.context.scene if scene is None else scene, bpy.types.Scene, "scene")
    options = ExportOptions(objects, animation, instances, first_uv, color_first, detail)
    features = CollisionExport(collision, layout), PlantExport(foliage, bends, frames, chunk_size)
    return level.export(scene, path, options, *features)
