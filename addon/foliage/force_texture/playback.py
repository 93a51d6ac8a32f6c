"""Plays a baked force texture in place of the fields and sources that it was baked from."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...blender import files
from ...core.errors import TussockError
from .. import modifier, sources
from ..nodes import lists
from . import file, images
from .file import Sheet

# On the image: the name of its .json file, and that file's sheet as it was last followed.
_FILE, _SHEET = "_tussock_bake_file", "_tussock_bake_sheet"


def start(obj: Any, path: Any) -> Any:
    """Starts playing the bake at `path`, and returns its projector."""
    modifier.checked_modifier(obj)
    resolved = files.resolve(path)
    sheet = _read(resolved)
    image = _image(resolved, sheet)
    stop(obj)
    middle, halves = _area(sheet)
    projector = images.projector_at(
        resolved.stem, [*middle, obj.matrix_world.translation.z], halves
    )
    values = {"Image": image, "Strength": sheet.scale, "First Frame": sheet.first_frame}
    sources.add(obj, "baked_forces", projector, values | _layout(sheet))
    return projector


def players_of(path: Path) -> list[Any]:
    """Returns every node that plays the bake at `path`. Call this before replacing the bake."""
    groups = (g for g in bpy.data.node_groups if lists.SOURCES.made(g) and not g.library)
    found = [node for group in groups for node in lists.baked_forces(group) if _path(node) == path]
    for node in found:
        if _followed(node) is None:
            with suppress(TussockError):
                _remember(node.inputs["Image"].default_value, path, _read(path))
    return found


def follow(node: Any) -> None:
    """Reads a node's bake again, and keeps the artist's changes to strength, position and start."""
    path = _path(node)
    assert path is not None
    sheet = _read(path)
    old, (image, projector) = _followed(node), images.used_by(node)
    inputs = node.inputs
    for name, value in ({"Image": _image(path, sheet)} | _layout(sheet)).items():
        inputs[name].default_value = value
    images.drop_if_unused(image, None)
    if old is None:
        inputs["Strength"].default_value = sheet.scale
        inputs["First Frame"].default_value = sheet.first_frame
    else:
        inputs["Strength"].default_value *= sheet.scale / (old.scale or 1.0)
        inputs["First Frame"].default_value += sheet.first_frame - old.first_frame
    if projector and not projector.library:
        (middle, halves), location, size = _area(sheet), projector.location, projector.scale
        old_middle, old_halves = _area(old) if old else (np.array(location.xy), np.array(size.xy))
        location.xy = np.array(location.xy) + middle - old_middle
        size.xy = np.array(size.xy) * halves / old_halves


def follow_changed(group: Any) -> None:
    """Follows each changed bake of a modifier's group. `problems` reports unreadable ones."""
    for node in nodes_of(group):
        with suppress(TussockError):
            if not node.id_data.library and _has_changed(node):
                follow(node)


def problems(group: Any) -> Iterator[str]:
    for node in nodes_of(group):
        try:
            if _has_changed(node):
                yield "The force texture that plays has been baked again. Play it again."
        except TussockError as error:
            yield f"The force texture that plays is incomplete. {error}"


def _has_changed(node: Any) -> bool:
    image, path = node.inputs["Image"].default_value, _path(node)
    if image is None or path is None:
        raise TussockError("Its image has been deleted. Play it again.")
    if image.packed_file:
        return False
    sheet, old = _read(path, ends_only=True), _followed(node)
    if old:
        return sheet != old
    # A player from 0.1.0 has only its inputs to go by.
    layout = _layout(sheet).items()
    return not all(np.allclose(node.inputs[name].default_value, value) for name, value in layout)


def _read(path: Path, ends_only: bool = False) -> Sheet:
    sheet = file.parse(files.read(path, file.MAX_FILE_BYTES), path.name)
    names = sheet.files()
    for name in (names[0], names[-1]) if ends_only else names:
        if not files.find(path.parent, name):
            raise TussockError(f"{name} is missing from {path.parent}. Bake it again.")
    return sheet


def _image(path: Path, sheet: Sheet) -> Any:
    image, _ = images.load(str(path.with_name(sheet.file)))
    # A sequence has no size until one of its frames is shown.
    image.source, tiles = "FILE", sheet.flipbook or (1, 1)
    if image.size[:] != (tiles[0] * sheet.size[0], tiles[1] * sheet.size[1]):
        bpy.data.images.remove(image)
        raise TussockError(f"{sheet.file} is not of the size that {path.name} gives for it.")
    image.source = "FILE" if sheet.flipbook or sheet.frames == 1 else "SEQUENCE"
    images.prepare(image)
    images.mark_as_played(image)
    _remember(image, path, sheet)
    return image


def _remember(image: Any, path: Path, sheet: Sheet) -> None:
    image[_FILE], image[_SHEET] = path.name, file.text(sheet, 1.0, 0.0).decode()


def _followed(node: Any) -> Sheet | None:
    text = node.inputs["Image"].default_value.get(_SHEET)
    return file.parse(text.encode(), "The bake's record") if isinstance(text, str) else None


def _path(node: Any) -> Path | None:
    """Returns the path of the node's .json file, which is beside the image."""
    if (image := node.inputs["Image"].default_value) is None:
        return None
    file = Path(bpy.path.abspath(bpy.path.native_pathsep(image.filepath), library=image.library))
    return file.resolve().parent / str(image.get(_FILE, re.sub("_0001$", "", file.stem) + ".json"))


def _layout(sheet: Sheet) -> dict[str, Any]:
    return {
        "Frames": sheet.frames,
        "Columns and Rows": (*(sheet.flipbook or (1, 1)), 1),
        "Half Texel": (0.5 / sheet.size[0], 0.5 / sheet.size[1], 0),
    }


def _area(sheet: Sheet) -> tuple[Any, Any]:
    """Returns the middle of the sheet's bounds, and half their size."""
    low, high = np.array(sheet.bounds)
    return (low + high) / 2, (high - low) / 2


def stop(obj: Any) -> None:
    if nodes_of(modifier.checked_modifier(obj).node_group):
        group = modifier.own_group(obj)
        sources.remove(group, nodes_of(group))


def nodes_of(group: Any) -> list[Any]:
    return lists.baked_forces(modifier.list_of(group, lists.SOURCES))
