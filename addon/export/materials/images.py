"""Gives each exported image a file, with a name of its own.

The exporters go by the name alone, and some write an image's file in place of its unsaved pixels.
"""

from __future__ import annotations

import re
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...blender import compat, files
from ...blender.temporary import TemporaryEdits

_TILE = "<UDIM>"


def used_by(materials: Iterable[Any]) -> list[Any]:
    return in_trees(filter(None, map(compat.shader_tree, materials)))


def in_trees(outermost: Iterable[Any]) -> list[Any]:
    trees, found = list(outermost), set()
    for tree in trees:
        for node in tree.nodes:
            if (inner := getattr(node, "node_tree", None)) and inner not in trees:
                trees.append(inner)
            if image := getattr(node, "image", None):
                found.add(image)
    return sorted(found, key=lambda image: image.name_full)


def is_missing(image: Any) -> bool:
    return image.source == "FILE" and not _is_in_memory(image) and not _path(image).is_file()


def pixels_of(image: Any) -> np.ndarray:
    """(height, width, 4)."""
    width, height = image.size
    pixels = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(pixels.reshape(-1))
    if image.channels == 4:
        return pixels
    return np.dstack([np.broadcast_to(pixels, (height, width, 3)), np.ones_like(pixels[:, :, 0])])


def new(changes: TemporaryEdits, name: str, pixels: np.ndarray, like: Any = None) -> Any:
    """From (height, width, 4) pixels, in the color space of the image `like`, or else as data."""
    height, width, _ = pixels.shape
    is_float = bool(like and like.is_float)
    image = bpy.data.images.new(name, width, height, alpha=True, float_buffer=is_float)
    made = changes.own(image)
    if like:
        made.colorspace_settings.name = like.colorspace_settings.name
    else:
        made.colorspace_settings.is_data = True
    made.pixels.foreach_set(pixels.astype(np.float32).reshape(-1))
    return made


def on_disk(changes: TemporaryEdits, images: list[Any], folder: Path) -> dict[Any, Any]:
    """For each that lacks such a file, an image that reads one in `folder`."""
    by_content: dict[object, list[Any]] = {}
    for image in images:
        if image.source in ("FILE", "GENERATED", "TILED") and not is_missing(image):
            by_content.setdefault(image if _is_in_memory(image) else _path(image), []).append(image)
    # Windows and macOS ignore the case of a name.
    uses = Counter(_stem(same[0]).casefold() for same in by_content.values())
    taken, found = {stem for stem, count in uses.items() if count == 1}, dict[Any, Any]()
    for same in by_content.values():
        first, stem = same[0], _stem(same[0])
        if is_shared := uses[stem.casefold()] > 1:
            wanted = f"{_path(first).parent.name}_{stem}" if first.filepath_raw else stem
            stem = next(each for each in _numbered(wanted) if each.casefold() not in taken)
            taken.add(stem.casefold())
        # The FBX exporter looks for a linked image beside the wrong file.
        if is_shared or _is_in_memory(first) or any(each.library for each in same):
            path = _write(changes, first, folder, stem)
            found |= {image: _loaded(changes, path, image) for image in same}
    return found


def _is_in_memory(image: Any) -> bool:
    return bool(image.packed_file or image.source == "GENERATED" or _is_painted(image))


def _is_painted(image: Any) -> bool:
    """Python can read only the first tile of a tiled image."""
    return bool(image.is_dirty and image.source != "TILED")


def _write(changes: TemporaryEdits, image: Any, folder: Path, stem: str) -> Path:
    if _is_painted(image) or image.source == "GENERATED":
        # Saving the image itself would mark its paint as saved.
        copy = new(changes, "Tussock Pixels", pixels_of(image), image)
        copy.file_format, suffix = ("OPEN_EXR", ".exr") if image.is_float else ("PNG", ".png")
        copy.filepath_raw = str(folder / f"{stem}{suffix}")
        copy.save()
        return folder / f"{stem}{suffix}"
    source = _path(image)
    suffix = source.suffix if image.filepath_raw else ".exr" if image.is_float else ".png"
    name, packed = stem + suffix, {each.tile_number: each for each in image.packed_files}
    for number in [tile.number for tile in image.tiles] if image.source == "TILED" else [1001]:
        file, target = (each.replace(_TILE, str(number)) for each in (str(source), name))
        if image.packed_file:
            data = packed[number].packed_file.data if number in packed else image.packed_file.data
            (folder / target).write_bytes(data)
        elif Path(file).is_file():
            shutil.copyfile(file, folder / target)
    return folder / name


def _loaded(changes: TemporaryEdits, path: Path, like: Any) -> Any:
    image = changes.own(bpy.data.images.new(path.name, 1, 1, tiled=like.source == "TILED"))
    image.source, image.filepath = "TILED" if like.source == "TILED" else "FILE", str(path)
    for tile in like.tiles[1:] if like.source == "TILED" else ():
        image.tiles.new(tile.number)
    image.colorspace_settings.name, image.alpha_mode = (
        like.colorspace_settings.name,
        like.alpha_mode,
    )
    return image


def _numbered(name: str) -> Iterator[str]:
    """The number goes before a tile's marker, which must stay last."""
    start, marker, end = name.partition(_TILE)
    return (each + marker + end for each in files.numbered(start))


def _path(image: Any) -> Path:
    # A file from Windows keeps its backslashes.
    path = bpy.path.native_pathsep(image.filepath_raw)
    return Path(bpy.path.abspath(path, library=image.library)).resolve()


def _stem(image: Any) -> str:
    if image.filepath_raw:
        return _path(image).stem
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", re.sub(r"(?i)\.(png|jpe?g|exr)$", "", image.name))
