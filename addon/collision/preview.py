"""Shows the matrix with Blender's own rigid bodies, and takes it off them again."""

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
from .settings.properties import editable, is_editable, stored
from .settings.resolve import Assignments

_BITS = 20
_ADDED = "added"


class Preview(NamedTuple):
    """`wrong_pairs` has (group, group, what Blender does), which is "collide" or "ignore"."""

    bodies: int
    wrong_pairs: list[tuple[str, str, str]]
    notes: list[str]


def start(scene: Any) -> Preview:
    """A rigid body that is there only gets new collections. Any other collider is lent one."""
    settings = editable(scene)
    with in_scene(scene) as view_layer:
        assignments = Assignments(scene)
        table, rules = assignments.directory.table, InstanceRules(assignments)
        shown, skipped = {}, []
        for obj in sorted(view_layer.objects, key=lambda obj: obj.name_full):
            collider = assignments.of(obj)
            if collider and collider.group in table.by_name and _can_show(obj, assignments):
                shown[obj] = collider
            elif (collider and not collider.trigger) or rules.colliders(obj):
                skipped.append(obj.name_full)
        masks, wrong = _masks(list(shown.values()), table)
        _restore(scene, [obj for obj in _touched(scene) if obj not in shown])
        settings.is_previewing = True
        _lend_bodies(scene, {obj: each for obj, each in shown.items() if not _has_own_body(obj)})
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
    """An object that has since left the scene is still in the simulation."""
    simulated = scene.rigidbody_world and scene.rigidbody_world.collection
    objects = dict.fromkeys([*scene.objects, *(simulated.objects if simulated else ())])
    return [obj for obj in objects if stored(obj).before_preview and is_editable(obj)]


def _restore(scene: Any, objects: list[Any]) -> None:
    lent = [obj for obj in objects if obj.rigid_body and not _has_own_body(obj)]
    if lent:
        # In one call, since Blender updates the scene after each. It wants a visible active object.
        first, gone = lent[0], set(lent).difference(scene.objects)
        was_hidden, first.hide_viewport = first.hide_viewport, False
        with _override(scene=scene, selected_objects=lent, object=first, active_object=first):
            bpy.ops.rigidbody.objects_remove()
        first.hide_viewport = was_hidden
        # Blender puts these back in the scene, so as not to lose them.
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
    return bool(obj.rigid_body and stored(obj).before_preview != _ADDED)


def _can_show(obj: Any, assignments: Assignments) -> bool:
    collider = assignments.of(obj)
    assert collider is not None
    if _has_own_body(obj):
        return is_editable(obj)
    is_carried = assignments.root(obj) is not obj and collider.body == "dynamic"
    is_local = not obj.library and not obj.override_library
    is_solid = obj.type == "MESH" and len(obj.data.polygons) > 0 and not collider.trigger
    return is_local and is_solid and not is_carried and collider.shape != "none"


def _lend_bodies(scene: Any, colliders: dict[Any, Collider]) -> None:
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
        stored(obj).before_preview = _ADDED
        body = obj.rigid_body
        body.type = "ACTIVE" if collider.body == "dynamic" else "PASSIVE"
        body.kinematic = collider.body == "kinematic"
        # Blender centres its own boxes and spheres on the origin, wherever the mesh is.
        body.collision_shape = "MESH" if collider.surface_kind == "mesh" else "CONVEX_HULL"


def _masks(
    colliders: list[Collider], table: GroupMatrix
) -> tuple[list[int], list[tuple[str, str, str]]]:
    filters = [Filter.of(collider, table) for collider in colliders]
    sorts = list(dict.fromkeys(filters))
    if not sorts:
        return [], []
    places = {sort: place for place, sort in enumerate(sorts)}
    numbers = [places[each] for each in filters]
    columns = Filter(*np.array(sorts, np.int64).T)
    rules = decide(columns.at(np.arange(len(sorts))[:, None])._replace(actor=1), columns)
    exists = ~np.diag(np.bincount(numbers) == 1)
    wanted = exists & (rules > Rule.TRIGGER)
    forbidden = exists & (rules >= Rule.MATRIX) & (rules <= Rule.TRIGGER)
    masks = shared_bits.assign(wanted, forbidden, _BITS)
    collides = (masks[:, None] & masks) != 0
    names = {group.bit: group.name for group in table.groups}
    wrong = {
        (
            *sorted((names[sorts[a].bit], names[sorts[b].bit])),
            "collide" if collides[a, b] else "ignore",
        )
        for a, b in combinations_with_replacement(range(len(sorts)), 2)
        if (forbidden if collides[a, b] else wanted)[a, b]
    }
    return masks.take(numbers).tolist(), [(a, b, does) for a, b, does in sorted(wrong)]
