"""Previews the matrix with Blender's own rigid bodies, and restores the scene afterwards."""

from __future__ import annotations

import json
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..blender.temporary import in_scene
from ..core.messages import quoted
from .model import shared_bits
from .model.collider import Collider
from .model.groups import GroupMatrix
from .model.rules import Filter, Rule, decide
from .settings.instance_rules import InstanceRules
from .settings.properties import ADDED_BY_PREVIEW, editable, is_editable, stored
from .settings.resolve import Assignments

_BITS = 20


class Preview(NamedTuple):
    """The result of `CollisionWorld.start_preview`.

    `bodies` counts the simulated objects. `wrong_pairs` lists the pairs that Blender gets wrong, as
    (group, group, what Blender does), where the last is "collide" or "ignore". `notes` explains
    those pairs, and names the colliders that were left out.
    """

    bodies: int
    wrong_pairs: list[tuple[str, str, str]]
    notes: list[str]


def start(scene: Any) -> Preview:
    """Gives each collider a temporary rigid body, or new collision collections if it has a body."""
    settings = editable(scene)
    with in_scene(scene) as view_layer:
        assignments = Assignments(scene)
        table, rules = assignments.directory.table, InstanceRules(assignments)
        shown, skipped = {}, []
        for obj in sorted(view_layer.objects, key=lambda obj: obj.name_full):
            collider = assignments.of(obj)
            if collider and assignments.children.own_parts(obj) and not _has_own_body(obj):
                collider = collider._replace(shape="none")
                if collider.body == "dynamic" and _can_show(obj, assignments):
                    shown[obj] = collider
            elif collider and collider.group in table.by_name and _can_show(obj, assignments):
                shown[obj] = collider
            elif (collider and not collider.trigger) or rules.colliders(obj):
                skipped.append(obj.name_full)
        masks, wrong = _masks(list(shown.values()), table)
        _restore(scene, [obj for obj in _touched(scene) if obj not in shown])
        settings.is_previewing = True
        _add_bodies(scene, {obj: each for obj, each in shown.items() if not _has_own_body(obj)})
        for obj, mask in zip(shown, masks, strict=True):
            body, own = obj.rigid_body, stored(obj)
            own.before_preview = own.before_preview or json.dumps(body.collision_collections[:])
            body.collision_collections = [bool(mask >> bit & 1) for bit in range(_BITS)]
    notes = [
        f'"{a}" and "{b}" {does} here, '
        + (
            "since Blender cannot keep a group from hitting itself."
            if does == "collide"
            else f"since Blender's {_BITS} bits are used up."
        )
        for a, b, does in wrong
    ]
    if skipped:
        notes.append(
            "Left out, as instances, empties, linked objects or parts of compound bodies: "
            f"{quoted(skipped)}."
        )
    return Preview(len(shown), wrong, notes)


def end(scene: Any) -> bool:
    """Returns whether there was a preview."""
    settings = editable(scene)
    touched = _touched(scene)
    if not settings.is_previewing and not touched:
        return False
    _restore(scene, touched)
    world = scene.rigidbody_world
    collections = list(filter(None, [world.collection, world.constraints])) if world else []
    if settings.made_rigid_body_world and world and not any(c.objects for c in collections):
        with _override(scene=scene):
            bpy.ops.rigidbody.world_remove()
        for collection in collections:
            bpy.data.collections.remove(collection)
    settings.is_previewing = settings.made_rigid_body_world = False
    return True


def _touched(scene: Any) -> list[Any]:
    """Returns the objects that the preview changed, including any that have left the scene."""
    simulated = scene.rigidbody_world and scene.rigidbody_world.collection
    objects = dict.fromkeys([*scene.objects, *(simulated.objects if simulated else ())])
    return [obj for obj in objects if stored(obj).before_preview and is_editable(obj)]


def _restore(scene: Any, objects: list[Any]) -> None:
    temporary = [obj for obj in objects if obj.rigid_body and not _has_own_body(obj)]
    if temporary:
        # In one call, since Blender updates the scene after each.
        # The operator needs a visible active object.
        first, gone = temporary[0], set(temporary).difference(scene.objects)
        was_hidden, first.hide_viewport = first.hide_viewport, False
        with _override(scene=scene, selected_objects=temporary, object=first, active_object=first):
            bpy.ops.rigidbody.objects_remove()
        first.hide_viewport = was_hidden
        # Blender links these objects to the scene again, so that they keep a user.
        for obj in gone.intersection(scene.collection.objects):
            scene.collection.objects.unlink(obj)
    for obj in objects:
        if _has_own_body(obj):
            obj.rigid_body.collision_collections = json.loads(stored(obj).before_preview)
        stored(obj).before_preview = ""


def _override(**members: Any) -> Any:
    context: Any = bpy.context
    return context.temp_override(**members)


def _has_own_body(obj: Any) -> bool:
    return bool(obj.rigid_body and stored(obj).before_preview != ADDED_BY_PREVIEW)


def _can_show(obj: Any, assignments: Assignments) -> bool:
    collider = assignments.of(obj)
    assert collider is not None
    if _has_own_body(obj):
        return is_editable(obj)
    is_compound_part = assignments.root(obj) is not obj and collider.body == "dynamic"
    is_compound_part &= not (stored(obj).is_part and assignments.root(obj) == obj.parent)
    is_local = not obj.library and not obj.override_library
    is_solid = obj.type == "MESH" and len(obj.data.polygons) > 0 and not collider.trigger
    return is_local and is_solid and not is_compound_part and collider.shape != "none"


def _add_bodies(scene: Any, colliders: dict[Any, Collider]) -> None:
    if not colliders:
        return
    is_new = scene.rigidbody_world is None
    if is_new:
        bpy.ops.rigidbody.world_add()
    world = scene.rigidbody_world
    if is_new:
        world.point_cache.frame_end, stored(scene).made_rigid_body_world = scene.frame_end, True
    world.collection = world.collection or bpy.data.collections.new("RigidBodyWorld")
    for obj, collider in colliders.items():
        if not obj.rigid_body:
            # Joining this collection is what gives an object a rigid body.
            world.collection.objects.link(obj)
        stored(obj).before_preview = ADDED_BY_PREVIEW
        body = obj.rigid_body
        body.type = "ACTIVE" if collider.body == "dynamic" else "PASSIVE"
        body.kinematic = collider.body == "kinematic"
        # Blender centres its own boxes and spheres on the origin, wherever the mesh is.
        body.collision_shape = "MESH" if collider.surface_kind == "mesh" else "CONVEX_HULL"
        if collider.shape == "none":
            body.collision_shape = "COMPOUND"


def _masks(
    colliders: list[Collider], table: GroupMatrix
) -> tuple[list[int], list[tuple[str, str, str]]]:
    filters = [Filter.of(collider, table) for collider in colliders]
    distinct = list(dict.fromkeys(filters))
    if not distinct:
        return [], []
    indices = {each: index for index, each in enumerate(distinct)}
    numbers = [indices[each] for each in filters]
    columns = Filter(*np.array(distinct, np.int64).T)
    rules = decide(columns.at(np.arange(len(distinct))[:, None])._replace(actor=1), columns)
    exists = ~np.diag(np.bincount(numbers) == 1)
    wanted = exists & (rules > Rule.TRIGGER)
    forbidden = exists & (rules >= Rule.MATRIX) & (rules <= Rule.TRIGGER)
    masks = shared_bits.assign(wanted, forbidden, _BITS)
    collides = (masks[:, None] & masks) != 0
    names = {group.bit: group.name for group in table.groups}
    wrong = {
        (
            *sorted((names[distinct[a].bit], names[distinct[b].bit])),
            "collide" if collides[a, b] else "ignore",
        )
        for a, b in combinations_with_replacement(range(len(distinct)), 2)
        if (forbidden if collides[a, b] else wanted)[a, b]
    }
    return masks.take(numbers).tolist(), [(a, b, does) for a, b, does in sorted(wrong)]
