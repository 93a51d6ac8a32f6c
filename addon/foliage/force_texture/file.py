"""A baked force texture's files: its images, and the JSON that says how to read them."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...core import arguments, image_files
from ...core.arrays import Floats
from ...core.errors import TussockError

FORMAT, FORMAT_VERSION = "tussock-forces", 1
MAX_FILE_BYTES, MAX_SIDE, MAX_FLIPBOOK, MAX_FRAMES = 2**20, 4096, 16384, 9999

# The most that rounding adds to a force, as a share of the scale: in three directions and alpha.
PRECISIONS = {"png8": (3**0.5 + 0.51) / 255, "png16": (3**0.5 + 0.51) / 65535, "exr": 1e-6}

_AXES = {"right": "+X", "top": "+Y", "red": "+X", "green": "+Y", "blue": "+Z", "up": "+Z"}


class Sheet(NamedTuple):
    """Describes a bake. `file` is the flipbook or first frame. `bounds` is the low and high XY."""

    file: str
    image: str
    size: tuple[int, int]
    frames: int
    first_frame: int
    frame_rate: float
    flipbook: tuple[int, int] | None
    bounds: tuple[tuple[float, float], tuple[float, float]]
    scale: float

    def files(self) -> list[str]:
        if self.flipbook:
            return [self.file]
        stem, _, suffix = self.file.rpartition("0001")
        return [f"{stem}{number:04}{suffix}" for number in range(1, self.frames + 1)]


def grid_for(frames: int, size: tuple[int, int]) -> tuple[int, int]:
    """Returns the columns and rows of a flipbook that is about square."""
    columns = min(frames, math.ceil(math.sqrt(frames * size[1] / size[0])))
    rows = math.ceil(frames / columns)
    if max(columns * size[0], rows * size[1]) > MAX_FLIPBOOK:
        raise TussockError(
            f"The flipbook would be {columns * size[0]:,} by {rows * size[1]:,} pixels, and the "
            f"most is {MAX_FLIPBOOK:,}. Bake a sequence, fewer frames or a smaller size."
        )
    return columns, rows


def encoded(forces: Floats, scale: float) -> Floats:
    """Returns RGBA (..., 4) for forces (..., 3)."""
    strengths = np.linalg.norm(forces, axis=-1, keepdims=True)
    directions = forces / np.maximum(strengths, 1e-18)
    return np.concatenate([directions * 0.5 + 0.5, strengths / scale], axis=-1)


def images(sheet: Sheet, frame: Callable[[int], Floats]) -> dict[str, Iterable[bytes]]:
    """Returns each image's bytes by its name.

    `frame` takes a frame's index from 0, and gives its forces (height, width, 3) with low Y first.
    """
    (width, height), (columns, rows) = sheet.size, sheet.flipbook or (1, 1)

    def strips(first: int) -> Iterator[Floats]:
        for row in range(rows):
            numbers = range(first + row * columns, first + (row + 1) * columns)
            tiles = [
                frame(n) if n < sheet.frames else np.zeros((height, width, 3)) for n in numbers
            ]
            yield np.hstack([encoded(tile[::-1], sheet.scale) for tile in tiles])

    def image(first: int) -> Iterator[bytes]:
        rows_and_size = strips(first), columns * width, rows * height
        bits = sheet.image.removeprefix("png")
        return (
            image_files.exr(*rows_and_size)
            if bits == "exr"
            else image_files.png(*rows_and_size, int(bits))
        )

    return {name: image(index) for index, name in enumerate(sheet.files())}


def text(sheet: Sheet, metres_per_unit: float, error_at_plants: float) -> bytes:
    content = {"format": FORMAT, "format_version": FORMAT_VERSION} | sheet._asdict()
    content |= {
        "bounds": dict(zip(("min", "max"), sheet.bounds, strict=True)),
        "metres_per_unit": metres_per_unit,
        "axes": _AXES,
        "precision": sheet.scale * PRECISIONS[sheet.image],
        "error_at_plants": error_at_plants,
    }
    lines = (f' "{key}": {json.dumps(value)}' for key, value in content.items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def parse(data: bytes, file_name: str) -> Sheet:
    try:
        content = json.loads(data)
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise TussockError(f"{file_name} is no baked force texture's .json file. Choose that file.")
    version = content.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise TussockError(f"{file_name} was baked by a newer Tussock. Update Tussock.")
    try:
        return _sheet(content)
    except (KeyError, ValueError) as error:
        reason = f"it has no {error}." if isinstance(error, KeyError) else error
        raise TussockError(f"{file_name} is damaged: {reason} Bake it again.") from None


def _sheet(content: dict[str, Any]) -> Sheet:
    def pair(value: Any, name: str, check: Callable[..., Any], *limits: float) -> tuple[Any, Any]:
        if not isinstance(value, list) or len(value) != 2:
            raise ValueError(f"{name} must be two numbers.")
        return check(value[0], name, *limits), check(value[1], name, *limits)

    file, grid, bounds = content["file"], content["flipbook"], content["bounds"]
    is_named = (
        arguments.is_text(file) and Path(file).name == file and file.endswith((".png", ".exr"))
    )
    if not is_named or not (grid or "0001" in file):
        raise ValueError("file must name the first image beside it.")
    low, high = (
        pair(bounds[end] if isinstance(bounds, dict) else None, "bounds", arguments.number)
        for end in ("min", "max")
    )
    if low[0] >= high[0] or low[1] >= high[1]:
        raise ValueError("its bounds have no area.")
    return Sheet(
        file,
        arguments.choice(content["image"], "image", tuple(PRECISIONS)),
        pair(content["size"], "size", arguments.integer, 1, MAX_SIDE),
        arguments.integer(content["frames"], "frames", 1, MAX_FRAMES),
        arguments.integer(content["first_frame"], "first_frame", -(2**20), 2**20),
        arguments.number(content["frame_rate"], "frame_rate"),
        None if grid is None else pair(grid, "flipbook", arguments.integer, 1, MAX_FRAMES),
        (low, high),
        arguments.number(content["scale"], "scale"),
    )
