"""Writes the tiles of a UDIM image as files, and notes the tiles that a format cannot carry.

USD holds UDIM images. The glTF exporter gives each tile a material of its own, but reads tiles only
from PNG, JPEG and WebP files on disk. FBX holds one tile.
"""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...blender import mesh_arrays
from ..plan import ExportPlan
from . import images, pixels
from .images import TILE, UV_TILE

_FIRST_TILE, _COLUMNS = 1001, 10


def write(
    plan: ExportPlan, image: Any, folder: Path, stem: str, used: list[Any]
) -> tuple[Path, bool]:
    """Returns the path for an image to read, and whether the tiles' color space was converted.

    `used` has all the images of the export.
    """
    numbers = sorted(tile.number for tile in image.tiles)
    contents = {tile.number: data for tile in image.tiles if (data := _content(image, tile))}
    suffixes = {images.suffix_for(data, image) for data in contents.values()}
    is_unreadable = plan.format == "gltf" and not suffixes <= images.GLTF_SUFFIXES
    is_complete = len(contents) == len(numbers)
    is_converted = bool(image.is_dirty or not is_complete or len(suffixes) != 1 or is_unreadable)
    if is_converted:
        suffix = ".exr" if image.is_float and plan.format != "gltf" else ".png"
        path = folder / (stem + suffix)
        _save(plan, image, path, contents.keys())
    else:
        path = folder / (stem + suffixes.pop())
        for number, data in contents.items():
            _tile_path(path, number).write_bytes(data)
    missing = [number for number in numbers if not _tile_path(path, number).is_file()]
    plan.note(f'These tiles of the image "{image.name}" cannot be found', map(str, missing))
    if plan.format == "gltf":
        # The exporter fails unless each UDIM image of a material has every tile of the others.
        tiled = (each for each in used if each.source == "TILED")
        for number in {tile.number for each in tiled for tile in each.tiles}:
            _write_placeholder(_tile_path(path, number), image)
        plan.tiled_images[stem.replace(TILE, "").strip("._")] = image.name
    if plan.format != "fbx":
        return path, is_converted
    first = next((number for number in numbers if number not in missing), numbers[0])
    if len(numbers) > 1:
        plan.notes.append(
            f'FBX has no UDIM tiles, so only tile {first} of "{image.name}" is written. '
            "Use glTF or USD, or bake the tiles to one image."
        )
    return _tile_path(path, first), is_converted


def copy_numbers(original: Any, image: Any) -> None:
    """Gives `image` the tiles that `original` has, and no others."""
    wanted = {tile.number for tile in original.tiles}
    for number in wanted - {tile.number for tile in image.tiles}:
        image.tiles.new(number)
    for number in {tile.number for tile in image.tiles} - wanted:
        image.tiles.remove(image.tiles.get(number))


def note_dropped_faces(plan: ExportPlan, objects: Collection[Any]) -> None:
    """Notes the meshes that lose faces when the glTF exporter splits them by tile."""
    numbers: dict[Any, list[int]] = {}
    for material in {slot.material for obj in objects for slot in obj.material_slots} - {None}:
        tiled = (each for each in images.used_by([material]) if each.source == "TILED")
        numbers[material] = [tile.number for each in tiled for tile in each.tiles]
    meshes = {obj.data: obj for obj in objects if obj.type == "MESH"}
    plan.note(
        "glTF drops the faces that lie on no UDIM tile, or in the tenth column of tiles, from",
        sorted(obj.name for obj in meshes.values() if _has_faces_off_tiles(obj, numbers)),
    )


def _has_faces_off_tiles(obj: Any, numbers: dict[Any, list[int]]) -> bool:
    mesh, by_slot = obj.data, [numbers.get(slot.material) for slot in obj.material_slots]
    layer = next((each for each in mesh.uv_layers if each.active_render), None)
    if not any(by_slot) or layer is None or not mesh.polygons:
        return False
    starts, sizes, slots = (
        mesh_arrays.read(mesh.polygons, name, 1, np.uint32)[:, 0]
        for name in ("loop_start", "loop_total", "material_index")
    )
    uvs = np.nan_to_num(mesh_arrays.read(layer.uv, "vector", 2, np.float32))
    column, row = np.floor(np.add.reduceat(uvs, starts) / sizes[:, None]).T
    is_in_reach = (column >= 0) & (column < _COLUMNS - 1)
    tile = np.where(is_in_reach, _FIRST_TILE + column + _COLUMNS * row, 0)
    return any(
        not np.isin(tile[slots == slot], known).all() for slot, known in enumerate(by_slot) if known
    )


def _content(image: Any, tile: Any) -> bytes | None:
    """Returns the bytes of a tile's packed or saved file, or None if the tile has no file."""
    if getattr(tile, "is_generated_tile", False):
        return None
    for packed in image.packed_files:
        if packed.tile_number == tile.number:
            return bytes(packed.packed_file.data)
    path = _tile_path(images.path_of(image), tile.number)
    return path.read_bytes() if image.filepath_raw and path.is_file() else None


def _save(plan: ExportPlan, image: Any, path: Path, with_files: Collection[int]) -> None:
    """Has Blender save the tiles, because Python can read only the first tile's pixels."""
    scene = plan.changes.own(bpy.data.scenes.new("Tussock Tiles"))
    # A custom OpenColorIO configuration may have no view of this name.
    with suppress(TypeError):
        scene.view_settings.view_transform = "Standard"
    scene.render.dither_intensity = 0
    scene.render.image_settings.file_format = "OPEN_EXR" if path.suffix == ".exr" else "PNG"
    scene.render.image_settings.color_mode = "RGBA"
    saved = image
    # Saving makes a generated tile forget its color, so only a copy of such an image is saved.
    if len(with_files) < len(image.tiles):
        saved = plan.changes.own(image.copy())
        # One missing tile would stop Blender from saving the tiles after it.
        for number in [tile.number for tile in saved.tiles if not all(tile.size)]:
            if len(saved.tiles) > 1:
                saved.tiles.remove(saved.tiles.get(number))
        if image.is_dirty and all(image.size) and image.size[:] == saved.size[:]:
            saved.pixels.foreach_set(pixels.raw(image).reshape(-1))
        if image.is_dirty and len(image.tiles) > 1:
            plan.notes.append(
                f'Unsaved paint on "{image.name}" is written only for its first tile. '
                "Save the image first."
            )
    # The caller notes each tile that this leaves without a file.
    with suppress(RuntimeError):
        saved.save_render(str(path), scene=scene)


def _write_placeholder(path: Path, image: Any) -> None:
    """Writes a white tile, or a flat normal for data, unless the tile has a file."""
    if not path.exists():
        color = (0.5, 0.5, 1, 1) if image.colorspace_settings.is_data else (1, 1, 1, 1)
        tile: Any = bpy.data.images.new("Tussock Tile", 1, 1)
        try:
            tile.pixels = color
            formats = {".png": "PNG", ".webp": "WEBP"}
            tile.filepath_raw, tile.file_format = str(path), formats.get(path.suffix, "JPEG")
            tile.save()
        finally:
            bpy.data.images.remove(tile)


def _tile_path(path: Path, number: int) -> Path:
    row, column = divmod(number - _FIRST_TILE, _COLUMNS)
    name = path.name.replace(TILE, str(number)).replace(UV_TILE, f"u{column + 1}_v{row + 1}")
    return path.with_name(name)
