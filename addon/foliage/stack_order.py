"""Tells a scatter that misses the foliage from leaves that are put on a bent mesh on purpose.

Nothing here changes the scene, so a panel can ask.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import bpy

from ..blender import compat
from ..blender.nodes.groups import ROLE
from ..blender.nodes.nested import with_groups
from ..scene.foliage_marks import FORCE
from . import modifier as foliage_modifier
from .nodes import IS_ARROW
from .nodes.modifier import SPEC
from .plant_detection import is_ground

_INSTANCING_NODES = frozenset(
    {
        "GeometryNodeInstanceOnPoints",
        "GeometryNodeGeometryToInstance",
        "GeometryNodeSplitToInstances",
        "GeometryNodeCollectionInfo",
        "GeometryNodeObjectInfo",
    }
)


def later_scatters(obj: Any) -> list[Any]:
    """Returns the modifiers after the foliage whose plants should bend, and do not."""
    later = later_instancing(obj)
    return [] if not later or bends_own_mesh(obj) else later


def later_instancing(obj: Any) -> list[Any]:
    """Returns the modifiers after the foliage that instance anything on points."""
    return [each for each in _split_stack(obj)[1] if _instances_on_points(each.node_group)]


def bends_own_mesh(obj: Any) -> bool:
    """Returns whether the object's mesh is the plant, and not the ground under a scatter."""
    if foliage_modifier.setting(SPEC.modifier_of(obj), "plants") != "Automatic":
        return True
    earlier, later = _split_stack(obj)
    if _may_leave_instances(earlier):
        # A switch may realize the instances, which only the result shows. Realizing them after
        # the foliage gives the same result, so that case proves nothing.
        return _may_leave_instances([*earlier, *later]) and _has_bent_vertices(obj)
    is_generated = any(compat.may_add_geometry(each.node_group) for each in earlier)
    return is_generated or obj.type != "MESH" or not is_ground(obj)


def _split_stack(obj: Any) -> tuple[list[Any], list[Any]]:
    """Returns the artist's enabled node modifiers before the foliage, and those after."""

    def enabled(modifiers: Iterable[Any]) -> list[Any]:
        return [
            each
            for each in modifiers
            if each.type == "NODES" and each.node_group and ROLE not in each.node_group
            if each.show_viewport or each.show_render
        ]

    index = obj.modifiers.find(SPEC.modifier_of(obj).name)
    return enabled(obj.modifiers[:index]), enabled(obj.modifiers[index + 1 :])


def _instances_on_points(group: Any) -> bool:
    nodes = (node for tree in with_groups([group]) for node in tree.nodes)
    return any(n.bl_idname == "GeometryNodeInstanceOnPoints" and not n.mute for n in nodes)


def _may_leave_instances(modifiers: list[Any]) -> bool:
    has_instances, known = False, dict[Any, tuple[bool, bool]]()
    for modifier in modifiers:
        makes, passes = _trace(modifier.node_group, known)
        has_instances = makes or (passes and has_instances)
    return has_instances


def _trace(tree: Any, known: dict[Any, tuple[bool, bool]]) -> tuple[bool, bool]:
    """Returns whether a group may output instances of its own, and those of its input.

    Follows the geometry links back from the output, as far as a Realize Instances node.
    """
    if tree in known:
        return known[tree]
    makes, passes = known[tree] = False, False
    feeders = defaultdict(list)
    for link in tree.links:
        if link.from_socket.type == "GEOMETRY" and not link.is_muted:
            feeders[link.to_node].append(link.from_node)
    waiting = [node for node in tree.nodes if node.type == "GROUP_OUTPUT"]
    seen = set(waiting)
    while waiting:
        node = waiting.pop()
        node_makes = node.bl_idname in _INSTANCING_NODES
        node_passes = node.bl_idname != "GeometryNodeRealizeInstances"
        if node.mute:
            node_makes, node_passes = False, True
        elif inner := getattr(node, "node_tree", None):
            node_makes, node_passes = _trace(inner, known)
        makes, passes = makes or node_makes, passes or node.type == "GROUP_INPUT"
        if node_passes:
            waiting += set(feeders[node]) - seen
            seen.update(feeders[node])
    known[tree] = makes, passes
    return makes, passes


def _has_bent_vertices(obj: Any) -> bool:
    if obj.type != "MESH":
        return False
    attributes = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.attributes
    # The arrows of Show Forces are vertices with a force too.
    return FORCE in attributes and IS_ARROW not in attributes
