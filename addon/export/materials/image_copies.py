"""Gives each exported image a file that has a unique name, and the right suffix and pixels.

Blender's exporters tell images apart by file name, trust a file's suffix, and sometimes write an
image's file where its unsaved pixels belong.
"""

from __future__ import annotations

import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

from ...blender import files
from ...core import image_files
from ...scene.alpha.images import is_premultiplied
from ..plan import ExportPlan
from . import images, pixels, tiles
from .images import TILE

_STRIP_ROWS = 64


def substitutes(plan: ExportPlan, used: list[Any], folder: Path) -> dict[Any, Any]:
    """Maps each image that an exporter would get wrong to an image whose file is in `folder`."""
    by_content: dict[object, list[Any]] = {}
    for image in used:
        if image.source in ("FILE", "GENERATED", "TILED") and not images.is_missing(image):
            by_content.setdefault(_content_key(image), []).append(image)
    # Windows and macOS ignore the case of a name.
    uses = Counter(images.stem_of(same[0]).casefold() for same in by_content.values())
    taken, found = {stem for stem, count in uses.items() if count == 1}, dict[Any, Any]()
    for same in by_content.values():
        first, stem = same[0], images.stem_of(same[0])
        if is_shared := uses[stem.casefold()] > 1:
            wanted = f"{images.path_of(first).parent.name}_{stem}" if first.filepath_raw else stem
            stem = next(each for each in _numbered(wanted) if each.casefold() not in taken)
            taken.add(stem.casefold())
        if first.source == "TILED":
            path, is_converted = tiles.write(plan, first, folder, stem, used)
        elif _needs_encoding(plan, first):
            if not all(first.size):
                continue
            path, is_converted = _write_pixels(plan, first, folder, stem), first.is_float
        elif any(_needs_copy(plan, image, is_shared) for image in same):
            path, is_converted = _copy_file(first, folder, stem), False
        else:
            continue
        found |= {image: _load(plan, path, image, is_converted) for image in same}
    return found


def _content_key(image: Any) -> object:
    if images.is_in_memory(image) or not image.filepath_raw:
        return image
    # Two links to one file keep their own names.
    return images.path_of(image).resolve(), images.path_of(image).name


def _needs_encoding(plan: ExportPlan, image: Any) -> bool:
    # Some versions of the glTF exporter convert a float image to PNG without encoding it as sRGB.
    is_foreign = plan.format == "gltf" and images.file_suffix(image) not in images.GLTF_SUFFIXES
    return images.is_unsaved(image) or is_foreign


def _needs_copy(plan: ExportPlan, image: Any, is_shared: bool) -> bool:
    path = images.path_of(image)
    if not image.filepath_raw or path.suffix.lower() != images.file_suffix(image):
        return True
    # A .glb file holds its images by number, but the exporter re-encodes a linked image whose
    # path is relative.
    if plan.path.suffix == ".glb":
        return bool(image.library and not image.packed_file)
    # The FBX exporter looks for a linked image beside the wrong .blend file, and the USD exporter
    # copies a symlink as a symlink.
    return bool(is_shared or image.packed_file or image.library or path.is_symlink())


def _copy_file(image: Any, folder: Path, stem: str) -> Path:
    path = folder / (stem + images.file_suffix(image))
    if image.packed_file:
        path.write_bytes(image.packed_file.data)
    else:
        shutil.copyfile(images.path_of(image), path)
    return path


def _write_pixels(plan: ExportPlan, image: Any, folder: Path, stem: str) -> Path:
    """Encodes the pixels here, because saving the image would mark its paint as saved."""
    is_png = image.source == "FILE" and images.file_suffix(image) == ".png"
    is_exr = image.is_float and plan.format != "gltf" and not is_png
    rows = (pixels.raw(image) if is_exr else pixels.encoded(image))[::-1]
    height, width, _ = rows.shape
    strips = (rows[top : top + _STRIP_ROWS] for top in range(0, height, _STRIP_ROWS))
    # The glTF exporter would darken a 16-bit color image whenever it merges in another's alpha.
    is_deep = image.is_float and (plan.format != "gltf" or image.colorspace_settings.is_data)
    path = folder / f"{stem}{'.exr' if is_exr else '.png'}"
    with path.open("wb") as file:
        if is_exr:
            file.writelines(image_files.exr(strips, width, height))
        else:
            file.writelines(image_files.png(strips, width, height, 16 if is_deep else 8))
    return path


def _load(plan: ExportPlan, path: Path, original: Any, is_converted: bool) -> Any:
    """Makes an image for a file. A converted file is linear if it is an EXR, or else sRGB."""
    is_tiled, is_exr = TILE in path.name, path.suffix == ".exr"
    # The glTF exporter drops one suffix from the name, and a name that is taken would get two.
    name = f"{path.stem[:55]}.tussock" if plan.format == "gltf" else path.name
    image = plan.changes.own(bpy.data.images.new(name, 1, 1, float_buffer=is_exr, tiled=is_tiled))
    usual_space = image.colorspace_settings.name
    image.source, image.filepath = "TILED" if is_tiled else "FILE", str(path)
    if is_tiled:
        tiles.copy_numbers(original, image)
    keeps_space = not is_converted or original.colorspace_settings.is_data
    image.colorspace_settings.name = (
        original.colorspace_settings.name if keeps_space else usual_space
    )
    if is_converted and is_premultiplied(original):
        image.alpha_mode = "PREMUL" if is_exr else "STRAIGHT"
    else:
        image.alpha_mode = original.alpha_mode
    return image


def _numbered(name: str) -> Iterator[str]:
    """Yields numbered names. The number goes before the UDIM marker, which must stay last."""
    start, marker, end = name.partition(TILE)
    return (each + marker + end for each in files.numbered(start))
