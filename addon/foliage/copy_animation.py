"""Copies the keys, NLA strips and drivers of one modifier's settings to another object's."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from ..blender import compat

_BLENDING = ("action_blend_type", "action_extrapolation", "action_influence", "use_nla")
# In this order, since each of the first five changes where the strip ends.
_STRIP = (
    *("action_frame_start", "action_frame_end", "scale", "repeat", "frame_start_ui"),
    *("blend_type", "extrapolation", "use_auto_blend", "blend_in", "blend_out"),
    *("use_reverse", "mute"),
)
_KEY = ("interpolation", "handle_left_type", "handle_right_type", "handle_left", "handle_right")


def copy(source: Any, target: Any, skipped: Collection[str], new_blocks: list[Any]) -> None:
    """Animates the `target` modifier as `source` is, except for the properties in `skipped`.

    `skipped` has paths from the target's object. The target gets actions of its own, so that keying
    one object later moves no other. Each new action is added to `new_blocks`.
    """
    data, obj = source.id_data.animation_data, target.id_data
    if data is None:
        return
    old_prefix, new_prefix = source.path_from_id(), target.path_from_id()

    def new_path(curve: Any) -> str | None:
        path = new_prefix + curve.data_path.removeprefix(old_prefix)
        return path if curve.data_path.startswith(old_prefix) and path not in skipped else None

    def new_action(user: Any) -> Any:
        if not user.action or not any(map(new_path, compat.action_curves(user.action))):
            return None
        new_blocks.append(action := user.action.copy())
        action.name, action.use_fake_user = f"{obj.name}Action", False
        for curves in compat.action_curve_lists(action):
            for curve in list(curves):
                if path := new_path(curve):
                    curve.data_path = path
                else:
                    curves.remove(curve)
        return action

    for driver in filter(new_path, data.drivers):
        copied = obj.animation_data_create().drivers.from_existing(src_driver=driver)
        copied.data_path = new_path(driver)
    if action := new_action(data):
        obj.animation_data_create().action = action
        _copy_slot(data, obj.animation_data)
    for track in data.nla_tracks:
        _copy_track(track, obj, [(strip, new_action(strip)) for strip in track.strips])
    if obj.animation_data:
        for name in _BLENDING:
            setattr(obj.animation_data, name, getattr(data, name))


def _copy_track(track: Any, obj: Any, strips: list[tuple[Any, Any]]) -> None:
    """Each strip comes with the copy of its action, or with None if it animates something else."""
    new_track = None
    for strip, action in strips:
        if action is None:
            continue
        if new_track is None:
            new_track = obj.animation_data_create().nla_tracks.new()
            new_track.name, new_track.mute = track.name, track.mute
        new_strip = new_track.strips.new(strip.name, int(strip.frame_end) + 1, action)
        _copy_slot(strip, new_strip)
        for name in _STRIP:
            setattr(new_strip, name, getattr(strip, name))
        _copy_strip_keys(strip, new_strip)


def _copy_strip_keys(strip: Any, new_strip: Any) -> None:
    """Copies a strip's animated influence and time. Turning either on makes its F-curve."""
    for name in "use_animated_influence", "use_animated_time", "influence", "strip_time":
        setattr(new_strip, name, getattr(strip, name))
    for curve in new_strip.fcurves:
        curve.keyframe_points.clear()
        for key in strip.fcurves.find(curve.data_path).keyframe_points:
            new_key = curve.keyframe_points.insert(*key.co)
            for name in _KEY:
                setattr(new_key, name, getattr(key, name))


def _copy_slot(source: Any, target: Any) -> None:
    if slot := getattr(source, "action_slot", None):
        target.action_slot = target.action.slots[slot.identifier]
