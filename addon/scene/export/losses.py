"""Notes what an export cannot carry, of the things that belong to no feature."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import Any

import bpy

from ...spatial import rotations
from ...spatial.arrays import Floats
from .. import compat
from .stage import Node, Stage
from .stand_ins import Plan

_UNWRITTEN_TYPES = ("CURVES", "POINTCLOUD", "VOLUME", "GPENCIL", "GREASEPENCIL")


def of_the_scene(stage: Stage) -> None:
    objects = [obj for obj in stage.nodes if obj in stage.rendered]
    tests: dict[str, Callable[[Any], object]] = {
        "Animation is off, so these are written as they stand now": (
            lambda obj: not stage.options.animation and _is_animated(obj)
        ),
        "glTF has only the motion that is keyed, so bake that of": (
            lambda obj: stage.options.animation and stage.format == "gltf" and _is_led(obj)
        ),
        "A rigid body's simulation is not written, so these are where it starts": (
            lambda obj: obj.rigid_body and obj.matrix_world != obj.matrix_basis and not obj.parent
        ),
        "These are written as the viewport has them, which is not as they render": _is_thinned,
        "Applying their modifiers loses the shape keys of": _loses_shape_keys,
        "These are written as they are posed, with no skin": (
            lambda obj: obj in stage.meshes and obj.find_armature()
        ),
        "Not meshes, so only their places are written": (
            lambda obj: obj.type in _UNWRITTEN_TYPES and obj not in stage.placers
        ),
    }
    for what, test in tests.items():
        stage.note(what, (obj.name for obj in objects if test(obj)))
    stage.note("These images cannot be found", sorted(_missing_images(stage)))


def of_instances(stage: Stage, plans: dict[Any, Plan]) -> None:
    def is_sheared(matrices: Floats) -> bool:
        return bool(rotations.decomposed(matrices[:, :3, :3])[2].any())

    stage.note(
        "Points, hair, loose edges or broken transforms among their instances are left out",
        (obj.name for obj, plan in plans.items() if plan.has_lost),
    )
    stage.note(
        "The file holds no shear, so some instances of these lose theirs",
        (obj.name for obj, plan in plans.items() if any(map(is_sheared, plan.matrices()))),
    )


def of_the_written(stage: Stage, objects: dict[Node, Any]) -> None:
    def names(key: str, wanted: int) -> list[str]:
        return [o.name for node, o in objects.items() if node.properties.get(key, wanted) != wanted]

    stage.note(
        "A driver or another object needs their names, so these get a number",
        (
            n
            for node, n in stage.names.items()
            if stage.format != "gltf" and objects[node].name != n
        ),
    )
    stage.note(
        "Most engines read one color set, and the plants' data is behind the mesh's own unless "
        "it is put first",
        names("color_set", 0) if stage.format != "usd" else (),
    )
    stage.note(
        f"Their own UV maps move the plants' data past set {stage.options.first_uv}",
        names("uv_set", stage.options.first_uv),
    )


def _is_animated(obj: Any) -> bool:
    """A force field moves only plants, and is in their bake."""
    data, is_field = obj.animation_data, obj.field and obj.field.type != "NONE"
    return bool(data and (data.action or data.nla_tracks) and not is_field)


def _is_led(obj: Any) -> bool:
    data = obj.animation_data
    if data and (data.action or (data.nla_tracks and obj.type in ("MESH", "EMPTY", "ARMATURE"))):
        return False
    return bool(obj.constraints or (data and (data.drivers or data.nla_tracks)))


def _is_thinned(obj: Any) -> bool:
    return any(each.show_viewport != each.show_render for each in obj.modifiers) or any(
        each.settings.display_percentage < 100 or each.settings.display_method != "RENDER"
        for each in obj.particle_systems
    )


def _loses_shape_keys(obj: Any) -> bool:
    applied = (each for each in obj.modifiers if each.show_viewport and each.type != "ARMATURE")
    return bool(obj.type == "MESH" and obj.data.shape_keys and any(applied))


def _missing_images(stage: Stage) -> Iterator[str]:
    meshes = {
        *stage.meshes.values(),
        *(m.data for p in stage.placers.values() for m in p.models if m),
    }
    materials = {slot.material for obj in stage.nodes for slot in obj.material_slots}
    materials.update(each for mesh in meshes for each in getattr(mesh, "materials", ()))
    trees = list(filter(None, map(compat.shader_tree, filter(None, materials))))
    for tree in trees:
        for node in tree.nodes:
            inner, image = getattr(node, "node_tree", None), getattr(node, "image", None)
            trees += [inner] * bool(inner and inner not in trees)
            if image and image.source == "FILE" and not image.packed_file:
                path = bpy.path.abspath(image.filepath, library=image.library)
                yield from [image.name] * (not os.path.isfile(path))
