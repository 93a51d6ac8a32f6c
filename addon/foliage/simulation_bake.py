"""Bakes an object's simulation with Blender's own bake, so that any one frame can be rendered."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager
from typing import Any

import bpy

from ..blender.handlers import Handlers
from ..core.errors import TussockError
from . import bake_inputs
from . import modifier as foliage_modifier
from .nodes.modifier import SPEC


def bake(obj: Any, as_job: bool = False) -> None:
    """Bakes. With `as_job` this returns at once, and Blender shows progress and lets Esc cancel."""
    modifier = foliage_modifier.checked_modifier(obj)
    if not bpy.data.filepath and getattr(modifier, "bake_target", "DISK") != "PACKED":
        raise TussockError("The bake is stored beside the .blend file. Save the file first.")
    context: Any = bpy.context
    if (
        obj not in context.view_layer.objects.values()
        or obj.hide_viewport
        or not modifier.show_viewport
    ):
        raise TussockError(
            f'"{obj.name}" or its foliage is disabled in the viewport. Enable it to bake.'
        )
    if obj.mode == "EDIT":
        raise TussockError(f'"{obj.name}" is in Edit Mode. Leave it to bake.')
    if bpy.data.filepath and not modifier.bake_directory:
        # Before 4.3, Blender chooses a folder only when its own button is pressed.
        names = (
            bpy.path.display_name_from_filepath(bpy.data.filepath),
            bpy.path.clean_name(obj.name),
        )
        modifier.bake_directory = "//blendcache_{}/{}_foliage".format(*names)
    clear(obj)
    # Blender bakes only into a cache.
    obj.use_simulation_cache = True
    operators: Any = bpy.ops.object
    # The record is written before baking, since a job reads the object from another thread.
    record = foliage_modifier.own_group(obj) if obj.override_library else obj
    summary, digest = bake_inputs.current(obj, context.scene)
    record[foliage_modifier.IS_BAKED], record[foliage_modifier.BAKED_FROM] = summary, digest
    bake_inputs.forget()
    try:
        with _only(obj):
            operators.simulation_nodes_cache_bake(
                "INVOKE_DEFAULT" if as_job else "EXEC_DEFAULT", selected=False
            )
    except RuntimeError:
        foliage_modifier.forget_bake(obj)
        raise


class Coverage:
    """Notes the frames that a job evaluates, as Blender does not say whether it was cancelled."""

    def __init__(self) -> None:
        self._seen: set[int] = set()
        self.handlers = Handlers(
            frame_change_post=lambda scene, _: self._seen.add(scene.frame_current)
        )

    def is_complete(self, obj: Any, scene: Any) -> bool:
        bakes = foliage_modifier.checked_modifier(obj).bakes
        return all(self._seen.issuperset(_frames_of(each, scene)) for each in bakes)


def is_running(window: Any) -> bool:
    return any("simulation_nodes_cache_bake" in each.bl_idname for each in window.modal_operators)


def clear(obj: Any) -> None:
    """Deletes the foliage's bake. The object's other simulations keep their bakes."""
    modifier = foliage_modifier.checked_modifier(obj)
    operators: Any = bpy.ops.object
    if is_baked(obj):
        for bake_id in [each.bake_id for each in modifier.bakes]:
            with _only(obj):
                operators.geometry_node_bake_delete_single(
                    session_uid=obj.session_uid, modifier_name=modifier.name, bake_id=bake_id
                )
    obj.use_simulation_cache = False
    foliage_modifier.forget_bake(obj)


def is_baked(obj: Any) -> bool:
    return bool(
        SPEC.modifier_of(obj) and foliage_modifier.bake_record(obj).get(foliage_modifier.IS_BAKED)
    )


def problem(obj: Any, scene: Any, for_drawing: bool) -> str | None:
    """Returns why the object's bake is stale or missing, as a sentence."""
    if not is_baked(obj):
        return None
    modifier, record = SPEC.modifier_of(obj), foliage_modifier.bake_record(obj)
    summary, digest = (bake_inputs.cached if for_drawing else bake_inputs.current)(obj, scene)
    # A bake from 0.1.0 has no digest.
    baked_digest = record.get(foliage_modifier.BAKED_FROM, digest)
    if (record[foliage_modifier.IS_BAKED], baked_digest) != (summary, digest):
        return "The plants or their sources have changed since the bake. Bake again."
    folder = bpy.path.abspath(modifier.bake_directory, library=obj.library)
    if getattr(modifier, "bake_target", "DISK") == "DISK" and not os.path.isdir(folder):
        return f"The bake's folder {modifier.bake_directory} is missing. Bake again."
    return None


def _frames_of(bake: Any, scene: Any) -> range:
    if bake.use_custom_simulation_frame_range:
        return range(bake.frame_start, bake.frame_end + 1)
    if scene.use_custom_simulation_range:
        return range(scene.simulation_frame_start, scene.simulation_frame_end + 1)
    return range(scene.frame_start, scene.frame_end + 1)


def _only(obj: Any) -> AbstractContextManager[Any]:
    context: Any = bpy.context
    override: AbstractContextManager[Any] = context.temp_override(
        object=obj, active_object=obj, selected_objects=[obj]
    )
    return override
