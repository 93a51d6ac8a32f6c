"""Runs one export, from checking the path to delivering the files."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import bpy

from ..blender import files, progress
from ..blender.temporary import TemporaryEdits, in_scene
from ..core.errors import InvalidArgumentError, TussockError
from ..scene import renumbering
from . import losses
from .collision.properties import CollisionExport
from .foliage.plants import PlantExport
from .options import FORMATS, ExportOptions
from .plan import ExportPlan
from .side_files import SideFiles
from .temporary_scene import TemporaryScene
from .writers import fbx, gltf, usd

FORMAT_VERSION = 1

# Each writer module has `why_unavailable`, `properties_in` and `write`.
_WRITERS: dict[str, Any] = {"gltf": gltf, "fbx": fbx, "usd": usd}


class LevelExport(NamedTuple):
    """The result of `export_level`.

    `paths` lists the files written, with the level's own file first. `objects`, `instances`,
    `shapes` and `plants` count what the level holds. `notes` says what the format could not carry.
    """

    paths: list[Path]
    objects: int
    instances: int
    shapes: int
    plants: int
    notes: list[str]


def why_unavailable(file_format: str) -> str | None:
    """Returns a sentence on why this Blender cannot write "gltf", "fbx" or "usd", or None."""
    reason: str | None = _WRITERS[file_format].why_unavailable()
    return reason


def export(
    scene: Any, path: Any, options: ExportOptions, collision: CollisionExport, foliage: PlantExport
) -> LevelExport:
    target, options = files.resolve(path), options.checked()
    if (file_format := FORMATS.get(target.suffix.lower())) is None:
        raise InvalidArgumentError(f"{target.name} must end in one of {', '.join(FORMATS)}.")
    if reason := why_unavailable(file_format):
        raise TussockError(reason)
    if bpy.context.mode != "OBJECT":
        raise TussockError("An export needs Object Mode. Switch to it first.")
    with (
        files.drafting(target) as (draft, paths),
        in_scene(scene),
        progress.on_cursor() as report,
        TemporaryEdits() as changes,
    ):
        side_files = SideFiles(target, draft.parent, _earlier_properties(file_format, target))
        exported = scene.objects if options.objects is None else options.objects
        regrown = renumbering.warnings(scene, exported) if options.detail == "render" else {}
        # The exporters add a second suffix to a suffix in capitals.
        plan = ExportPlan(
            changes, draft.with_suffix(draft.suffix.lower()), file_format, options, side_files
        )
        plan.properties["format_version"] = FORMAT_VERSION
        plan.keep(collision.objects_in(scene))
        foliage.mark_plants(plan)
        plan.read()
        report(0.2)
        shapes = collision.data_for(plan)
        plants = foliage.data_for(plan, shapes.colliders)
        plan.add(shapes)
        plan.add(plants)
        report(0.4)
        losses.of_the_scene(plan)
        temporary = TemporaryScene(plan)
        counts = len(plan.nodes), temporary.instances
        report(0.5)
        _WRITERS[file_format].write(temporary, options)
        plan.path.replace(draft)
        losses.of_the_written(plan, temporary.objects)
    notes = [*regrown.values(), *plan.notes, *side_files.notes]
    return LevelExport(paths, *counts, shapes.count, plants.count, list(dict.fromkeys(notes)))


def _earlier_properties(file_format: str, target: Path) -> dict[str, Any]:
    """Reads Tussock's properties from the file to be replaced, which may not be a level at all."""
    try:
        return dict(_WRITERS[file_format].properties_in(target)) if target.is_file() else {}
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}
