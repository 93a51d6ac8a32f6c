"""Reads an image's pixels as a PNG file would hold them, and makes temporary images."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...blender.temporary import TemporaryEdits
from ...core.arrays import Floats
from ...scene.alpha.expression import ALPHA
from ...scene.alpha.images import from_srgb, is_premultiplied, is_srgb


def are_readable(image: Any) -> bool:
    """Python can read only the first tile of a UDIM image, and nothing of a missing file."""
    return bool(image.source != "TILED" and all(image.size))


def raw(image: Any) -> Floats:
    """Returns (height, width, 4) values. Those of a float image are linear in any color space."""
    width, height = image.size
    pixels = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(pixels.reshape(-1))
    if image.channels == 4:
        return pixels
    return np.dstack([np.broadcast_to(pixels, (height, width, 3)), np.ones_like(pixels[:, :, 0])])


def encoded(image: Any) -> Floats:
    """Returns (height, width, 4) values with straight alpha, and a float image's colors in sRGB."""
    pixels = raw(image)
    if image.is_float and not image.colorspace_settings.is_data:
        colors, alpha = pixels[:, :, :ALPHA], pixels[:, :, ALPHA:]
        if is_premultiplied(image):
            colors /= np.where(alpha > 0, alpha, np.float32(1))
        colors[:] = _to_srgb(colors)
    return pixels


def new_image(changes: TemporaryEdits, name: str, pixels: Floats, like: Any = None) -> Any:
    """Makes a byte image from (height, width, 4) values.

    The values are in the color space of `encoded(like)`, or are data if `like` is None.
    """
    height, width, _ = pixels.shape
    image = changes.own(bpy.data.images.new(name, width, height, alpha=True))
    if like is None or like.colorspace_settings.is_data:
        image.colorspace_settings.is_data = True
    elif not like.is_float:
        image.colorspace_settings.name = like.colorspace_settings.name
    image.pixels.foreach_set(pixels.astype(np.float32).reshape(-1))
    return image


def tinted(changes: TemporaryEdits, name: str, image: Any, tint: Sequence[float]) -> Any:
    """Makes a copy of an image whose colors are multiplied by a linear `tint`."""
    pixels = encoded(image)
    colors = pixels[:, :, :ALPHA]
    if is_srgb(image) or (image.is_float and not image.colorspace_settings.is_data):
        colors[:] = _to_srgb(from_srgb(colors) * np.array(tint, np.float32))
    else:
        colors *= np.array(tint, np.float32)
    return new_image(changes, name, pixels, image)


def with_alpha(changes: TemporaryEdits, name: str, image: Any, alpha: Floats) -> Any:
    """Makes a copy of an image with a new alpha, at the larger of the two resolutions."""
    colors = encoded(image)
    height, width = np.maximum(colors.shape[:2], alpha.shape)

    def stretched(pixels: Floats) -> Floats:
        rows: Floats = pixels.take(np.arange(height) * pixels.shape[0] // height, 0)
        return rows[:, np.arange(width) * pixels.shape[1] // width]

    merged = stretched(colors)
    merged[:, :, ALPHA] = stretched(alpha)
    return new_image(changes, name, merged, image)


def _to_srgb(linear: Floats) -> Floats:
    linear = np.nan_to_num(linear).clip(0, 1)
    return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
