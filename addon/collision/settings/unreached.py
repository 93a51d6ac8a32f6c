"""The helper meshes that a collection's default group leaves out."""

from __future__ import annotations

import re
from functools import cached_property
from typing import Any

import bpy

_LOWER_LOD = re.compile(r"[-_. ]LOD_?0*[1-9]\d*(\.\d+)?$", re.IGNORECASE)


class Unreached:
    """Holds Blender references, so keep it for one operation only."""

    def __contains__(self, obj: Any) -> bool:
        if _LOWER_LOD.search(obj.name) or obj in self._bone_shapes:
            return True
        is_hidden = obj.hide_render or obj.hide_viewport or obj.display_type in {"WIRE", "BOUNDS"}
        return bool(is_hidden and obj in self._cutters) or obj in self._in_hidden_cutters

    @cached_property
    def _bone_shapes(self) -> set[Any]:
        rigs: list[Any] = (
            [obj for obj in bpy.data.objects if obj.pose] if bpy.data.armatures else []
        )
        return {bone.custom_shape for rig in rigs for bone in rig.pose.bones}

    @cached_property
    def _cutters(self) -> set[Any]:
        every: Any = (each for obj in bpy.data.objects for each in obj.modifiers)
        found = set()
        for modifier in (each for each in every if each.type == "BOOLEAN"):
            if modifier.operand_type == "OBJECT":
                found.add(modifier.object)
            elif modifier.collection:
                found.update(modifier.collection.all_objects)
        return found

    @cached_property
    def _in_hidden_cutters(self) -> set[Any]:
        hidden = [each for each in bpy.data.collections if each.hide_render]
        return {obj for each in hidden for obj in each.all_objects if obj in self._cutters}
