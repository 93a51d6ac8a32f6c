"""Starts and pauses Blender's playback."""

from typing import Any

import bpy


def is_playing(context: Any) -> bool:
    return bool(context.screen and context.screen.is_animation_playing)


def set_playing(context: Any, plays: bool) -> None:
    operators: Any = bpy.ops
    if context.screen and is_playing(context) != plays:
        operators.screen.animation_play()
