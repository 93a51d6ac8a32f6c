"""Chooses the nodes that Tussock writes into a glTF file itself, with no object behind them.

Blender's exporter needs a millisecond for a node, and more as the nodes get more. A plain node has
only a name, a transform and a mesh that others share, so the exporter need only write one of them.
"""

from __future__ import annotations

from collections import Counter
from typing import Any, NamedTuple

import bpy

from ..scene.instances.contents import transposed
from .instances import InstanceSplit, ProxyObject
from .plan import ExportPlan
from .prototypes import ExportPrototype

# With fewer nodes the exporter is quick, and other add-ons' hooks in it then see every node.
MANY = 1000

_UNWRITTEN_KEYS = {"tussock_collision", "cycles"}


class PlainNodes(NamedTuple):
    """The `instancers` whose proxies are plain, and the artist's `objects` that are plain."""

    instancers: set[Any]
    objects: dict[Any, ProxyObject]


def choose(plan: ExportPlan, splits: dict[Any, InstanceSplit]) -> PlainNodes:
    count = len(plan.nodes) + sum(len(each.proxies) for each in splits.values())
    if plan.format != "gltf" or count < MANY:
        return PlainNodes(set(), {})
    shown = {each.prototype for split in splits.values() for each in split.proxies}
    # The exporter turns lights and cameras, and gives a skin's children another space.
    turned = {each for each in shown if each and each.data and each.data.id_type != "MESH"}
    instancers = {
        obj
        for obj, split in splits.items()
        if not (obj.modifiers and obj.find_armature())
        if not turned or turned.isdisjoint(each.prototype for each in split.proxies)
    }
    refused = {obj.parent for obj in bpy.data.objects}.union(plan.meshes)
    refused.update(o for o, split in splits.items() if split.batches or o not in instancers)
    objects = [obj for obj in plan.nodes if obj not in refused and _is_plain(obj)]
    users = Counter(obj.data for obj in objects)
    prototypes = {mesh: mesh and ExportPrototype(mesh.name, None, mesh) for mesh in users}
    return PlainNodes(
        instancers,
        {
            obj: ProxyObject(
                obj.name,
                plan.nodes[obj],
                prototypes[obj.data],
                None,
                transposed(obj.matrix_basis).T,
            )
            for obj in objects
            if users[obj.data] > 1
        },
    )


def _is_plain(obj: Any) -> bool:
    if obj.parent or obj.modifiers or obj.constraints or obj.animation_data or obj.rigid_body:
        return False
    # From 5.0, add-ons' properties are apart from custom properties. The exporter writes both.
    of_addons = obj.bl_system_properties_get() if hasattr(obj, "bl_system_properties_get") else None
    if not _UNWRITTEN_KEYS.issuperset([*obj.keys(), *(of_addons.keys() if of_addons else ())]):
        return False
    if obj.type == "MESH":
        return not obj.data.shape_keys and all(slot.link == "DATA" for slot in obj.material_slots)
    return bool(obj.type == "EMPTY" and obj.data is None)
