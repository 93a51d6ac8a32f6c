"""Decides which objects a 3D viewport shows and lets the user select."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ..core.arrays import Floats
from ..core.errors import TussockError
from ..scene.index.visibility import Presence

# Object types whose `show_object_*` properties are not named after the type.
_SWITCH_NAMES = {"SURFACE": "surf", "GPENCIL": "grease_pencil", "GREASEPENCIL": "grease_pencil"}
# The render engine draws these types. Every other type with no surface is an overlay.
RENDERED_WIRES = frozenset({"CURVES", "POINTCLOUD", "VOLUME", "GPENCIL", "GREASEPENCIL"})


@dataclass(frozen=True, eq=False)
class Viewport:
    """A snapshot of a viewport's settings. `space` is the address of the `SpaceView3D`."""

    space: int
    selectable_only: bool
    clip_planes: Floats | None
    is_wireframe: bool
    is_solid: bool
    shows_through: bool
    shows_alpha: bool
    culls_all: bool
    culls_by_material: bool
    shows_overlays: bool
    shows_gizmos: bool
    shows_bones: bool
    retopology_offset: float

    @classmethod
    def take(cls, space: Any, view: Any, scene: Any, selectable_only: bool) -> Viewport:
        shading, overlay = space.shading, space.overlay
        mode, engine = shading.type, scene.render.engine
        if mode in {"MATERIAL", "RENDERED"} and engine == "BLENDER_WORKBENCH":
            mode, shading = "SOLID", scene.display.shading
        clips = view.use_clip_planes and space.shading.type in {"SOLID", "WIREFRAME"}
        planes = np.array([plane[:] for plane in view.clip_planes])
        return cls(
            space=space.as_pointer(),
            selectable_only=selectable_only,
            clip_planes=planes[: 6 if view.use_box_clip else 4] if clips else None,
            is_wireframe=mode == "WIREFRAME",
            is_solid=mode == "SOLID",
            shows_through=_is_xray(space.shading),
            shows_alpha=shading.color_type == "TEXTURE" if mode == "SOLID" else mode != "WIREFRAME",
            culls_all=mode == "SOLID" and shading.show_backface_culling,
            culls_by_material=mode == "MATERIAL" or (mode == "RENDERED" and "EEVEE" in engine),
            shows_overlays=overlay.show_overlays or mode == "WIREFRAME",
            shows_gizmos=overlay.show_overlays and overlay.show_extras,
            shows_bones=overlay.show_overlays and overlay.show_bones,
            retopology_offset=overlay.retopology_offset if overlay.show_retopology else 0.0,
        )


class ViewportFilter:
    """Tests which objects can be picked in a viewport now. Valid for one query only."""

    def __init__(self, viewport: Viewport) -> None:
        self._selectable_only = viewport.selectable_only
        self._space = _find_space(viewport.space)

    def includes(self, obj: Any, presence: Presence) -> bool:
        if presence is Presence.BACKDROP:
            return not self._selectable_only and self._space.local_view is None
        if self.shows_type(obj.type):
            is_visible = obj.visible_get(viewport=self._space)
        else:
            # Hiding empties does not hide the meshes that they instance.
            local = self._space.local_view is None or obj.local_view_get(self._space)
            is_visible = local and presence is Presence.SHOWN
        return bool(is_visible) and (not self._selectable_only or self._is_selectable(obj))

    def shows_type(self, object_type: str) -> bool:
        return self._switch("viewport", object_type)

    def _switch(self, purpose: str, object_type: str) -> bool:
        name = _SWITCH_NAMES.get(object_type, object_type.lower())
        return bool(getattr(self._space, f"show_object_{purpose}_{name}", True))

    def _is_selectable(self, obj: Any) -> bool:
        if obj.hide_select or not self._switch("select", obj.type):
            return False
        unlocked = self._unlocked_collections
        return unlocked is None or any(each in unlocked for each in obj.users_collection)

    @cached_property
    def _unlocked_collections(self) -> set[Any] | None:
        """The selectable collections, or None if all are, to skip the slow `users_collection`."""
        layer: Any = bpy.context.view_layer
        states = list(_lock_states(layer.layer_collection, False))
        if not any(locked for _, locked in states):
            return None
        return {collection for collection, locked in states if not locked}


def _is_xray(shading: Any) -> bool:
    if shading.type == "WIREFRAME":
        return bool(shading.show_xray_wireframe)
    # The other shading modes have X-Ray only in Edit Mode.
    return bool(shading.show_xray and (shading.type == "SOLID" or bpy.context.mode == "EDIT_MESH"))


def _lock_states(layer: Any, locked: bool) -> Iterator[tuple[Any, bool]]:
    locked = locked or layer.collection.hide_select
    if not layer.exclude:
        yield layer.collection, locked
    for child in layer.children:
        yield from _lock_states(child, locked)


def _find_space(address: int) -> Any:
    for screen in bpy.data.screens:
        for area in screen.areas:
            for space in area.spaces:
                if space.as_pointer() == address and space.type == "VIEW_3D":
                    return space
    raise TussockError("This view's viewport has been closed. Make a new View.")
