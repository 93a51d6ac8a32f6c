"""Temporarily makes Blender evaluate colliders as a game needs them: enabled and at rest.

Colliders are often disabled in viewports, and then they have no transform and no modifiers.
"""

from __future__ import annotations

from typing import Any

import bpy

from ...blender.temporary import TemporaryEdits
from ...scene.foliage_marks import FORCE, is_foliage
from ...scene.instances import edited
from ...scene.instances.reading import may_instance
from ..settings.properties import stored


def reveal_at_rest(
    changes: TemporaryEdits, scene: Any, objects: set[Any], instancers: set[Any]
) -> None:
    """Enables the objects and stops their motion. `instancers` need their instances too."""
    swaying = [(obj, each) for obj in objects for each in obj.modifiers if _sways(each)]
    # Stopping the grass on a terrain would cost two evaluations, and move no shape.
    for modifier in [m for obj, m in swaying if obj in instancers or not _is_still_ground(obj)]:
        changes.set(modifier, "show_viewport", False)
    edited.stop_showing(changes, instancers)
    changes.reveal(objects, with_collections=True)
    changes.open_eyes(filter(may_instance, instancers))
    simulation = scene.rigidbody_world
    if stored(scene).is_previewing and simulation and simulation.enabled:
        simulated = [obj for obj in objects if obj.rigid_body]
        changes.callback(_move_again, simulated)
        changes.set(simulation, "enabled", False)
        _move_again(simulated)


def _move_again(objects: list[Any]) -> None:
    for obj in objects:
        obj.update_tag(refresh={"OBJECT"})


def _sways(modifier: Any) -> bool:
    return is_foliage(modifier) and bool(modifier.show_viewport)


def _is_still_ground(obj: Any) -> bool:
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    is_plain = obj.type == "MESH" and obj.mode == "OBJECT" and obj.visible_get()
    return bool(is_plain and FORCE not in evaluated.data.attributes)
