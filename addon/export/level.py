"""Runs one export, from checking the path to delivering the files."""

from __future__ import annotations

from collections.abc import Generator
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from ..blender import animation, files
from ..blender.temporary import TemporaryEdits, in_scene
from ..core.errors import TussockError
from ..scene import lost_edits
from . import losses
from .collision.properties import CollisionExport
from .engines.engine import Engine
from .engines.godot.level import Godot
from .engines.unity import Unity
from .engines.unreal.level import Unreal
from .feature_data import FeatureData
from .foliage.plants import PlantExport
from .options import FORMATS, ExportOptions
from .plan import ExportPlan
from .side_files import SideFiles
from .temporary_scene import TemporaryScene
from .writers import WRITERS

FORMAT_VERSION = 1

ENGINES: dict[str, type[Engine]] = {
    "generic": Engine,
    "godot": Godot,
    "unity": Unity,
    "unreal": Unreal,
}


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

    @property
    def scene(self) -> Path:
        """The file that the game loads."""
        return self.paths[0]


def why_unavailable(file_format: str) -> str | None:
    """Returns a sentence on why this Blender cannot write "gltf", "fbx" or "usd", or None."""
    reason: str | None = WRITERS[file_format].why_unavailable()
    return reason


def is_another_file(path: Path) -> bool:
    """Returns whether a glTF file is at `path` that no export of Tussock's wrote."""
    is_gltf = path.is_file() and FORMATS.get(path.suffix.lower()) == "gltf"
    return is_gltf and "format_version" not in _earlier_properties("gltf", path)


def steps(
    scene: Any, path: Any, options: ExportOptions, collision: CollisionExport, foliage: PlantExport
) -> Generator[float, None, LevelExport]:
    """Exports, and yields the progress. Closing it early changes no file and nothing in Blender."""
    target, options = files.resolve(path), options.checked()
    with in_scene(scene):
        engine = ENGINES[options.engine](target, options)
    file_format, options = FORMATS[target.suffix.lower()], engine.options
    if reason := why_unavailable(file_format):
        raise TussockError(reason)
    if bpy.context.mode != "OBJECT":
        raise TussockError("An export needs Object Mode. Switch to it first.")
    with (
        files.drafting(target, engine.draft_folder, engine.project_files) as (draft, paths),
        in_scene(scene),
        TemporaryEdits() as at_last,
        TemporaryEdits() as changes,
    ):
        # Apart from the other edits, so that the level is evaluated only once they are all gone.
        at_last.keep_unkeyed(animation.blocks())
        side_files = SideFiles(target, draft.parent, _earlier_properties(file_format, target))
        exported = scene.objects[:] if options.objects is None else options.objects
        lost = lost_edits.of_removal_lists(scene, exported, options.detail)
        # The exporters add a second suffix to a suffix in capitals.
        plan = ExportPlan(
            changes, draft.with_suffix(draft.suffix.lower()), file_format, options, side_files
        )
        plan.properties["format_version"] = FORMAT_VERSION
        plan.keep(collision.objects_in(scene))
        foliage.put_at_rest(plan)
        # This evaluates the level, which is quickest with no foliage and no marks.
        lost = lost_edits.in_order(lost_edits.of_edits(exported, options.detail) | lost)
        foliage.mark_plants(plan)
        plan.read(collision.followers_in(plan))
        yield 0.4
        level = collision.level_of(plan)
        shapes = engine.add_colliders(plan, level, collision.layout) if level else FeatureData()
        yield 0.5
        plants = foliage.data_for(plan, shapes.colliders)
        plan.add(shapes)
        plan.add(plants)
        losses.of_the_scene(plan)
        temporary = TemporaryScene(plan)
        counts = len(plan.nodes), temporary.instances
        yield 0.6
        engine.write(temporary, foliage.owners)
        plan.path.replace(draft)
        losses.of_the_written(plan, temporary.names())
        changes.close()
        at_last.close()
        yield 0.99
    notes = [*lost.values(), *plan.notes, *side_files.notes]
    return LevelExport(paths, *counts, shapes.count, plants.count, list(dict.fromkeys(notes)))


def _earlier_properties(file_format: str, target: Path) -> dict[str, Any]:
    """Reads Tussock's properties from the file to be replaced, which may not be a level at all."""
    try:
        return dict(WRITERS[file_format].properties_in(target)) if target.is_file() else {}
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}
