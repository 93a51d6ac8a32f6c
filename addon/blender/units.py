"""A scene's units of length and time."""

from __future__ import annotations

from typing import Any


def metres_per_unit(scene: Any) -> float:
    units = scene.unit_settings
    return 1.0 if units.system == "NONE" else float(units.scale_length)


def frame_rate(scene: Any) -> float:
    return float(scene.render.fps / scene.render.fps_base)
