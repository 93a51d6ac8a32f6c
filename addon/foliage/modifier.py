"""Adds the modifier to an object, finds its parts, and removes it."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, cast

import bpy

from ..blender import compat
from ..blender.nodes import groups
from ..blender.nodes.groups import NodeGroupSpec
from ..core.errors import TussockError
from ..scene import species_table
from ..scene.instances import edit_list, edit_order, edited
from .force_texture import images
from .nodes import lists, probes
from .nodes.modifier import SPEC
from .settings import SETTINGS

# Properties of the object: its earlier simulation cache setting, and two summaries of its bake.
HAD_CACHE, IS_BAKED, BAKED_FROM = "_tussock_had_cache", "_tussock_baked", "_tussock_baked_from"

_SCATTERING_TYPES = ("MESH", "CURVE", "CURVES", "POINTCLOUD", "EMPTY")


def why_unavailable(obj: Any) -> str | None:
    """Returns why the object cannot have foliage, as a sentence, or None."""
    if obj.library:
        return f'"{obj.name}" is linked from another file. Use Override Plants on it.'
    return why_shape_is_unavailable(obj)


def why_shape_is_unavailable(obj: Any) -> str | None:
    name = f'"{obj.name}"'
    has_nodes = any(each.type == "NODES" and each.node_group for each in obj.modifiers)
    if obj.instance_type != "NONE" or any(
        each.settings.render_type in {"OBJECT", "COLLECTION"} for each in obj.particle_systems
    ):
        return f"{name} places copies without Geometry Nodes. Add foliage to what it places."
    if obj.type != "MESH" and not (has_nodes and obj.type in _SCATTERING_TYPES):
        return f"{name} is neither a mesh nor a Geometry Nodes scatter. Select the plants' mesh."
    if not has_nodes and not len(obj.data.vertices) and obj.mode != "EDIT":
        return f"{name} has no vertices."
    return None


def add(obj: Any, group: Any = None) -> Any:
    """Adds the modifier, with a new node group unless `group` is given to share."""
    if reason := why_unavailable(obj):
        raise TussockError(reason)
    group, active = group or new_group(), obj.modifiers.active
    modifier = obj.modifiers.new(SPEC.name, "NODES")
    modifier.node_group, modifier.show_group_selector = group, False
    # Finding the plants again after every edit would make Edit Mode slow.
    modifier.show_in_editmode = False
    for setting in SETTINGS.values():
        if setting.choices:
            compat.set_modifier_input(modifier, setting.name, setting.choices[0][1])
    if active:
        obj.modifiers.active = active
    if edit_list.GROUP.modifier_of(obj):
        edit_order.arrange(obj, modifier)
    # With the cache on, dragging a pusher has no effect on cached frames.
    obj[HAD_CACHE], obj.use_simulation_cache = obj.get(HAD_CACHE, obj.use_simulation_cache), False
    forget_bake(obj)
    return modifier


def new_group(needed: Iterable[NodeGroupSpec] = ()) -> Any:
    """Copies one of the file's, which is quickest, or appends one together with `needed`."""
    for known in filter(SPEC.is_current, bpy.data.node_groups):
        with suppress(TussockError):
            places = {spec: nodes_using(known, spec) for spec in (lists.FIELDS, lists.SOURCES)}
            group = cast(Any, known).copy()
            for key in IS_BAKED, BAKED_FROM:
                group.pop(key, None)
            for spec, nodes in places.items():
                empty = spec.new()
                for node in nodes:
                    group.nodes[node.name].node_tree = empty
            return group
    return groups.new_from_file(SPEC, (lists.FIELDS, lists.SOURCES), needed)


def removable_modifier(obj: Any) -> Any:
    modifier = checked_modifier(obj)
    if obj.override_library and modifier.is_override_data:
        raise TussockError(
            f'The foliage of "{obj.name}" comes from its library, and would be back on reopening. '
            "Remove it there, or turn the modifier off here."
        )
    return modifier


def remove(obj: Any) -> None:
    modifier = removable_modifier(obj)
    group = modifier.node_group
    names = [SETTINGS[key].name for key in ("texture", "projector")]
    image, projector = (compat.modifier_input(modifier, name) for name in names)
    table = species_table.of_modifier(modifier)
    played = [
        images.used_by(node) for each in _source_lists(group) for node in lists.baked_forces(each)
    ]
    forget_bake(obj)
    compat.remove_modifier(modifier)
    images.drop_if_unused(image, projector)
    edited.drop_if_unused(table)
    obj.use_simulation_cache = bool(obj.pop(HAD_CACHE, True))
    groups.drop_if_unused(group)
    if table:
        for probe in probes.OF_SURVEY:
            groups.drop_if_unused(probe.existing())
    for used in played:
        images.drop_if_unused(*used)


def scene_of(obj: Any) -> Any:
    current, scenes = bpy.context.scene, obj.users_scene
    return current if current in scenes or not scenes else scenes[0]


def bake_record(obj: Any) -> Any:
    """Returns the data-block with `IS_BAKED`. Blender does not save an override's properties."""
    group = SPEC.modifier_of(obj).node_group
    return group if obj.override_library and IS_BAKED in group else obj


def forget_bake(obj: Any) -> None:
    if not obj.override_library:
        obj.pop(IS_BAKED, None)
        obj.pop(BAKED_FROM, None)
    elif bake_record(obj).get(IS_BAKED):
        # An empty record hides the record of the library's own bake. A missing record would not.
        own_group(obj)[IS_BAKED] = ""


def setting(modifier: Any, key: str) -> Any:
    """Returns an input's value, or its default if an older group has no such input."""
    value = compat.modifier_input(modifier, SETTINGS[key].name)
    if value is None:
        return SETTINGS[key].choices[0][1] if SETTINGS[key].choices else SETTINGS[key].default
    # Blender gives a vector as a view of its own memory, which a rebuild of the group frees.
    return tuple(value) if SETTINGS[key].kind == "Vector" else value


def grows_along_z(modifier: Any) -> bool:
    """Returns whether the modifier is of version 1, whose instances all grow along their Z."""
    return groups.version_of(modifier.node_group) < 2


def _source_lists(group: Any) -> set[Any]:
    return {
        n.node_tree for n in group.nodes if n.type == "GROUP" and lists.SOURCES.made(n.node_tree)
    }


def readable_modifier(obj: Any) -> Any:
    """Returns the foliage modifier. Raises if there is none, or it is too new."""
    modifier = SPEC.modifier_of(obj)
    if modifier is None:
        raise TussockError(f'"{obj.name}" has no foliage modifier. Add one first.')
    if SPEC.is_newer(modifier.node_group):
        raise TussockError(f'The foliage of "{obj.name}" is from a newer Tussock. Update Tussock.')
    return modifier


def checked_modifier(obj: Any) -> Any:
    """Returns the foliage modifier. Raises unless this release may change it."""
    if obj.library and SPEC.modifier_of(obj):
        raise TussockError(
            f'"{obj.name}" is linked from another file. Change its foliage there, or use Override '
            "Plants."
        )
    return readable_modifier(obj)


def nodes_using(group: Any, spec: NodeGroupSpec) -> list[Any]:
    found = [node for node in group.nodes if node.type == "GROUP" and spec.made(node.node_tree)]
    if not found:
        raise TussockError(
            f'Nodes were deleted from "{group.name}". Remove foliage and add it again.'
        )
    return found


def list_of(group: Any, spec: NodeGroupSpec) -> Any:
    """Returns the group of fields or of sources that a modifier's group uses."""
    return nodes_using(group, spec)[0].node_tree


def own_group(*objects: Any) -> Any:
    """Returns a group that only these objects use, and copies a shared or linked group first.

    Copies of an object share their group, and so their sources.
    """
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


def is_in_use() -> bool:
    """Returns whether anything in the file has foliage, without searching the objects."""
    return any(SPEC.made(group) and group.users for group in bpy.data.node_groups)
