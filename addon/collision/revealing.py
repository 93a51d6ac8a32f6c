"""Has Blender evaluate colliders as a game needs them, and then puts everything back.

Colliders are often disabled in viewports, and then they have no transform and no modifiers.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ..scene.nodes.groups import ROLE
from .properties import stored


@contextmanager
def revealed_at_rest(scene: Any, objects: set[Any]) -> Iterator[None]:
    switches: list[tuple[Any, str, bool]] = [
        (collection, "hide_viewport", False)
        for collection in bpy.data.collections
        if collection.hide_viewport and not objects.isdisjoint(collection.all_objects)
    ]
    simulation, simulated = scene.rigidbody_world, []
    if stored(scene).is_previewing and simulation and simulation.enabled:
        switches.append((simulation, "enabled", False))
        simulated = [obj for obj in objects if obj.rigid_body]
    for obj in objects:
        switches += [(obj, "hide_viewport", False)] * obj.hide_viewport
        switches += [(each, "show_viewport", False) for each in obj.modifiers if _sways(each)]
    try:
        for holder, name, value in switches:
            setattr(holder, name, value)
        _move_again(simulated)
        yield
    finally:
        for holder, name, value in switches:
            setattr(holder, name, not value)
        _move_again(simulated)


def _move_again(objects: list[Any]) -> None:
    for obj in objects:
        obj.update_tag(refresh={"OBJECT"})


def _sways(modifier: Any) -> bool:
    group = modifier.node_group if modifier.type == "NODES" else None
    return bool(group and modifier.show_viewport and group.get(ROLE) == "foliage")
