"""Plays a baked force texture in place of the fields and sources that it was baked from."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ..scene import files
from ..spatial.errors import TussockError
from . import force_file, sources, stack, textures
from .nodes import lists


def start(obj: Any, path: Any) -> Any:
    """Returns the projector."""
    stack.checked_modifier(obj)
    resolved = files.resolve(path)
    sheet = force_file.parse(files.read(resolved, force_file.LARGEST_FILE), resolved.name)
    for name in sheet.files():
        if not files.find(resolved.parent, name):
            raise TussockError(f"{name} is missing from {resolved.parent}. Bake it again.")
    image, _ = textures.load(str(resolved.with_name(sheet.file)))
    # A sequence has no size until one of its frames is shown.
    image.source, tiles = "FILE", sheet.flipbook or (1, 1)
    if image.size[:] != (tiles[0] * sheet.size[0], tiles[1] * sheet.size[1]):
        bpy.data.images.remove(image)
        raise TussockError(f"{sheet.file} is not of the size that {resolved.name} gives for it.")
    image.source = "FILE" if sheet.flipbook or sheet.frames == 1 else "SEQUENCE"
    textures.prepare(image)
    textures.mark_as_played(image)
    stop(obj)
    low, high = np.array(sheet.bounds)
    middle = [*((low + high) / 2), obj.matrix_world.translation.z]
    projector = textures.projector_at(resolved.stem, middle, (high - low) / 2)
    values = {
        "Image": image,
        "Strength": sheet.scale,
        "First Frame": sheet.first_frame,
        "Frames": sheet.frames,
        "Columns and Rows": (*tiles, 1),
        "Half Texel": (0.5 / sheet.size[0], 0.5 / sheet.size[1], 0),
    }
    sources.add(obj, "baked_forces", projector, values)
    return projector


def stop(obj: Any) -> None:
    if nodes_of(stack.checked_modifier(obj).node_group):
        group = stack.own_group(obj)
        sources.remove(group, nodes_of(group))


def nodes_of(group: Any) -> list[Any]:
    return lists.baked_forces(stack.list_of(group, lists.SOURCES))
