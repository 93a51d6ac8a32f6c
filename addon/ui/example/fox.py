"""The player: a fox in mid-bound, and its run through the grass."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...blender import animation
from . import shapes
from .ground import on_ground
from .shapes import Piece

_MIDDLE, _RADII, _START = (0.5, -3.8), (2.5, 1.6), -1.12
_BOUNDS, _FRAMES_A_KEY = 8, 3
# The origin is in the middle of the body, this far above the paws.
_HEIGHT = 0.6


def mesh(fur: Any) -> Any:
    """Returns a fox that faces +X."""
    pieces = [
        _limb("fur", 0, (-0.45, 0, 0), (-0.37, 0, 0.14), (-0.2, 0, 0.17), (0.02, 0, 0.15),
              (0.24, 0.01, 0.18), (0.38, 0.12, 0.15), (0.47, 0.27, 0.11), (0.5, 0.33, 0)),
        _limb("fur", 0, (0.36, 0.34, 0), (0.42, 0.34, 0.12), (0.53, 0.33, 0.16),
              (0.64, 0.3, 0.11), (0.72, 0.27, 0.055), (0.84, 0.25, 0.025), (0.85, 0.25, 0)),
        _limb("white fur", 0, (0.2, -0.14, 0), (0.33, -0.03, 0.115), (0.45, 0.1, 0.115),
              (0.53, 0.24, 0.125), (0.66, 0.24, 0.08), (0.82, 0.225, 0)),
        _limb("tail", 0, (-0.36, 0.04, 0.04), (-0.52, 0.1, 0.09), (-0.67, 0.2, 0.145),
              (-0.83, 0.29, 0.16), (-0.99, 0.34, 0.125), (-1.11, 0.38, 0.07), (-1.22, 0.44, 0)),
        _bead(0.85, 0, 0.255, 0.028),
    ]  # fmt: skip
    for side in -1, 1:
        step = 0.07 * side
        pieces += [
            _limb("sock", 0.09 * side, (0.24, 0, 0.08), (0.29 + step, -0.26, 0.05),
                  (0.35 + 2 * step, -0.52, 0.033), (0.41 + 2 * step, -0.57, 0.04),
                  (0.46 + 2 * step, -0.58, 0)),
            _limb("sock", 0.09 * side, (-0.27, 0, 0.11), (-0.27 - step, -0.22, 0.07),
                  (-0.43 - step, -0.36, 0.038), (-0.47 - 2 * step, -0.56, 0.036),
                  (-0.46 - 2 * step, -0.6, 0)),
            _limb("sock", 0.09 * side, (0.5, 0.38, 0.07), (0.495, 0.5, 0.065), (0.49, 0.66, 0),
                  shades=(0, 0.1, 0.8)),
            _bead(0.65, 0.08 * side, 0.35, 0.02),
        ]  # fmt: skip
    return shapes.mesh("Player", pieces, fur, is_smooth=False)


def animate(player: Any, frames: int) -> None:
    """Keys one lap, which ends on the frame after the last as it began."""
    # Backwards, which leaves the fox in its first pose.
    for frame in range(frames, -1, -_FRAMES_A_KEY):
        angle = _START - 2 * np.pi * frame / frames
        bound = 2 * np.pi * _BOUNDS * frame / frames
        x, y = np.add(_MIDDLE, np.multiply(_RADII, (np.cos(angle), np.sin(angle))))
        player.location = on_ground(x, y, _HEIGHT + 0.07 * (1 + np.sin(bound)))
        # The tangent, measured from a circle's so that it never jumps by a whole turn.
        skew = np.angle(_RADII[1] * np.cos(angle) + 1j * _RADII[0] * np.sin(angle)) - angle
        heading = angle - np.pi / 2 + np.arcsin(np.sin(skew))
        player.rotation_euler = 0, -0.13 * np.cos(bound), heading
        for path in "location", "rotation_euler":
            player.keyframe_insert(path, frame=1 + frame)
    # Without this, the fox would slow down at the first and last keys.
    for curve in animation.curves(player):
        cycles = curve.modifiers.new("CYCLES")
        cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET"
        curve.update()


def _limb(gradient: str, y: float, *joints: Any, shades: Any = (0, 1)) -> Piece:
    """Each joint is an X, a Z and a radius."""
    x, z, radii = np.array(joints).T
    return shapes.tube(np.c_[x, np.full_like(x, y), z], radii, 8, gradient, shades)


def _bead(x: float, y: float, z: float, radius: float) -> Piece:
    return _limb("sock", y, (x - radius, z, 0), (x, z, radius), (x + radius, z, 0), shades=(1, 1))
