"""Plays a large level quickly, by moving only the plants near one place.

Blender evaluates an object's whole stack on each frame, the scattering included. So each scatter
is disabled for the time, and three copies stand in for it: one scatters, with no foliage and thus
only once. The second shows its ground and far plants, and the third bends its near plants.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import bpy
import numpy as np

from ..blender import compat, mesh_arrays
from ..blender.nodes import fields as f
from ..blender.nodes.groups import NodeGroupSpec
from ..blender.nodes.tree import Tree
from ..blender.temporary import TemporaryEdits
from ..core.arrays import Floats
from ..core.errors import TussockError
from ..scene.instances import as_points
from ..spatial import affine
from . import readback, simulation_bake
from .handle import Foliage
from .nodes.modifier import SPEC


def _build(tree: Tree) -> None:
    geometry = tree.node("ObjectInfo", {"Object": tree.input("Object", "Object")})["Geometry"]
    center, radius = tree.input("Center", "Vector"), tree.input("Radius", "Float")
    to_world = tree.node("ObjectInfo", {"Object": tree.node("SelfObject")[0]})["Transform"]
    is_near = ((f.moved(f.position(tree), to_world) - center) * (1.0, 1.0, 0.0)).length() <= radius
    # A plant with no id takes its luck from its index.
    named = f.store(geometry, "id", tree.node("InputID")[0], domain="INSTANCE")
    near = f.only_instances(tree.node("SeparateComponents", {0: named})["Instances"], is_near)
    is_gone = f.switch(tree.input("Hide Far", "Bool"), True, is_near, "BOOLEAN")
    far = tree.node("DeleteGeometry", {0: geometry, "Selection": is_gone}, domain="INSTANCE")[0]
    tree.output("Geometry", "Geometry", f.switch(tree.input("Near", "Bool"), near, far, "GEOMETRY"))


_PART = NodeGroupSpec("near view", 1, ".Tussock Near View", _build)


class _StandIn(NamedTuple):
    """`roots` is (n, 2), in the world. The modifiers `still` and `moving` choose the plants."""

    roots: Floats
    may_travel: bool
    still: Any
    moving: Any


class NearView:
    """Stands in for the scatters of the context's view layer, until `changes` ends."""

    def __init__(self, changes: TemporaryEdits) -> None:
        layer: Any = bpy.context.view_layer
        scatters = [obj for obj in layer.objects if obj.modifiers and _can_be_split(obj)]
        placed = _placed_elsewhere(scatters)
        roots = _roots([obj for obj in scatters if obj not in placed])
        if not roots:
            raise TussockError(
                "No scatter here has foliage that is on, unbaked and last among its modifiers, "
                "outside instanced collections. Press Space to play the rest."
            )
        changes.keep_frame(bpy.context.scene)
        layer.update()
        self._stand_ins = [_stand_in(changes, obj, own) for obj, own in roots.items()]
        for obj in roots:
            # Blender still evaluates a disabled object for those that read it.
            changes.set(SPEC.modifier_of(obj), "show_viewport", False)
        changes.hide(list(roots))

    def move_to(self, center: tuple[float, float], radius: float, hide_far: bool) -> int:
        """Chooses the plants within `radius` of `center`, seen from above, and counts them."""
        total = 0
        for roots, may_travel, still, moving in self._stand_ins:
            count = int((np.square(roots - center).sum(axis=1) <= radius**2).sum())
            # A scatter that is far away then has no change to evaluate.
            is_far = not (count or may_travel)
            place: dict[str, Any] = (
                {"Radius": -1.0} if is_far else {"Center": (*center, 0.0), "Radius": radius}
            )
            for modifier, more in (still, {"Hide Far": hide_far}), (moving, {}):
                for name, value in (place | more).items():
                    if not np.array_equal(compat.modifier_input(modifier, name), value):
                        compat.set_modifier_input(modifier, name, value)
            if moving.id_data.hide_viewport != is_far:
                moving.id_data.hide_viewport = is_far
            total += count
        return total


def _can_be_split(obj: Any) -> bool:
    modifier = SPEC.modifier_of(obj)
    if not (modifier and modifier.show_viewport and modifier == obj.modifiers[-1]):
        return False
    if obj.library or obj.override_library or SPEC.is_newer(modifier.node_group):
        return False
    is_automatic = Foliage(obj).plants == "auto"
    return bool(is_automatic and obj.visible_get() and not simulation_bake.is_baked(obj))


def _placed_elsewhere(objects: list[Any]) -> set[Any]:
    """Returns those in instanced collections, whose instances would lose a disabled object."""
    data: Any = bpy.data
    wanted = set(objects)
    around = {each: found for each in data.collections if (found := wanted & {*each.all_objects})}
    kinds = {"OBJECT", "NODETREE", "PARTICLE"}
    users = data.user_map(subset=list(around), value_types=kinds) if around else {}
    return {obj for each, found in around.items() if users.get(each) for obj in found}


def _roots(objects: list[Any]) -> dict[Any, Floats]:
    """Leaves out the objects whose plants are no instances."""
    found = {}
    with TemporaryEdits() as changes:
        for obj, reader in [(obj, as_points.reader_of(changes, obj)) for obj in objects]:
            if as_points.has_instances(mesh := readback.evaluated_mesh(reader)):
                local = mesh_arrays.positions(mesh).T
                in_world = affine.transform_points(np.array(obj.matrix_world), local)
                found[obj] = in_world[:, :2].copy()
    return found


def _stand_in(changes: TemporaryEdits, obj: Any, roots: Floats) -> _StandIn:
    source, still, moving = (changes.own(obj.copy()) for _ in range(3))
    compat.remove_modifier(source.modifiers[-1])
    choosers = []
    for copy, kept, part in (still, 0, "far"), (moving, 1, "near"):
        for modifier in copy.modifiers[: len(copy.modifiers) - kept]:
            compat.remove_modifier(modifier)
        inputs = {"Object": source, "Near": copy == moving}
        choosers.append(changes.add_modifier(changes.link(copy), changes.group(_PART), inputs))
        copy.modifiers.move(kept, 0)
        copy.name = f"{obj.name} ({part})"
        copy.display_type, copy.hide_select, copy.hide_render = obj.display_type, True, True
    may_travel = bool(obj.parent or obj.constraints or obj.animation_data)
    return _StandIn(roots, may_travel, *choosers)
