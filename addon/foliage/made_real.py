"""Gives an instance that is made real the foliage that bent it as an instance."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..blender import compat
from ..blender.temporary import TemporaryEdits
from ..core.arrays import Bools, Ints
from ..scene.instances import as_points
from ..scene.instances.sources import InstanceSources
from . import field_sync, multi_object, problems, readback
from . import modifier as foliage_modifier
from .nodes.modifier import SPEC
from .nodes.probes import MARK
from .settings import SETTINGS

# Each object with foliage costs several milliseconds a frame.
MAX_SHOWN = 200


def put_at_rest(changes: TemporaryEdits, instancers: Iterable[Any]) -> None:
    reach = InstanceSources()
    for obj in {
        each for instancer in instancers for each in (instancer, *reach.objects(instancer))
    }:
        if SPEC.modifier_of(obj):
            changes.override(foliage_modifier.readable_modifier(obj), "show_viewport", False)


def are_bent(instancer: Any, codes: Ints) -> Bools:
    """Whether its foliage bends each of those instances. A pin or a later layer keeps one still."""
    modifier = SPEC.modifier_of(instancer)
    if modifier is None or foliage_modifier.setting(modifier, "plants") != "Automatic":
        return np.zeros(len(codes), bool)
    if foliage_modifier.setting(modifier, "pinning") == "Height" and not problems.later_scatters(
        instancer
    ):
        return np.ones(len(codes), bool)
    with TemporaryEdits() as changes:
        marked = changes.link(changes.own(instancer.copy()))
        readback.mark_after_foliage(changes, marked, 1)
        mesh = readback.evaluated_mesh(as_points.reader_of(changes, marked))
        indices, is_there = as_points.find(as_points.codes_of(mesh), codes)
        return is_there & (readback.column(mesh, MARK + "freedom")[indices] > 0)


def donor_of(obj: Any, source: Any, instancer: Any) -> Any:
    """The object whose own foliage bent this one's mesh, or None."""
    # Nodes that take an object's geometry leave no link to it, but the mesh is shared again.
    sources = (
        [source]
        if source
        else [o for o in InstanceSources().objects(instancer) if o.data == obj.data]
    )
    return next(filter(SPEC.modifier_of, sources), None)


def give_own(obj: Any, donor: Any, is_shown: bool) -> None:
    """A copied modifier would share the donor's bake, so it gives way to a new one."""
    index = len(obj.modifiers)
    if copied := SPEC.modifier_of(obj):
        index = obj.modifiers.find(copied.name)
        obj.modifiers.remove(copied)
    modifier = _add_like(obj, donor, is_shown)
    obj.modifiers.move(obj.modifiers.find(modifier.name), index)


def give_scatters(objects: list[Any], instancer: Any, is_shown: bool) -> None:
    """The objects are the pieces of one plant."""
    meshes = [
        obj for obj in objects if not obj.hide_render and not foliage_modifier.why_unavailable(obj)
    ]
    for obj in meshes:
        modifier = _add_like(obj, instancer, is_shown)
        # The scatter's pin attribute is on its instances.
        for key, value in ("plants", "One Plant"), ("pinning", "Height"):
            compat.set_modifier_input(modifier, SETTINGS[key].name, value)
    if len(meshes) > 1:
        multi_object.share_a_root([obj for obj in meshes if obj.type == "MESH"])


def _add_like(obj: Any, donor: Any, is_shown: bool) -> Any:
    """As a copy does, it shares the donor's group, and so its fields and pushers."""
    given = SPEC.modifier_of(donor)
    modifier = foliage_modifier.add(obj, given.node_group)
    modifier.show_viewport = given.show_viewport and is_shown
    modifier.show_render = given.show_render
    for setting in SETTINGS.values():
        if (value := compat.modifier_input(given, setting.name)) is not None:
            compat.set_modifier_input(modifier, setting.name, value)
    field_sync.look_soon()
    return modifier
