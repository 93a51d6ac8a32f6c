"""The artist's own objects, as they go into the exported scene.

An object whose geometry must differ is replaced by a proxy object, since other objects may still
read the original.
"""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

import bpy
import numpy as np

from ..blender import animation, mesh_arrays
from ..blender.temporary import TemporaryEdits
from ..scene import render_detail
from .instancers import ExportNode
from .plan import ExportPlan

# The exporters, and most importers, recurse once or more for each parent.
MAX_PARENTS = 100

_PRIVATE_KEYS = ("_tussock", "tussock_collision", "cycles")
_PARTS = ("location", "rotation_euler", "rotation_quaternion", "scale")
_TRANSFORM = ("rotation_mode", "rotation_axis_angle", *_PARTS, *(f"delta_{p}" for p in _PARTS))


def gather(plan: ExportPlan, unneeded: Collection[Any]) -> dict[ExportNode, Any]:
    """Returns each node's object, with ancestors. An unexported ancestor shows nothing.

    The objects in `unneeded` have no relatives, and are written without Blender's exporter.
    """
    changes, nodes = plan.changes, dict(plan.nodes)
    for obj in plan.nodes:
        while (obj := obj.parent) and obj not in nodes:
            nodes[obj] = plan.node_or_parent(obj)
    plan.names = {node: obj.name for obj, node in nodes.items()}
    nodes = {obj: node for obj, node in nodes.items() if obj not in unneeded}
    changes.reveal(nodes)
    if not plan.options.animation:
        _hold_still(changes)
    drivers = "\n".join(animation.driver_texts())
    _share_equal_meshes(plan)
    used = {obj: _object_for(plan, obj) for obj in nodes}
    parents = _nearer_parents(nodes)
    plan.note(
        f"These are under more than {MAX_PARENTS} parents, so they get a higher parent",
        (obj.name for obj in parents),
    )
    for original, obj in used.items():
        if obj != original:
            _take_name(plan, original, obj, drivers)
        above = parents.get(original, original.parent)
        if above and (obj != original or used[above] != original.parent):
            _keep_in_place(changes, obj, used[above], _parenting(original, above, used[above]))
        for modifier in (each for each in obj.modifiers if each.type == "ARMATURE"):
            changes.set(modifier, "object", used.get(modifier.object, modifier.object))
        for key in [key for key in obj.keys() if key.startswith("_tussock")]:  # noqa: SIM118
            changes.set_key(obj, key, None)
        changes.set(obj, "instance_type", "NONE")
        # The USD exporter would heed these settings even where nothing is instanced.
        changes.override(obj, "show_instancer_for_render", True)
        changes.override(obj, "show_instancer_for_viewport", True)
    # The glTF exporter walks into unwritten children, for ever if one instances its parent.
    for obj in bpy.data.objects:
        if obj.parent and obj.instance_type == "COLLECTION":
            changes.set(obj, "instance_type", "NONE")
    return {nodes[original]: obj for original, obj in used.items()}


def own_properties(block: Any) -> dict[str, Any]:
    return {key: value for key, value in block.items() if not key.startswith(_PRIVATE_KEYS)}


def _share_equal_meshes(plan: ExportPlan) -> None:
    """Gives objects that share a mesh in Blender one exported mesh, if their copies are equal."""
    objects = [o for o, mesh in plan.meshes.items() if mesh and o.data and o not in plan.chunks]
    users = Counter(obj.data for obj in objects)
    known: dict[tuple[Any, ...], list[Any]] = {}
    for obj in (each for each in objects if users[each.data] > 1):
        mesh = plan.meshes[obj]
        alike = known.setdefault((obj.data, *mesh.materials, _digest(mesh)), [])
        same = next((each for each in alike if each.unit_test_compare(mesh=mesh) == "Same"), None)
        if same is None:
            alike.append(mesh)
        else:
            plan.meshes[obj] = same


def _digest(mesh: Any) -> bytes:
    """Hashes the normals and the attributes, since Blender's comparison is not exact."""
    digest = hashlib.sha256(
        mesh_arrays.read(mesh.corner_normals, "vector", 3, np.float32).tobytes()
    )
    for attribute in sorted(mesh.attributes, key=lambda each: each.name):
        if layout := mesh_arrays.VALUES.get(attribute.data_type):
            digest.update(attribute.name.encode())
            digest.update(mesh_arrays.read(attribute.data, *layout).tobytes())
    return digest.digest()


def _object_for(plan: ExportPlan, obj: Any) -> Any:
    instancer = plan.instancers.get(obj)
    if obj not in plan.nodes:
        needs_a_proxy = obj.type != "ARMATURE" and bool(obj.data or obj.modifiers)
    elif obj.type in plan.mesh_types or obj.type == "EMPTY":
        needs_a_proxy = obj in plan.meshes or bool(obj.type == "EMPTY" and obj.modifiers)
    else:
        needs_a_proxy = bool(instancer and instancer.has_instances)
    if needs_a_proxy:
        mesh = None if obj in plan.chunks else plan.meshes.get(obj)
        return _proxy(plan, obj, mesh if mesh and len(mesh.polygons) else None)
    # A linked object cannot have a local parent.
    return plan.changes.own(obj.copy()) if obj.library else obj


def _hold_still(changes: TemporaryEdits) -> None:
    """Mutes all animation, or the exported scene would undo each edit that has no key yet."""
    for block in animation.blocks():
        for curve in animation.curves(block):
            changes.set(curve, "mute", True)
        changes.set(block.animation_data, "use_nla", False)


def _proxy(plan: ExportPlan, obj: Any, mesh: Any) -> Any:
    changes, animation = plan.changes, obj.animation_data
    if obj.type == "MESH" and plan.options.animation and animation:
        # Only a copy has all of the object's animation.
        proxy = changes.own(obj.copy())
        proxy.modifiers.clear()
        for slot in proxy.material_slots:
            slot.link = "DATA"
        proxy.data = mesh or changes.own(bpy.data.meshes.new(obj.data.name))
        return proxy
    proxy = changes.new_object("Tussock Double", mesh)
    for setting in _TRANSFORM:
        setattr(proxy, setting, getattr(obj, setting))
    for key, value in own_properties(obj).items():
        proxy[key] = value
    if plan.options.animation and animation and animation.action:
        proxy.animation_data_create().action = animation.action
        if hasattr(animation, "action_slot"):
            proxy.animation_data.action_slot = animation.action_slot
    if obj.constraints or (animation and (animation.drivers or animation.nla_tracks)):
        proxy.constraints.new("COPY_TRANSFORMS").target = obj
    return proxy


def _take_name(plan: ExportPlan, original: Any, proxy: Any, drivers: str) -> None:
    """Gives a proxy the original's name, where the original can be renamed without harm.

    Renaming would break a driver that uses the name, and would empty an unbaked cache.
    """
    changes, name = plan.changes, original.name
    is_named = any(quote + name + quote in drivers for quote in "\"'")
    if not (original.library or is_named or render_detail.is_simulating(plan.scene, original)):
        with suppress(AttributeError):
            changes.set(original, "name", "Tussock Original")
    changes.set(proxy, "name", name)


def _nearer_parents(objects: Iterable[Any]) -> dict[Any, Any]:
    """Returns, for each object that is too deep, its deepest ancestor within the limit."""
    depths: dict[Any, int] = {None: -1}
    found: dict[Any, Any] = {}
    for obj in objects:
        chain = []
        while obj not in depths:
            chain.append(obj)
            obj = obj.parent
        for each in reversed(chain):
            depths[each] = depths[each.parent] + 1
            if depths[each] > MAX_PARENTS:
                found[each] = found.get(each.parent, each.parent.parent)
    return found


def _parenting(original: Any, above: Any, parent: Any) -> dict[str, Any]:
    """Returns the settings that keep an object still under `parent`, the proxy of `above`."""
    parent_type, inverse = original.parent_type, original.matrix_parent_inverse.copy()
    is_moved = above != original.parent
    # A proxy has no path and no vertices to follow.
    if is_moved or (
        parent_type != "BONE"
        and (parent_type != "OBJECT" or above.type == "CURVE")
        and parent != above
    ):
        wanted = original.matrix_world @ original.matrix_basis.inverted_safe()
        inverse, parent_type = above.matrix_world.inverted_safe() @ wanted, "OBJECT"
    return {
        "parent_bone": original.parent_bone,
        "parent_type": parent_type,
        "parent_vertices": original.parent_vertices[:],
        "matrix_parent_inverse": inverse,
    }


def _keep_in_place(
    changes: TemporaryEdits, obj: Any, parent: Any, settings: dict[str, Any]
) -> None:
    # Each of these settings resets the inverse, and the parent type depends on the parent.
    changes.callback(setattr, obj, "matrix_parent_inverse", obj.matrix_parent_inverse.copy())
    changes.callback(setattr, obj, "parent_type", obj.parent_type)
    changes.set(obj, "parent", parent)
    for name, value in settings.items():
        setattr(obj, name, value)
