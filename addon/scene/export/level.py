"""One export, from the path to the delivered files."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import bpy

from ...spatial.errors import InvalidArgumentError, TussockError
from .. import files, progress
from ..temporary import Changes, in_scene
from . import fbx, gltf, usd
from .assembly import Assembly
from .options import FORMATS, Options
from .stage import Stage

FORMAT_VERSION = 1

_WRITERS = {"gltf": gltf.write, "fbx": fbx.write, "usd": usd.write}
_OBSTACLES = {"gltf": gltf.obstacle, "fbx": fbx.obstacle, "usd": usd.obstacle}
_UNWRITTEN_TYPES = ("CURVES", "POINTCLOUD", "VOLUME", "GPENCIL", "GREASEPENCIL")


class LevelExport(NamedTuple):
    """`paths` starts with the level's own file. `notes` says what that could not carry."""

    paths: list[Path]
    objects: int
    instances: int
    shapes: int
    plants: int
    notes: list[str]


class Feature(Protocol):
    def prepare(self, stage: Stage) -> None:
        """Change the scene, before it is read."""

    def describe(self, stage: Stage) -> int:
        """Add its data to what was read, and say for how many things."""


def obstacle(kind: str) -> str | None:
    """Why this Blender cannot write "gltf", "fbx" or "usd", as a sentence."""
    return _OBSTACLES[kind]()


def export(scene: Any, path: Any, options: Options, features: Sequence[Feature]) -> LevelExport:
    """`features` are collision and foliage, in that order."""
    target, options = files.resolve(path), options.checked()
    if (kind := FORMATS.get(target.suffix.lower())) is None:
        raise InvalidArgumentError(f"{target.name} must end in one of {', '.join(FORMATS)}.")
    if reason := obstacle(kind):
        raise TussockError(reason)
    if bpy.context.mode != "OBJECT":
        raise TussockError("An export needs Object Mode. Switch to it first.")
    with (
        files.drafting(target) as (draft, paths),
        in_scene(scene),
        progress.on_cursor() as report,
        Changes() as changes,
    ):
        # The exporters add a suffix of their own to one in capitals.
        stage = Stage(changes, draft.with_suffix(draft.suffix.lower()), kind, options)
        stage.properties["format_version"] = FORMAT_VERSION
        for feature in features:
            feature.prepare(stage)
        stage.read()
        report(0.2)
        shapes, plants = (feature.describe(stage) for feature in features)
        report(0.4)
        _note_losses(stage)
        assembly = Assembly(stage)
        counts = len(stage.nodes), assembly.instances
        report(0.5)
        _WRITERS[kind](assembly, options)
        stage.path.replace(draft)
        _note_crowded_meshes(assembly)
    return LevelExport(paths, *counts, shapes, plants, list(dict.fromkeys(stage.notes)))


def _note_losses(stage: Stage) -> None:
    objects = [obj for obj in stage.nodes if obj in stage.rendered]
    if not stage.options.animation:
        stage.note(
            "Animation is off, so these are written as they stand now",
            (
                obj.name
                for obj in objects
                if _is_animated(obj) and not (obj.field and obj.field.type != "NONE")
            ),
        )
    stage.note(
        "Modifiers are as in the viewport, which differs from a render for",
        (o.name for o in objects if any(m.show_viewport != m.show_render for m in o.modifiers)),
    )
    stage.note(
        "Applying their modifiers loses the shape keys of",
        (o.name for o in objects if o.type == "MESH" and o.data.shape_keys and _is_modified(o)),
    )
    stage.note(
        "Not meshes, so only their places are written",
        (obj.name for obj in objects if obj.type in _UNWRITTEN_TYPES and obj not in stage.placers),
    )


def _note_crowded_meshes(assembly: Assembly) -> None:
    def names(key: str, wanted: int) -> list[str]:
        pairs = assembly.objects.items()
        return [obj.name for node, obj in pairs if node.properties.get(key, wanted) != wanted]

    stage = assembly.stage
    stage.note(
        "Most engines read one color set, and the plants' data is behind the mesh's own unless "
        "it is put first",
        names("color_set", 0) if stage.format != "usd" else (),
    )
    stage.note(
        f"Their own UV maps move the plants' data past set {stage.options.first_uv}",
        names("uv_set", stage.options.first_uv),
    )


def _is_animated(obj: Any) -> bool:
    return bool((data := obj.animation_data) and (data.action or data.nla_tracks))


def _is_modified(obj: Any) -> bool:
    return any(each.show_viewport and each.type != "ARMATURE" for each in obj.modifiers)
