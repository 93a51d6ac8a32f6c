"""Puts a modifier's painted and baked force textures inside the level's file.

As loose images they would be compressed by Godot's import, which spoils weak forces.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import bpy
import numpy as np

from ....blender.units import frame_rate
from ....core.arrays import Floats
from ....core.errors import TussockError
from ....foliage import modifier as foliage_modifier
from ....foliage.force_texture import images as force_images
from ....foliage.force_texture import playback
from ...materials import images, pixels
from ...plan import ExportPlan
from ...writers.gltf_file import GltfFile

# The layers that a texture array is sure to have on a desktop, and what they may take there.
MAX_FRAMES, MAX_BYTES = 2048, 2**30

_TEXEL_BYTES = 8


class ForceTextures:
    def __init__(self, plan: ExportPlan, file: GltfFile) -> None:
        self._plan, self._file, self._rate = plan, file, frame_rate(plan.scene)
        self._stored: dict[tuple[Any, ...], dict[str, Any]] = {}

    def of(self, modifier: Any) -> list[dict[str, Any]]:
        found = [self._painted(modifier), *map(self._baked, playback.nodes_of(modifier.node_group))]
        return list(filter(None, found))

    def _painted(self, modifier: Any) -> dict[str, Any] | None:
        image, projector, strength, offset, loop = (
            foliage_modifier.setting(modifier, key)
            for key in ("texture", "projector", "texture_strength", "frame_offset", "loop_frames")
        )
        scene = self._plan.scene
        first, count = (
            (1, loop) if loop else (scene.frame_start, scene.frame_end - scene.frame_start + 1)
        )
        numbers = range(first + offset, first + offset + count)
        return self._played(image, projector, numbers, (1, 1), strength, first, bool(loop))

    def _baked(self, node: Any) -> dict[str, Any] | None:
        count, strength, first, loops, (columns, rows, _) = (
            node.inputs[name].default_value
            for name in ("Frames", "Strength", "First Frame", "Loop", "Columns and Rows")
        )
        grid = int(columns), int(rows)
        return self._played(
            *force_images.used_by(node), range(1, count + 1), grid, strength, first, loops
        )

    def _played(
        self,
        image: Any,
        projector: Any,
        numbers: range,
        grid: tuple[int, int],
        strength: float,
        first_frame: int,
        loops: bool,
    ) -> dict[str, Any] | None:
        if not image or not projector:
            return None
        if (image, numbers, grid) not in self._stored:
            self._stored[image, numbers, grid] = self._store(image, _frames(image, numbers, grid))
        if not (stored := self._stored[image, numbers, grid])["frames"]:
            self._plan.note("These force textures cannot be read", [image.name])
            return None
        if stored["frames"][1:] and not loops:
            what = "In Godot these force textures stop at their last frame, unless Loop is on"
            self._plan.note(what, [image.name])
        origin, rotation, scale = projector.matrix_world.decompose()
        axes = np.array(rotation.to_matrix()) * np.where(np.array(scale) < 0, -1, 1)
        timing = {"start": first_frame / self._rate, "frame_rate": self._rate, "loop": loops}
        return stored | {
            "properties": timing | {"strength": strength},
            "axes": axes.T.tolist(),
            "origin": list(origin),
            "half_size": [max(abs(each), 1e-9) for each in scale[:2]],
        }

    def _store(self, image: Any, frames: Iterable[Floats | None]) -> dict[str, Any]:
        """A frame that is missing, or of another size, has no force."""
        packed: list[bytes | None] = []
        shape: tuple[int, ...] = ()
        for frame in frames:
            shape = shape or (() if frame is None else frame.shape[:2])
            if len(packed) >= MAX_FRAMES or _size(shape) * (len(packed) + 1) > MAX_BYTES:
                raise TussockError(
                    f'The force texture "{image.name}" has over {MAX_FRAMES:,} frames, or would '
                    f"take over {MAX_BYTES // 2**30} GiB in Godot. Use fewer or smaller frames."
                )
            fits = frame is not None and frame.shape[:2] == shape
            packed.append(zlib.compress(np.asarray(frame, "<f2").tobytes(), 1) if fits else None)
        calm = zlib.compress(bytes(_size(shape)))
        views = [self._file.add_view(each or calm) for each in packed if shape]
        return {"size": shape[::-1], "frames": views}


def _size(shape: tuple[int, ...]) -> int:
    return shape[0] * shape[1] * _TEXEL_BYTES if shape else 0


def _frames(image: Any, numbers: range, grid: tuple[int, int]) -> Iterator[Floats | None]:
    """Yields (height, width, 4) frames with the bottom row first, or None for a missing file."""
    if image.source == "SEQUENCE":
        yield from (_numbered_file(image, number) for number in numbers)
    elif pixels.are_readable(image):
        rows = np.vsplit(pixels.raw(image), grid[1])[::-1]
        tiles = [tile for row in rows for tile in np.hsplit(row, grid[0])]
        yield from tiles[: len(numbers)]


def _numbered_file(sequence: Any, number: int) -> Floats | None:
    path = images.path_of(sequence)
    stem = re.sub(r"\d+(?=\D*$)", lambda digits: f"{number:0{len(digits[0])}}", path.stem)
    if not (path := path.with_stem(stem)).is_file():
        return None
    image: Any = bpy.data.images.load(str(path))
    try:
        image.colorspace_settings.is_data, image.alpha_mode = True, "CHANNEL_PACKED"
        return pixels.raw(image) if pixels.are_readable(image) else None
    finally:
        bpy.data.images.remove(image)
