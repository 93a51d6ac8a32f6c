"""Adds the modifier to an object, finds its parts, and removes it."""

from __future__ import annotations

from typing import Any

import bpy

from ..scene import compat
from ..scene.nodes import groups
from ..scene.nodes.groups import VERSION, Recipe
from ..spatial.errors import TussockError
from . import textures
from .nodes import lists
from .nodes.modifier import RECIPE
from .settings import SETTINGS

# On the object: what its simulation cache setting was, and a summary of what was baked.
HAD_CACHE, IS_BAKED = "_tussock_had_cache", "_tussock_baked"

_SCATTERING_TYPES = ("MESH", "CURVE", "CURVES", "POINTCLOUD", "EMPTY")


def obstacle(obj: Any) -> str | None:
    """Why it cannot have foliage, as a sentence."""
    name = f'"{obj.name}"'
    has_nodes = any(each.type == "NODES" and each.node_group for each in obj.modifiers)
    if obj.library or obj.override_library:
        return f"{name} is linked from another file. Add foliage there."
    if obj.instance_type != "NONE" or any(
        each.settings.render_type in {"OBJECT", "COLLECTION"} for each in obj.particle_systems
    ):
        return f"{name} places copies without Geometry Nodes. Add foliage to what it places."
    if obj.type != "MESH" and not (has_nodes and obj.type in _SCATTERING_TYPES):
        return f"{name} is neither a mesh nor a Geometry Nodes scatter. Select the plants' mesh."
    if not has_nodes and not len(obj.data.vertices) and obj.mode != "EDIT":
        return f"{name} has no vertices."
    return None


def add(obj: Any) -> Any:
    if reason := obstacle(obj):
        raise TussockError(reason)
    group, active = RECIPE.new(), obj.modifiers.active
    modifier = obj.modifiers.new(RECIPE.name, "NODES")
    modifier.node_group, modifier.show_group_selector = group, False
    # Finding the plants again after every edit would make Edit Mode slow.
    modifier.show_in_editmode = False
    for setting in SETTINGS.values():
        if setting.choices:
            compat.set_modifier_input(modifier, setting.name, setting.choices[0][1])
    if active:
        obj.modifiers.active = active
    # With the cache on, a drag is ignored on the frames that it holds.
    obj[HAD_CACHE], obj.use_simulation_cache = obj.get(HAD_CACHE, obj.use_simulation_cache), False
    obj.pop(IS_BAKED, None)
    return modifier


def remove(obj: Any) -> None:
    modifier = checked_modifier(obj)
    group = modifier.node_group
    names = [SETTINGS[key].name for key in ("texture", "projector")]
    image, projector = (compat.modifier_input(modifier, name) for name in names)
    for name in names:
        compat.set_modifier_input(modifier, name, None)
    textures.drop_if_unused(image, projector)
    played = [
        textures.used_by(node) for each in _source_lists(group) for node in lists.baked_forces(each)
    ]
    obj.modifiers.remove(modifier)
    obj.use_simulation_cache = bool(obj.pop(HAD_CACHE, True))
    obj.pop(IS_BAKED, None)
    groups.drop_if_unused(group)
    for used in played:
        textures.drop_if_unused(*used)


def _source_lists(group: Any) -> set[Any]:
    return {
        n.node_tree for n in group.nodes if n.type == "GROUP" and lists.SOURCES.made(n.node_tree)
    }


def readable_modifier(obj: Any) -> Any:
    """One that this release understands."""
    modifier = RECIPE.modifier_of(obj)
    if modifier is None:
        raise TussockError(f'"{obj.name}" has no foliage modifier. Add one first.')
    if modifier.node_group.get(VERSION) != RECIPE.version:
        raise TussockError(f'The foliage of "{obj.name}" is from a newer Tussock. Update Tussock.')
    return modifier


def checked_modifier(obj: Any) -> Any:
    """One that this release may change."""
    if obj.library and RECIPE.modifier_of(obj):
        raise TussockError(f'"{obj.name}" is linked from another file. Change its foliage there.')
    return readable_modifier(obj)


def nodes_using(group: Any, recipe: Recipe) -> list[Any]:
    found = [node for node in group.nodes if node.type == "GROUP" and recipe.made(node.node_tree)]
    if not found:
        raise TussockError(
            f'Nodes were deleted from "{group.name}". Remove foliage and add it again.'
        )
    return found


def list_of(group: Any, recipe: Recipe) -> Any:
    """The group of fields or of sources that a modifier's group uses."""
    return nodes_using(group, recipe)[0].node_tree


def own_group(*objects: Any) -> Any:
    """Copies share their group, and so their sources. This parts some of them from the rest."""
    modifiers = list(map(checked_modifier, objects))
    group = modifiers[0].node_group
    if group.users > len(modifiers) or group.library:
        group = group.copy()
        nodes = nodes_using(group, lists.SOURCES)
        sources = nodes[0].node_tree.copy()
        for node in nodes:
            node.node_tree = sources
        for modifier in modifiers:
            modifier.node_group = group
    return group


def local_groups() -> list[Any]:
    """The modifier groups that are in use, and that this release may change."""
    every: Any = bpy.data.node_groups
    return [g for g in every if RECIPE.is_current(g) and g.users]
