"""The changes to a modifier that alter its motion, and so wait until the artist asks."""

from __future__ import annotations

from typing import Any

from ..blender import compat
from ..blender.nodes import groups
from ..blender.nodes.groups import ROLE, VERSION
from ..core.errors import TussockError
from . import modifier as foliage_modifier
from . import stack_order
from .nodes import force_field, lists
from .nodes.modifier import SPEC
from .settings import IN_METERS, SETTINGS

_KERNELS = {each.role: each for each in (force_field.SPEC, *lists.SOURCE_SPECS.values())}


def upgrade(obj: Any) -> None:
    """Rebuilds an older group for this object alone, and keeps its inputs, keys and bake."""
    modifier = foliage_modifier.checked_modifier(obj)
    if not SPEC.is_older(modifier.node_group):
        return
    values = {key: foliage_modifier.setting(modifier, key) for key in SETTINGS}
    group = foliage_modifier.own_group(obj)
    kept = {
        spec: foliage_modifier.list_of(group, spec).copy() for spec in (lists.FIELDS, lists.SOURCES)
    }
    SPEC.build_in(group)
    for spec, own in kept.items():
        fresh = foliage_modifier.list_of(group, spec)
        for node in foliage_modifier.nodes_using(group, spec):
            node.node_tree = own
        groups.drop_if_unused(fresh)
        _upgrade_members(own)
        own[VERSION] = spec.version
    for key, value in values.items():
        compat.set_modifier_input(modifier, SETTINGS[key].name, value)


def _upgrade_members(group: Any) -> None:
    for node in lists.members(group):
        old, node.node_tree = node.node_tree, _KERNELS[node.node_tree[ROLE]].shared()
        groups.drop_if_unused(old)
    lists.connect(group)


def set_unit(modifier: Any, unit: float) -> None:
    """Sets Unit Scale. The gusts and the tallest pushed plant keep their sizes in meters."""
    factor = foliage_modifier.setting(modifier, "unit_scale") / unit
    compat.set_modifier_input(modifier, SETTINGS["unit_scale"].name, unit)
    for key in IN_METERS:
        compat.set_modifier_input(
            modifier, SETTINGS[key].name, foliage_modifier.setting(modifier, key) * factor
        )


def check_movable(obj: Any) -> None:
    modifier = foliage_modifier.checked_modifier(obj)
    if obj.override_library and modifier.is_override_data and stack_order.later_scatters(obj):
        raise TussockError(
            f'The modifiers of "{obj.name}" keep the order that they have in its library. Add the '
            "scatter there, or on another object."
        )


def move_after_scatters(obj: Any) -> None:
    if later := stack_order.later_scatters(obj):
        modifiers = obj.modifiers
        modifiers.move(modifiers.find(SPEC.modifier_of(obj).name), modifiers.find(later[-1].name))
