"""The artist's settings. They belong to the person, so they are kept in the preferences."""

from typing import Any, cast

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty

_ADDON = __name__.rsplit(".", 2)[0]


def _changed(_settings: Any, context: Any) -> None:
    context.preferences.is_dirty = True
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


class TussockPickSettings(bpy.types.PropertyGroup):
    alpha_mode: EnumProperty(
        name="Alpha",
        description="When clicks pass through the transparent parts of materials",
        items=(
            ("AUTO", "As Shown", "When the viewport shows transparency"),
            ("ON", "Always", "Even where the viewport draws materials as solid"),
            ("OFF", "Never", "Every face counts as solid"),
        ),
        update=_changed,
    )
    alpha_threshold: FloatProperty(
        name="Threshold",
        description="Clicks pass through whatever has less alpha than this",
        default=0.5,
        min=0.0,
        max=1.0,
        subtype="FACTOR",
        update=_changed,
    )
    skip_glass: BoolProperty(
        name="Skip Glass",
        description="Clicks pass through materials that are mostly glass",
        update=_changed,
    )
    against: EnumProperty(
        name="Shape",
        description="What a click must meet",
        items=(
            ("SURFACE", "Surface", "The faces themselves"),
            ("BOX", "Box", "Each object's bounding box, so a click in a hole selects it too"),
            ("SPHERE", "Sphere", "Each object's bounding sphere"),
        ),
        update=_changed,
    )
    method: EnumProperty(
        name="Method",
        description="How a click finds the surface",
        items=(
            ("AUTO", "Automatic", "Whichever is fastest for the job"),
            ("OCTREE", "Octree", "Follow a ray. This needs no graphics card"),
            ("GPU", "GPU", "Draw the whole scene's ids offscreen"),
            ("HYBRID", "Hybrid", "Draw only what the octree finds near the mouse"),
        ),
        update=_changed,
    )
    radius: IntProperty(
        name="Radius",
        description="How far a click may miss a thin blade or wire and still pick it",
        min=0,
        max=50,
        subtype="PIXEL",
        update=_changed,
    )
    highlight: EnumProperty(
        name="Highlight",
        description="What lights up under the mouse",
        items=(
            ("OBJECT", "Object", "The whole object, with everything that it scatters"),
            ("INSTANCE", "Instance", "The one scattered copy, or else the object"),
            ("FACE", "Face", "The one face"),
            ("NONE", "Nothing", "Do no work until a click"),
        ),
        default="INSTANCE",
        update=_changed,
    )
    align_cursor: BoolProperty(
        name="Align 3D Cursor",
        description="When placing the 3D cursor, turn its Z axis to the surface's normal",
        update=_changed,
    )
    show_octree: BoolProperty(
        name="Show Octree", description="Draw the index's boxes in the viewport", update=_changed
    )
    octree_level: EnumProperty(
        name="Tree",
        description="Which of the index's two levels to draw",
        items=(
            ("SCENE", "Scene", "The tree over all objects and instances"),
            ("MESH", "Active Mesh", "The tree over the active object's triangles"),
        ),
        update=_changed,
    )
    octree_depth: IntProperty(
        name="Depth",
        description="How many steps below the root the boxes lie",
        default=2,
        min=0,
        max=16,
        update=_changed,
    )


class TussockPreferences(bpy.types.AddonPreferences):
    bl_idname = _ADDON

    pick: PointerProperty(type=TussockPickSettings)

    def draw(self, _context: Any) -> None:
        self.layout.label(text="The settings are in the 3D viewport's sidebar, under Tussock.")


def pick_settings(context: Any) -> TussockPickSettings:
    entry = context.preferences.addons.get(_ADDON)
    # Registered from a script, Tussock has no entry in the preferences.
    settings: TussockPickSettings = (
        entry.preferences.pick if entry else context.window_manager.tussock_pick
    )
    return settings


def register() -> None:
    bpy.utils.register_class(TussockPickSettings)
    bpy.utils.register_class(TussockPreferences)
    manager: Any = bpy.types.WindowManager
    manager.tussock_pick = cast(Any, PointerProperty)(type=TussockPickSettings)


def unregister() -> None:
    manager: Any = bpy.types.WindowManager
    del manager.tussock_pick
    bpy.utils.unregister_class(TussockPreferences)
    bpy.utils.unregister_class(TussockPickSettings)
