"""One export, from the path to the delivered files."""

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

# Each has `why_unavailable`, `properties_in` and `write`.
_WRITERS: dict[str, Any] = {"gltf": gltf, "fbx": fbx, "usd": usd}


class LevelExport(NamedTuple):
    """`paths` starts with the level's own file. `notes` says what that could not carry."""

    paths: list[Path]
    objects: int
    instances: int
    shapes: int
    plants: int
    notes: list[str]


def why_unavailable(kind: str) -> str | None:
    """Why this Blender cannot write "gltf", "fbx" or "usd", as a sentence."""
    reason: str | None = _WRITERS[kind].why_unavailable()
    return reason


def export(
    scene: Any, path: Any, options: ExportOptions, collision: CollisionExport, foliage: PlantExport
) -> LevelExport:
    target, options = files.resolve(path), options.checked()
    if (kind := FORMATS.get(target.suffix.lower())) is None:
        raise InvalidArgumentError(f"{target.name} must end in one of {', '.join(FORMATS)}.")
    if reason := why_unavailable(kind):
        raise TussockError(reason)
    if bpy.context.mode != "OBJECT":
        raise TussockError("An export needs Object Mode. Switch to it first.")
    with (
        files.drafting(target) as (draft, paths),
        in_scene(scene),
        progress.on_cursor() as report,
        TemporaryEdits() as changes,
    ):
        side_files = SideFiles(target, draft.parent, _earlier_properties(kind, target))
        exported = scene.objects if options.objects is None else options.objects
        regrown = renumbering.warnings(scene, exported) if options.detail == "render" else {}
        # The exporters add a suffix of their own to one in capitals.
        plan = ExportPlan(
            changes, draft.with_suffix(draft.suffix.lower()), kind, options, side_files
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
        _WRITERS[kind].write(temporary, options)
        plan.path.replace(draft)
        losses.of_the_written(plan, temporary.objects)
    notes = [*regrown.values(), *plan.notes, *side_files.notes]
    return LevelExport(paths, *counts, shapes.count, plants.count, list(dict.fromkeys(notes)))


def _earlier_properties(kind: str, target: Path) -> dict[str, Any]:
    """Tussock's own, from the file that is to be replaced. That may be no level at all."""
    try:
        return dict(_WRITERS[kind].properties_in(target)) if target.is_file() else {}
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}
