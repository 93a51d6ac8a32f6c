"""The names that scripts may rely on. docs/scripting.md is the guide."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector
from numpy.typing import ArrayLike

from . import real_objects, register
from .blender import lookup, progress
from .blender.temporary import TemporaryEdits
from .collision.generate.adopt import Adoption
from .collision.generate.fit import ColliderFit
from .collision.io.export_json import Export
from .collision.io.import_json import Import
from .collision.model.collider import Collider
from .collision.model.explanation import Explanation
from .collision.model.groups import Group
from .collision.model.level import PhysicsMaterial, Problem
from .collision.model.pairs import PairReport
from .collision.preview import Preview
from .collision.world import CollisionWorld
from .core import arguments
from .core.errors import TussockError
from .editing import areas, changes, lost, particles, plants, remove, sources, targets
from .editing.lost import LostEdits
from .editing.remove import Removal
from .export import level
from .export.collision.properties import CollisionExport
from .export.foliage.plants import PlantExport
from .export.level import LevelExport
from .export.options import ExportOptions
from .foliage import handle, multi_object, near_view, wind
from .foliage.force_texture.bake import ForceBake
from .foliage.handle import Foliage
from .foliage.species import marks
from .foliage.species.handle import FoliageSpecies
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
    "Adoption",
    "Collider",
    "ColliderFit",
    "CollisionWorld",
    "Elements",
    "Explanation",
    "Export",
    "Foliage",
    "FoliageSpecies",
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
    "LostEdits",
    "PairReport",
    "PhysicsMaterial",
    "Picker",
    "Preview",
    "Problem",
    "Removal",
    "Selection",
    "TussockError",
    "View",
    "add_foliage",
    "add_foliage_as_one",
    "add_instances",
    "collision",
    "convert_to_scatter",
    "export_level",
    "foliage",
    "keep_clear",
    "lost_edits",
    "make_real",
    "mark_limbs",
    "moving_only_near",
    "override_plants",
    "picker",
    "remove_instances",
    "removed_instances",
    "reset_instances",
    "restore_instances",
    "set_limb_pivots",
    "set_wind",
    "swap_instances",
    "transform_instances",
    "ungroup_instances",
]


def __dir__() -> list[str]:
    """Keeps this module's own imports out of the console's completion."""
    return list(__all__)


def picker() -> Picker:
    """Returns a picker for the current view layer, which follows every change to the scene."""
    register()
    return Picker()


def remove_instances(instances: Instance | Iterable[Instance]) -> Removal:
    """Leaves instances out of their Geometry Nodes scatters, in the viewport and in renders.

    Takes a marquee's `instances`, or the `instance` of one or more hits. A sub-instance removes the
    top-level instance that it belongs to. Returns the count, and the scatters with unstable ids.
    """
    register()
    return remove.remove(targets.rows_of(registry.current(), instances))[0]


def restore_instances(
    scatter_or_instances: bpy.types.Object | Instance | Iterable[Instance],
) -> int:
    """Puts back the given removed instances, or all of a scatter's. Returns how many came back."""
    register()
    if isinstance(scatter_or_instances, bpy.types.Object):
        scatter = lookup.checked_object(scatter_or_instances, "scatter")
        return remove.restore({scatter: remove.removed(scatter)})
    keys = targets.keys_by_instancer(scatter_or_instances)
    return remove.restore({instancer: codes_of(each) for instancer, each in keys.items()})


def removed_instances(scatter: bpy.types.Object) -> Instances:
    """Returns the instances removed from a scatter. They are top-level, so they have no path."""
    scatter = lookup.checked_object(scatter, "scatter")
    keys = np.column_stack(decoded(remove.removed(scatter)))
    return instances_of({scatter.name_full: keys})


def transform_instances(
    instances: Instance | Iterable[Instance], matrix: Matrix | ArrayLike
) -> None:
    """Moves, turns and scales plants, which keep their identities.

    `matrix` is 4x4, in world space, and applies after each plant's own transform. A sub-instance
    stands for the top-level instance that it belongs to, here and in the other edits.
    """
    register()
    (applied,) = arguments.matrices([matrix], "matrix")
    changes.change(
        [changes.PlantChange(each, applied @ each.matrices) for each in _plants(instances)]
    )


def swap_instances(
    instances: Instance | Iterable[Instance], source: bpy.types.Object | bpy.types.Collection
) -> None:
    """Has plants show another object, or a whole collection. They keep their transforms."""
    register()
    chosen, source = _plants(instances), sources.whole(lookup.checked_source(source, "source"))
    changes.change([changes.PlantChange(each, source=source) for each in chosen])


def add_instances(
    scatter: bpy.types.Object, source: bpy.types.Object | bpy.types.Collection, matrices: ArrayLike
) -> Instances:
    """Places an object, or a whole collection, at each of (n, 4, 4) world matrices.

    `scatter` is a scatter or any mesh object. Returns the new plants, in the matrices' order.
    """
    register()
    scatter = lookup.checked_object(scatter, "scatter")
    placed = arguments.matrices(matrices, "matrices")
    source = sources.whole(lookup.checked_source(source, "source"))
    bpy.context.evaluated_depsgraph_get()
    (codes,) = changes.add(
        [changes.Addition(scatter, [source], np.zeros(len(placed), int), placed)]
    )
    return instances_of({scatter.name_full: np.column_stack(decoded(codes))})


def reset_instances(instances: Instance | Iterable[Instance]) -> int:
    """Undoes the moves and swaps of plants, and returns how many had any.

    A placed plant goes back to how it was placed.
    """
    register()
    return changes.reset(_plants(instances))


def ungroup_instances(instances: Instance | Iterable[Instance]) -> None:
    """Replaces top-level instances with the instances inside them, which get new identities."""
    register()
    changes.ungroup(_plants(instances))


def keep_clear(
    scatter: bpy.types.Object,
    outline: ArrayLike | bpy.types.Object,
    *,
    width: float = 2.0,
    margin: float = 0.1,
) -> bpy.types.Object:
    """Keeps an area clear of a scatter's plants, and returns the area's object.

    `outline` has (x, y) corners in the world, seen from above. It may also be a curve, which is
    cleared for `width`, or another object, whose volume is cleared with `margin` around it.
    """
    register()
    scatter = lookup.checked_object(scatter, "scatter")
    bpy.context.evaluated_depsgraph_get()
    sizes = arguments.number(width, "width", 0, 1e9), arguments.number(margin, "margin", 0, 1e9)
    if isinstance(outline, bpy.types.Object):
        shape = areas.of_object(lookup.checked_object(outline, "outline"), *sizes)
    else:
        shape = areas.outline_on_ground(scatter, arguments.vectors(outline, "outline", 2, 1e9).T)
    (area,) = areas.add([scatter], [shape])
    return area


def lost_edits(scatter: bpy.types.Object) -> LostEdits:
    """Returns the edits whose plants the scatter has neither in the viewport nor in a render."""
    register()
    return lost.find(lookup.checked_object(scatter, "scatter"))


def convert_to_scatter(emitter: bpy.types.Object) -> bpy.types.Object:
    """Returns a new scatter with each plant of an object's particle systems, which are turned off.

    It also takes the children that an object places on its vertices or faces.
    """
    register()
    (scatter,) = particles.convert([lookup.checked_object(emitter, "emitter")])
    return scatter


def _plants(instances: Instance | Iterable[Instance]) -> list[plants.Plants]:
    return plants.at_rows(targets.rows_of(registry.current(), instances))


def make_real(
    instances: Instance | Iterable[Instance], remove: bool = True
) -> list[bpy.types.Object]:
    """Turns instances into objects that share their data, and returns the new objects.

    With `remove`, the objects replace the instances. Otherwise the instances stay as well.
    """
    register()
    remove = arguments.flag(remove, "remove")
    rows = targets.rows_of(registry.current(), instances, whole=False)
    return real_objects.make_real(rows, set(rows) if remove else set()).objects


def add_foliage(obj: bpy.types.Object) -> Foliage:
    """Adds the foliage modifier to a mesh or a scatter that has none. Returns its `Foliage`."""
    register()
    return handle.add(obj)


def add_foliage_as_one(objects: Iterable[bpy.types.Object]) -> list[Foliage]:
    """Makes several meshes, such as a trunk and its leaves, bend as one plant.

    Returns the `Foliage` of each object.
    """
    register()
    return multi_object.join(objects)


def override_plants(obj: bpy.types.Object) -> list[Foliage]:
    """Gives linked plants library overrides, so that they feel this level's wind and pushers.

    `obj` is a linked plant, or an object that instances some. Returns each override's `Foliage`.
    """
    register()
    return multi_object.override(obj)


def foliage(obj: bpy.types.Object) -> Foliage | None:
    """Returns an object's `Foliage`, or None if the object has no foliage modifier."""
    register()
    return handle.find(obj)


def set_wind(
    *,
    direction: float | None = None,
    strength: float | str | None = None,
    gusts: float | None = None,
    gust_size: float | None = None,
    gust_speed: float | None = None,
    loop: bool | None = None,
    scene: bpy.types.Scene | None = None,
) -> bpy.types.Object:
    """Sets the wind of a scene and of all its foliage. Returns the Wind field, which it may add.

    `direction` is in radians from +X. `strength` is in force field units, or is "calm", "breeze",
    "wind", "gale" or "storm". What is not given stays as it is.
    """
    register()
    context: Any = bpy.context
    scene = context.scene if scene is None else lookup.checked(scene, bpy.types.Scene, "scene")
    gusting = {"gusts": gusts, "gust_size": gust_size, "gust_speed": gust_speed}
    field: bpy.types.Object = wind.set_wind(scene, direction, strength, loop=loop, **gusting)
    return field


@contextmanager
def moving_only_near(
    center: Vector | ArrayLike, radius: float = 20.0, *, hide_far: bool = False
) -> Iterator[int]:
    """In a `with` block, moves only the scattered plants near `center`, and gives their number.

    `radius` is measured as seen from above. The far plants stand still, or with `hide_far` are not
    shown. Copies stand in for the scatters, so do not edit, save or export inside the block.
    """
    register()
    x, y, _ = arguments.vector(center, "center")
    radius, hide_far = (
        arguments.number(radius, "radius", 0, 1e9),
        arguments.flag(hide_far, "hide_far"),
    )
    with TemporaryEdits() as edits:
        yield near_view.NearView(edits).move_to((x, y), radius, hide_far)
    context: Any = bpy.context
    context.view_layer.update()


def mark_limbs(obj: bpy.types.Object, vertices: Iterable[int], level: str) -> None:
    """Makes the islands that have these vertices a "trunk", a "branch" or a "leaf", or "auto"."""
    register()
    marks.mark(obj, list(vertices), level or "")


def set_limb_pivots(obj: bpy.types.Object, vertices: Iterable[int]) -> None:
    """Makes each island pivot at its vertex among these, and hang on what is nearest to that."""
    register()
    marks.mark(obj, list(vertices), None)


def collision(scene: bpy.types.Scene | None = None) -> CollisionWorld:
    """Returns the collision groups and colliders of a scene: by default, the current scene."""
    register()
    context: Any = bpy.context
    return CollisionWorld(context.scene if scene is None else scene)


def export_level(
    path: str | os.PathLike[str],
    *,
    scene: bpy.types.Scene | None = None,
    objects: Iterable[bpy.types.Object] | None = None,
    animation: bool = False,
    instances: str = "auto",
    collision: bool = True,
    layout: str = "mask",
    foliage: bool = True,
    first_uv: int = 2,
    color_first: bool = False,
    chunk_size: float | None = None,
    bends: bool = False,
    frames: tuple[int, int] | None = None,
    detail: str = "render",
    engine: str = "generic",
    draw_distance: float | None = None,
    replace_edited: bool = False,
) -> LevelExport:
    """Writes a level as glTF, FBX or USD, and returns its paths, counts and notes.

    - `path` ends in .glb, .gltf, .fbx, .usd, .usda or .usdc, which chooses the format.
    - `scene` is the current scene by default, and `objects` limits the export to a part of it.
    - `animation` writes the objects' animation too.
    - `instances` is "gpu" or "nodes" for the way that glTF holds instances, or "auto".
    - `collision` writes the colliders, with their filter data in `layout`.
    - `foliage` writes the plants' shader data, from UV set `first_uv` on. `color_first` puts its
      color set ahead of the mesh's own.
    - `chunk_size` cuts each mesh of many plants into squares of that size, so that they cull.
    - `bends` bakes each plant's bend over `frames`, a first and a last, into a file alongside.
    - `detail` is "render" or "viewport".
    - `engine` is "generic", "godot", "unity" or "unreal". An engine sets `instances`, `first_uv`
      and `color_first` itself. For Godot, `path` is a .glb file anywhere inside a project.
    - `draw_distance` is how far away Godot still draws scatters. `replace_edited` lets the export
      replace scripts in the project's addons/tussock that the user has edited.
    """
    register()
    scene = lookup.checked(bpy.context.scene if scene is None else scene, bpy.types.Scene, "scene")
    options = ExportOptions(
        objects=objects,
        animation=animation,
        instances=instances,
        first_uv=first_uv,
        color_first=color_first,
        detail=detail,
        chunk_size=chunk_size,
        engine=engine,
        draw_distance=draw_distance,
        replace_edited=replace_edited,
    )
    features = CollisionExport(collision, layout), PlantExport(foliage, bends, frames)
    return progress.finished(level.steps(scene, path, options, *features))
