"""Writes a level for Godot: a .glb file whose `tussock_godot` extra the import script reads."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ....blender.units import metres_per_unit
from ....collision.model.level import Level
from ....foliage import force_fields
from ...feature_data import FeatureData
from ...instancers import ExportNode
from ...options import ExportOptions
from ...plan import ExportPlan
from ...temporary_scene import NUMBER, TemporaryScene
from ...writers import gltf
from ...writers.gltf_file import GltfFile
from ..engine import Engine
from . import addon_files, import_settings, project, scatters
from .bodies import GodotBodies
from .winds import Winds

# A level with no arching plants is written as version 1, which older scripts can read.
FORMAT_VERSION = 2


class Godot(Engine):
    title, suffixes = "Godot", (".glb",)

    def __init__(self, target: Path, options: ExportOptions) -> None:
        # Godot's shaders get sets 0 and 1 as UV and UV2, and the rest as CUSTOM0 to CUSTOM2.
        super().__init__(target, options._replace(first_uv=2))
        self._project = project.around(target)
        self.draft_folder = self._project.folder
        self.project_files, self._notes = addon_files.updates(
            self._project.folder, options.replace_edited
        )
        self.project_files |= import_settings.update(target, options.replace_edited)
        self._notes += self._project.notes()
        # The export enables collections, after which their fields would count.
        self._fields = force_fields.in_view_layer(bpy.context.view_layer)
        self._names = {obj: obj.name for obj in bpy.data.objects}
        self._bodies: GodotBodies | None = None

    def add_colliders(self, plan: ExportPlan, level: Level, layout: str) -> FeatureData:
        self._bodies = GodotBodies(plan, level)
        if self._bodies.count:
            changed, notes = self._project.with_layer_names(level.table)
            self.project_files |= changed
            plan.notes += notes
        return FeatureData(count=self._bodies.count)

    def write(self, temporary: TemporaryScene, foliage_owners: list[Any]) -> None:
        plan = temporary.plan
        plan.notes += self._notes
        # The level's camera would take over from the player's.
        file = gltf.exported(
            temporary, export_cameras=False, export_import_convert_lighting_mode="COMPAT"
        )
        gltf.finish(file, temporary, partial(self._describe, file, temporary, foliage_owners))

    def _describe(
        self,
        file: GltfFile,
        temporary: TemporaryScene,
        foliage_owners: list[Any],
        entries: dict[ExportNode, Any],
    ) -> None:
        plan = temporary.plan
        for node, entry in entries.items():
            entry["extras"][NUMBER] = node.number
        _add_missing_uvs(file)
        winds = Winds(plan, file, foliage_owners, self._fields, self._names)
        has_species = any("opens" in node.properties for node in entries)
        plan.properties["godot"] = {
            "format_version": FORMAT_VERSION if has_species else 1,
            # Godot imports a level again only if the level has changed.
            "scripts": addon_files.digest(),
            **scatters.describe(temporary, file, entries, winds),
            **winds.describe(entries),
            "collision": self._bodies.describe(file, entries) if self._bodies else {},
        }
        if (unit := metres_per_unit(plan.scene)) != 1:
            nodes, scene = file.content["nodes"], file.content["scenes"][0]
            nodes.append({"name": "Units", "scale": [unit] * 3, "children": scene["nodes"]})
            scene["nodes"] = [len(nodes) - 1]


def _add_missing_uvs(file: GltfFile) -> None:
    """Godot reports an error for a mesh that has shape keys and no UV map."""
    for primitive in (
        each for mesh in file.content.get("meshes", ()) for each in mesh["primitives"]
    ):
        attributes = primitive["attributes"]
        if "targets" in primitive and "TEXCOORD_0" not in attributes:
            count = file.content["accessors"][attributes["POSITION"]]["count"]
            attributes["TEXCOORD_0"] = file.add_accessor(np.zeros((count, 2)))
