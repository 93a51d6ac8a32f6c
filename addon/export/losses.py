"""Notes what an export cannot carry. Collision and foliage write their own notes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import compress
from typing import Any

import numpy as np

from ..scene import missing, render_detail
from ..scene.instances import attributes
from ..spatial import rotations
from .instancers import ExportNode, Instancer
from .instances import InstanceSplit
from .plan import ExportPlan

_UNWRITTEN_TYPES = ("CURVES", "POINTCLOUD", "VOLUME", "GPENCIL", "GREASEPENCIL")


def of_the_scene(plan: ExportPlan) -> None:
    objects = [obj for obj in plan.nodes if obj in plan.rendered]
    nesting = missing.Nesting(plan.sources)
    thinned = {obj for obj, _ in render_detail.by_object(plan.scene, plan.involved())}
    simulating = {obj for obj in thinned if render_detail.is_simulating(plan.scene, obj)}
    if plan.options.detail == "render":
        thinned = set()
    tests: dict[str, Callable[[Any], object]] = {
        "Animation is off, so these are written as they stand now": (
            lambda obj: not plan.options.animation and _is_animated(obj)
        ),
        "glTF has only the motion that is keyed, so bake that of": (
            lambda obj: (
                plan.options.animation and plan.format == "gltf" and _moves_without_keys(obj)
            )
        ),
        "A rigid body's simulation is not written, so these are where it starts": (
            lambda obj: obj.rigid_body and obj.matrix_world != obj.matrix_basis and not obj.parent
        ),
        "These are written as the viewport has them, which is not as they render": (
            lambda obj: not thinned.isdisjoint((obj, *plan.sources(obj))) if thinned else False
        ),
        "Their simulations are not baked, so these are written as the viewport has them": (
            lambda obj: obj in simulating and obj not in thinned
        ),
        "Blender places nothing from inside eight nested collection instances, as in": (
            lambda obj: obj in plan.instancers and nesting.too_deep(obj)
        ),
        "glTF has no area lights, so only the transforms are written of": (
            lambda obj: plan.format == "gltf" and obj.type == "LIGHT" and obj.data.type == "AREA"
        ),
        "Particles that render as strands or halos are not written": _has_strands,
        "Applying their modifiers loses the shape keys of": _loses_shape_keys,
        "These are written as they are posed, with no skin": (
            lambda obj: obj in plan.meshes and obj.find_armature()
        ),
        "Not meshes, so only their transforms are written": (
            lambda obj: obj.type in _UNWRITTEN_TYPES and obj not in plan.instancers
        ),
    }
    for what, test in tests.items():
        plan.note(what, (obj.name for obj in objects if test(obj)))
    plan.notes += missing.libraries(plan.scene, plan.candidates, plan.sources)
    if plan.format != "usd":
        plan.note("The file holds no shear, so these lose theirs", _sheared(objects))
    background = plan.scene.background_set
    if background and plan.options.objects is None and background.objects:
        plan.notes.append(f'The background scene "{background.name}" is left out. Export it too.')


def of_instances(plan: ExportPlan, splits: dict[Any, InstanceSplit]) -> None:
    plan.note(
        "Points, hair, loose edges or broken transforms among their instances are left out",
        (obj.name for obj, split in splits.items() if split.has_lost),
    )
    owners = [obj for obj, split in splits.items() for _ in split.proxies]
    matrices = np.array([each.matrix for split in splits.values() for each in split.proxies])
    sheared = set(compress(owners, rotations.are_sheared(matrices.reshape(-1, 4, 4)[:, :3, :3])))
    # A MultiMesh holds whole matrices.
    if plan.options.engine != "godot":
        batches = ((obj, each) for obj, split in splits.items() for each in split.batches)
        sheared.update(
            o for o, each in batches if rotations.are_sheared(each.matrices[:, :3, :3]).any()
        )
    plan.note(
        "The file holds no shear, so some instances of these lose theirs",
        (obj.name for obj in splits if obj in sheared),
    )

    for instancer in (
        each for each in plan.instancers.values() if each.attributes or each.is_listed
    ):
        plan.note(
            f'These attributes of the instances of "{instancer.object.name}" are not written',
            _unwritten_attributes(plan, instancer),
        )


def of_the_written(plan: ExportPlan, written: dict[ExportNode, str]) -> None:
    def names(key: str, wanted: int) -> list[str]:
        return [
            name for node, name in written.items() if node.properties.get(key, wanted) != wanted
        ]

    plan.note(
        "A driver, a simulation or another object needs their names, so these get a number",
        (n for node, n in plan.names.items() if plan.format != "gltf" and written[node] != n),
    )
    plan.note(
        "Most engines read one color set, and the plants' data is behind the mesh's own unless "
        "it is put first",
        names("color_set", 0) if plan.format != "usd" else (),
    )
    plan.note(
        f"Their own UV maps move the plants' data past set {plan.options.first_uv}",
        names("uv_set", plan.options.first_uv),
    )


def _is_animated(obj: Any) -> bool:
    """Whether the object has keys. A force field's keys do not count: they are in the bake."""
    data, is_field = obj.animation_data, obj.field and obj.field.type != "NONE"
    return bool(data and (data.action or data.nla_tracks) and not is_field)


def _moves_without_keys(obj: Any) -> bool:
    data = obj.animation_data
    if data and (data.action or (data.nla_tracks and obj.type in ("MESH", "EMPTY", "ARMATURE"))):
        return False
    return bool(obj.constraints or (data and (data.drivers or data.nla_tracks)))


def _has_strands(obj: Any) -> bool:
    systems = (
        each for each in obj.modifiers if each.type == "PARTICLE_SYSTEM" and each.show_render
    )
    kinds = (each.particle_system.settings.render_type for each in systems)
    return any(kind not in ("OBJECT", "COLLECTION", "NONE") for kind in kinds)


def _sheared(objects: list[Any]) -> list[str]:
    """Names the objects that a parent inverse or a constraint shears within their parents."""
    objects = [obj for obj in objects if obj.parent or obj.constraints]
    linear = np.array([obj.matrix_local.to_3x3() for obj in objects]).reshape(-1, 3, 3)
    flags = rotations.are_sheared(np.nan_to_num(linear))
    return [obj.name for obj, is_sheared in zip(objects, flags, strict=True) if is_sheared]


def _loses_shape_keys(obj: Any) -> bool:
    applied = (each for each in obj.modifiers if each.show_viewport and each.type != "ARMATURE")
    return bool(obj.type == "MESH" and obj.data.shape_keys and any(applied))


def _unwritten_attributes(plan: ExportPlan, instancer: Instancer) -> Iterator[str]:
    yield from (each.name for each in instancer.attributes if not attributes.is_exportable(each))
    if not instancer.is_listed:
        return
    # Only the top-level instances' attributes could be read.
    known = {each.name for each in instancer.attributes}
    for tree in (each for each in plan.sources(instancer.object) if each.id_type == "NODETREE"):
        for node in tree.nodes:
            if node.bl_idname == "GeometryNodeStoreNamedAttribute" and node.domain == "INSTANCE":
                name = node.inputs["Name"].default_value
                if name and name not in known and attributes.is_artists(name) and not node.mute:
                    yield name
