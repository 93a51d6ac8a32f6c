"""The changes to a modifier that alter its motion, and so wait until the artist asks."""

from __future__ import annotations

import math
from typing import Any

from ..blender import animation, compat
from ..blender.nodes import groups
from ..blender.nodes.groups import ROLE, VERSION
from ..core.errors import TussockError
from . import modifier as foliage_modifier
from . import stack_order
from .nodes import force_field, lists, pusher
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
    # The lists are swapped below, and a link needs its socket in both.
    for spec, own in kept.items():
        _upgrade_members(own, "Period" if spec == lists.FIELDS else pusher.PARTING)
    for spec, own in kept.items():
        fresh = foliage_modifier.list_of(group, spec)
        for node in foliage_modifier.nodes_using(group, spec):
            node.node_tree = own
        groups.drop_if_unused(fresh)
        own[VERSION] = spec.version
    for key, value in values.items():
        compat.set_modifier_input(modifier, SETTINGS[key].name, value)


def _upgrade_members(group: Any, newest_input: str) -> None:
    if newest_input not in group.interface.items_tree:
        group.interface.new_socket(newest_input, socket_type="NodeSocketFloat")
    for node in lists.members(group):
        old, node.node_tree = node.node_tree, _KERNELS[node.node_tree[ROLE]].shared()
        groups.drop_if_unused(old)
    lists.connect(group)


def set_unit(modifier: Any, unit: float) -> None:
    """Sets Unit Scale. The gusts and the tallest pushed plant keep their sizes in meters."""
    factor = foliage_modifier.setting(modifier, "unit_scale") / unit
    if math.isclose(factor, 1, rel_tol=1e-5):
        return
    compat.set_modifier_input(modifier, SETTINGS["unit_scale"].name, unit)
    for key in IN_METERS:
        compat.set_modifier_input(
            modifier, SETTINGS[key].name, foliage_modifier.setting(modifier, key) * factor
        )
        for point in (p for curve in _curves_of(modifier, key) for p in curve.keyframe_points):
            for vector in point.co, point.handle_left, point.handle_right:
                vector.y *= factor


def check_convertible(obj: Any, unit: float) -> None:
    """Refuses a new unit where a length is animated in a way that `set_unit` cannot scale."""
    modifier = foliage_modifier.checked_modifier(obj)
    if math.isclose(foliage_modifier.setting(modifier, "unit_scale"), unit, rel_tol=1e-5):
        return
    drivers = obj.animation_data.drivers if obj.animation_data else ()
    for key in IN_METERS:
        name, actions = SETTINGS[key].name, {each.id_data for each in _curves_of(modifier, key)}
        is_driven = any(each.data_path == compat.input_path(modifier, name) for each in drivers)
        if is_driven or any(
            each.library or each.users - each.use_fake_user > 1 for each in actions
        ):
            raise TussockError(
                f'{name} of "{obj.name}" has a driver or a shared action, so it cannot be '
                "converted to the scene's unit. Remove the driver, or make the action single-user."
            )


def _curves_of(modifier: Any, key: str) -> list[Any]:
    obj, path = modifier.id_data, compat.input_path(modifier, SETTINGS[key].name)
    curves = animation.curves(obj) if obj.animation_data else []
    return [each for each in curves if each.data_path == path]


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
