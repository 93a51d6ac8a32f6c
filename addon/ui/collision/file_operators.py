"""File > Export and File > Import."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ...collision.io import export_json, import_project
from ...collision.world import CollisionWorld
from .. import last_results
from ..in_steps import InSteps
from ..operator_base import (
    DETAIL_SETTINGS,
    FileToRead,
    FileToWrite,
    FolderOrFileToRead,
    InObjectMode,
    amount,
    tell,
)
from ..preferences import collision_settings
from ..preferences.collision import LAYOUT_ITEMS
from ..sidebar import paragraph
from .base import OnGroups, OnWorld


class TUSSOCK_OT_export_collision(InSteps, FileToWrite, bpy.types.Operator):
    """Write the level's groups, bodies and shapes as JSON, with a C++ header for PhysX"""

    bl_idname = "tussock.export_collision"
    bl_label = "Export Collision"
    bl_options = {"PRESET"}
    suffix, doing, patience = ".json", "Exporting collision", 1.0

    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})
    word_layout: EnumProperty(
        name="Layout", description="The filter shader that the words are for", items=LAYOUT_ITEMS
    )
    up: EnumProperty(
        name="Up",
        description="The game's up axis. Both are right-handed",
        items=(("Z", "Z", "As in Blender"), ("Y", "Y", "As in glTF")),
    )
    units: EnumProperty(
        name="Units",
        description="The game's unit of length",
        items=(
            ("M", "Metres", "Lengths in metres"),
            ("CM", "Centimetres", "Lengths in centimetres"),
        ),
    )
    detail: EnumProperty(**DETAIL_SETTINGS)
    write_header: BoolProperty(
        name="C++ Header",
        description="Also write the groups and the filter shader, to the same name with .h",
        default=True,
    )
    ignored_pairs: EnumProperty(
        name="Ignored Pairs",
        description="What the header's shader does with a pair that is ignored",
        items=(
            ("SUPPRESS", "Suppress", "The pair is filtered again when its words change"),
            ("KILL", "Kill", "Cheaper, but ignored until the game calls resetFiltering"),
        ),
    )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if not self.properties.is_property_set("word_layout", ghost=False):
            self.word_layout = collision_settings(context).word_layout
        self.is_interactive = True
        return super().invoke(context, event)

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        for name in "word_layout", "up", "units", "detail", "write_header":
            layout.prop(self, name)
        row = layout.row()
        row.active = self.write_header and self.word_layout == "MASK"
        row.prop(self, "ignored_pairs")

    def steps(self, context: Any) -> Any:
        path = self.chosen_path()
        header, self._notes = export_json.header_beside(path) if self.write_header else (None, [])
        options = export_json.JsonOptions(
            self.word_layout.lower(),
            self.up,
            self.units.lower(),
            self.ignored_pairs.lower(),
            self.detail.lower(),
        )
        return export_json.steps(context.scene, path, header, options)

    def finish(self, context: Any, result: Any) -> None:
        notes = last_results.of(context.scene).export_notes = self._notes + result.notes
        names = " and ".join(each.name for each in result.paths)
        tell(self, f"Wrote {amount(result.shapes, 'shape')} to {names}", notes)


class TUSSOCK_OT_import_collision(FileToRead, OnWorld, InObjectMode):
    """Read an exported level. Objects are matched by name, and missing objects are created"""

    bl_idname = "tussock.import_collision"
    bl_label = "Import Collision"
    bl_options = {"UNDO"}
    suffix = ".json"

    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})
    groups_only: BoolProperty(
        name="Groups Only", description="Import the groups and the matrix, and change no object"
    )

    def act_on(self, context: Any, world: CollisionWorld) -> None:
        result = (world.import_groups if self.groups_only else world.import_level)(self.filepath)
        changed = f"{amount(result.updated, 'object')} updated and {result.created:,} made"
        tell(self, f"{amount(result.groups, 'group')}, {changed}", result.notes)


class TUSSOCK_OT_import_game_groups(FolderOrFileToRead, OnGroups):
    """Import the groups of a Unity, Godot or Unreal project: its folder, or its settings file"""

    bl_idname = "tussock.import_game_groups"
    bl_label = "Import Groups"

    filter_glob: StringProperty(
        default=";".join(f"*{suffix}" for suffix in import_project.SUFFIXES), options={"HIDDEN"}
    )

    def draw(self, context: Any) -> None:
        text = "Open the folder of a Unity, Godot or Unreal project. The project is only read."
        paragraph(self.layout, context, text)

    def act_on(self, context: Any, world: CollisionWorld) -> None:
        result = world.import_groups(self.chosen_path())
        last_results.of(context.scene).import_notes = result.notes
        tell(self, f"Imported {amount(result.groups, 'group')}", result.notes)


CLASSES = (TUSSOCK_OT_export_collision, TUSSOCK_OT_import_collision, TUSSOCK_OT_import_game_groups)
