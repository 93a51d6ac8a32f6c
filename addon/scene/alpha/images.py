"""Caches and samples the pixels of the images that materials take their alpha from."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...blender import limits, lookup, progress
from ...core.arrays import Floats
from .expression import ALPHA, Texel
from .sockets import UnreadableError

_SLOW_TO_READ = 4096 * 4096
_UNREAD_SOURCES = {"SEQUENCE": "a sequence", "MOVIE": "a movie", "TILED": "tiled (UDIM)"}


@dataclass
class _Pixels:
    """`planes` has a (height, width) array for each channel: bytes or floats, as in the image."""

    signature: tuple[Any, ...]
    size: tuple[int, ...]
    # Whether only Tussock had Blender load the image, which takes four times a plane's memory.
    is_borrowed: bool
    is_srgb: bool
    was_edited: bool
    file_date: int
    planes: dict[int, np.ndarray] = field(default_factory=dict)


class Images:
    def __init__(self) -> None:
        self._known: dict[int, _Pixels] = {}

    @property
    def nbytes(self) -> int:
        return sum(p.nbytes for pixels in self._known.values() for p in pixels.planes.values())

    def check(self, uid: int) -> None:
        """Adds an image to the cache. Raises `UnreadableError` if its pixels cannot be read."""
        image = lookup.images.one(uid)
        if uid not in self._known:
            # Asking for the size loads the image.
            is_borrowed, size = not image.has_data, image.size[:]
            self._known[uid] = _Pixels(
                _signature(image),
                size,
                is_borrowed,
                is_srgb(image),
                image.is_dirty,
                _file_date(image),
            )
        size = self._known[uid].size
        if image.source in _UNREAD_SOURCES:
            raise UnreadableError(f'the image "{image.name}" is {_UNREAD_SOURCES[image.source]}')
        if not all(size):
            raise UnreadableError(f'the image "{image.name}" is missing')
        if size[0] * size[1] > (limit := limits.MAX_ALPHA_PIXELS):
            raise UnreadableError(f'the image "{image.name}" has over {limit:,} pixels')

    def is_current(self, uid: int) -> bool:
        """Checks an image's size and settings, as Blender does not report all their changes."""
        image, pixels = lookup.images.one(uid), self._known.get(uid)
        if not image or not pixels or pixels.signature != _signature(image):
            return False
        was_freed = pixels.is_borrowed and pixels.planes and not image.has_data
        return bool(was_freed or pixels.size == image.size[:])

    def file_changed(self, uid: int) -> bool:
        image, pixels = lookup.images.one(uid), self._known.get(uid)
        return not image or not pixels or pixels.file_date != _file_date(image)

    def keep_only(self, uids: set[int]) -> None:
        self._known = {uid: pixels for uid, pixels in self._known.items() if uid in uids}

    def uids(self) -> frozenset[int]:
        return frozenset(self._known)

    def edited(self) -> set[int]:
        return {uid for uid, pixels in self._known.items() if pixels.was_edited}

    def forget(self, uid: int) -> None:
        self._known.pop(uid, None)

    def plane(self, texel: Texel) -> tuple[np.ndarray, bool]:
        """Returns the channel that a texel reads, and whether the values are still in sRGB."""
        pixels = self._known[texel.image]
        if texel.channel not in pixels.planes:
            image = lookup.images.one(texel.image)
            pixels.planes.update(_read_planes(image, texel.channel))
            if pixels.is_borrowed and image.source == "FILE" and not image.is_dirty:
                image.buffers_free()
        plane = pixels.planes[texel.channel]
        return plane, pixels.is_srgb and texel.channel != ALPHA and plane.dtype == np.uint8

    def least(self, texel: Texel) -> float:
        """Returns the lowest value in an alpha channel."""
        plane, _ = self.plane(texel)
        return float(plane.min()) / (255 if plane.dtype == np.uint8 else 1)

    def sample(self, texel: Texel, u: Floats, v: Floats) -> Floats:
        plane, is_encoded = self.plane(texel)
        size = np.array(plane.shape)[:, None]
        positions = np.array([v, u]) * size - (0.5 if texel.smooth else 0.0)
        # Keeps NaN and far coordinates within what converts to an integer.
        positions = np.fmax(np.fmin(positions, 2.0**31), -(2.0**31))
        corner = np.floor(positions)
        # Shaped (neighbour, axis, n).
        cells = corner.astype(np.int64) + np.arange(2 if texel.smooth else 1)[:, None, None]
        weights = (
            np.array([corner + 1 - positions, positions - corner])
            if texel.smooth
            else cells * 0 + 1
        )
        if texel.wrap == "REPEAT":
            cells %= size
        elif texel.wrap == "MIRROR":
            cells %= 2 * size
            cells = np.minimum(cells, 2 * size - 1 - cells)
        else:
            inside = np.minimum(np.maximum(cells, 0), size - 1)
            if texel.wrap == "CLIP":
                weights *= inside == cells
            cells = inside
        values = plane[cells[:, None, 0], cells[None, :, 1]]
        result: Floats = np.einsum("ijn,in,jn->n", values, weights[:, 0], weights[:, 1])
        if plane.dtype != np.uint8:
            return result
        result = result / 255
        return from_srgb(result) if is_encoded else result


def from_srgb(values: Floats) -> Floats:
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def is_srgb(image: Any) -> bool:
    """Treats every color space as sRGB, apart from the linear spaces and data."""
    space = image.colorspace_settings
    return not (space.is_data or space.name.startswith("Linear"))


def _file_date(image: Any) -> int:
    try:
        return os.stat(image.filepath_from_user()).st_mtime_ns
    except (OSError, ValueError):
        return 0


def _signature(image: Any) -> tuple[Any, ...]:
    return (
        image.source,
        image.filepath_raw,
        image.alpha_mode,
        image.colorspace_settings.name,
        image.is_dirty,
    )


def _read_planes(image: Any, channel: int) -> dict[int, np.ndarray]:
    """Reads the alpha alone, or else all three colours, which are mostly wanted together."""
    width, height = image.size
    pixels = np.empty((height, width, image.channels), np.float32)
    with progress.on_cursor(patience=0 if width * height >= _SLOW_TO_READ else 1) as report:
        report(0.5)
        image.pixels.foreach_get(pixels.reshape(-1))
    planes = {}
    for wanted in (ALPHA,) if channel == ALPHA else range(3):
        if wanted == ALPHA and image.channels < 4:
            plane = np.ones((height, width), np.float32)
        else:
            plane = pixels[:, :, min(wanted, image.channels - 1)]
        if not image.is_float:
            plane = (plane * 255 + 0.5).astype(np.uint8)
        elif wanted != ALPHA and image.channels == 4 and is_premultiplied(image):
            alpha = pixels[:, :, ALPHA]
            plane = plane / np.where(alpha > 0, alpha, np.float32(1))
        planes[wanted] = np.ascontiguousarray(plane)
    return planes


def is_premultiplied(image: Any) -> bool:
    """Returns whether Blender holds a float image's colours multiplied by its alpha."""
    return image.alpha_mode in {"STRAIGHT", "PREMUL"} and not image.colorspace_settings.is_data
