"""Sets up a viewport for the example level, and reverts that on undo, as Blender does not."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Vector

from ...blender.handlers import Handlers
from .. import toolbar
from ..pick.tool import IDNAME

# The view starts at the camera, and orbits a point this far ahead.
_DISTANCE = 10
# The default studio light and outlines would turn a meadow of thin blades nearly black.
_SHADING = {
    "color_type": "TEXTURE",
    "background_type": "WORLD",
    "studio_light": "paint.sl",
    "show_object_outline": False,
}


class _ViewState(NamedTuple):
    shading: dict[str, Any]
    perspective: str
    # The view's location, rotation and distance.
    pose: tuple[float, ...]
    tool: str


class _Change(NamedTuple):
    """A change to one viewport. `space` is an address, and `workspace` is a uid."""

    space: int
    workspace: int
    before: _ViewState
    after: _ViewState


# By the uid of the example's scene. The scene disappears on undo and comes back on redo.
_changes: dict[int, _Change] = {}
_scenes_before: set[int] = set()


def show(context: Any, scene: Any) -> None:
    space, workspace, eye = context.space_data, context.workspace, scene.camera
    before = _view_state(space, workspace)
    rotation = eye.rotation_euler.to_quaternion()
    pose = (*(eye.location - rotation @ Vector((0, 0, _DISTANCE))), *rotation, _DISTANCE)
    _change(space, workspace, before, _ViewState(_SHADING, "PERSP", pose, IDNAME))
    eye.hide_set(True, view_layer=scene.view_layers[0])
    _changes[scene.session_uid] = _Change(
        space.as_pointer(), workspace.session_uid, before, _view_state(space, workspace)
    )


def register() -> None:
    _HANDLERS.add()


def unregister() -> None:
    _HANDLERS.remove()
    _forget()


def _view_state(space: Any, workspace: Any) -> _ViewState:
    view = space.region_3d
    pose = (*view.view_location, *view.view_rotation, view.view_distance)
    shading = {name: getattr(space.shading, name) for name in _SHADING}
    return _ViewState(shading, view.view_perspective, pose, toolbar.active(workspace))


def _change(space: Any, workspace: Any, old: _ViewState, new: _ViewState) -> None:
    """Applies `new`, except for settings that the artist has changed since `old`."""
    now, view = _view_state(space, workspace), space.region_3d
    for name, value in new.shading.items():
        # Each kind of lighting and shading has its own list of lights.
        with suppress(TypeError):
            if now.shading[name] == old.shading[name]:
                setattr(space.shading, name, value)
    if now.perspective == old.perspective and np.allclose(now.pose, old.pose, atol=1e-5):
        view.view_location, view.view_rotation = new.pose[:3], new.pose[3:7]
        view.view_perspective, view.view_distance = new.perspective, new.pose[7]
    if now.tool == old.tool:
        toolbar.choose(workspace, new.tool)


def _scenes() -> set[int]:
    return {scene.session_uid for scene in bpy.data.scenes}


def _note_scenes(*_: Any) -> None:
    global _scenes_before
    _scenes_before = _scenes()


def _follow(*_: Any) -> None:
    now = _scenes()
    # One jump in the undo history may pass several example levels.
    for uid, change in reversed(_changes.items()):
        if uid in _scenes_before - now:
            _change_if_open(change, change.after, change.before)
    for uid, change in _changes.items():
        if uid in now - _scenes_before:
            _change_if_open(change, change.before, change.after)


def _change_if_open(change: _Change, old: _ViewState, new: _ViewState) -> None:
    workspace = next((w for w in bpy.data.workspaces if w.session_uid == change.workspace), None)
    for area in (area for screen in bpy.data.screens for area in screen.areas):
        for space in area.spaces:
            if workspace and space.as_pointer() == change.space and space.type == "VIEW_3D":
                _change(space, workspace, old, new)


def _forget(*_: Any) -> None:
    _changes.clear()


_HANDLERS = Handlers(
    undo_pre=_note_scenes,
    redo_pre=_note_scenes,
    undo_post=_follow,
    redo_post=_follow,
    load_pre=_forget,
)
