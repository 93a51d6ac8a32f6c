"""Draws Export Level's options in the file browser."""

from __future__ import annotations

from typing import Any

from ...blender import files
from ...core.errors import TussockError
from ...core.messages import quoted
from ...export.options import FORMATS
from ..sidebar import paragraph

_ADVANCED = {
    "GENERIC": ("instances", "word_layout", "first_uv", "color_first", "chunk_size", "bends"),
    "GODOT": ("chunk_size",),
    "UNITY": ("word_layout", "chunk_size"),
    "UNREAL": ("word_layout", "chunk_size"),
}


def draw(operator: Any, context: Any) -> None:
    from ...export import level

    layout, file_format = operator.layout, FORMATS[operator.suffix]
    layout.use_property_split, layout.use_property_decorate = True, False
    layout.prop(operator, "engine")
    if operator.engine == "GENERIC":
        layout.prop(operator, "file_format")
    if reason := level.why_unavailable(file_format):
        _alert(layout, context, reason)
    if operator.engine == "GODOT":
        _draw_project(operator, context)
        layout.prop(operator, "draw_distance")
    column = layout.column(heading="Include")
    for name in "use_selection", "collision", "foliage", "animation":
        column.prop(operator, name)
    layout.prop(operator, "detail")
    header, body = layout.panel("tussock_export_advanced", default_closed=True)
    header.label(text="Advanced")
    if body:
        for name in _ADVANCED[operator.engine]:
            if name != "instances" or file_format == "gltf":
                body.prop(operator, name)


def _draw_project(operator: Any, context: Any) -> None:
    """Says whether the chosen place is in a project, and which files are edited there."""
    from ...export.engines.godot import addon_files, import_settings, project

    layout = operator.layout
    try:
        path = files.resolve(operator.filepath)
        folder = project.around(path).folder
        edited = addon_files.edited(folder)
        if import_settings.other_script(path):
            edited.append(f"{path.name}.import")
    except TussockError as error:
        _alert(layout, context, str(error))
        return
    layout.label(text=f"Project: {folder.name}", icon="CHECKMARK", translate=False)
    if edited:
        paragraph(layout.box(), context, f"These have been edited: {quoted(edited)}.")
        layout.prop(operator, "replace_edited")


def _alert(layout: Any, context: Any, text: str) -> None:
    box = layout.box()
    box.alert = True
    paragraph(box, context, text)
