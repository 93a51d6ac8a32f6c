"""The operators that act on one pixel of a viewport."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, IntVectorProperty

from ..operator_base import run
from . import selection, targets

_MAX_LISTED = 40


def _mode_property() -> Any:
    return EnumProperty(
        name="Mode",
        description="What happens to the selection",
        items=(
            ("SET", "Set", "Select only the clicked item"),
            ("ADD", "Extend", "Add the clicked item to the selection"),
            ("SUB", "Subtract", "Remove the clicked item from the selection"),
            ("TOGGLE", "Toggle", "Select the clicked item, or deselect it if already active"),
        ),
        options={"SKIP_SAVE"},
    )


def _select_scatter_property() -> Any:
    return BoolProperty(
        name="Select Scatter",
        description="When picking an instance, also select the object that scatters it",
        default=True,
        options={"SKIP_SAVE"},
    )


class _AtPixel(bpy.types.Operator):
    location: IntVectorProperty(
        name="Location",
        description="The pixel, from the viewport's bottom left corner",
        size=2,
        options={"SKIP_SAVE"},
    )
    wait_for_click: BoolProperty(
        name="Wait for Click",
        description="Let the next click give the location",
        options={"SKIP_SAVE", "HIDDEN"},
    )

    @classmethod
    def poll(cls, context: Any) -> bool:
        if not (context.area and context.area.type == "VIEW_3D"):
            cls.poll_message_set("Use this in a 3D viewport")
        elif context.mode != "OBJECT":
            cls.poll_message_set("Switch to Object Mode")
        else:
            return True
        return False

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if not self.wait_for_click:
            return self._at_mouse(context, event)
        context.window.cursor_modal_set("EYEDROPPER")
        context.workspace.status_text_set("Click in the viewport. Esc cancels.")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        if event.value != "PRESS" or event.type not in {"LEFTMOUSE", "RIGHTMOUSE", "ESC"}:
            navigates = event.type.startswith(("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NUMPAD"))
            return {"PASS_THROUGH"} if navigates else {"RUNNING_MODAL"}
        self.cancel(context)
        return self._at_mouse(context, event) if event.type == "LEFTMOUSE" else {"CANCELLED"}

    def cancel(self, context: Any) -> None:
        context.window.cursor_modal_restore()
        context.workspace.status_text_set(None)

    def _at_mouse(self, context: Any, event: Any) -> set[Any]:
        for region in context.area.regions:
            x, y = event.mouse_x - region.x, event.mouse_y - region.y
            if region.type == "WINDOW" and 0 <= x < region.width and 0 <= y < region.height:
                self.location = x, y
                with context.temp_override(region=region):
                    return self._clicked(context)
        return {"CANCELLED"}

    def _clicked(self, context: Any) -> set[Any]:
        return self.execute(context)


class TUSSOCK_OT_pick(_AtPixel):
    """Select what is under the mouse. Click again to go deeper"""

    bl_idname = "tussock.pick"
    bl_label = "Pick"
    bl_options = {"UNDO"}

    mode: _mode_property()
    depth: IntProperty(
        name="Depth",
        description="How many items under the mouse to skip, from the front",
        min=0,
        options={"SKIP_SAVE"},
    )
    select_scatter: _select_scatter_property()

    def execute(self, context: Any) -> set[Any]:
        x, y = self.location
        return run(
            self, lambda: selection.pick(context, x, y, self.depth, self.mode, self.select_scatter)
        )

    def _clicked(self, context: Any) -> set[Any]:
        def choose_depth() -> None:
            if not self.properties.is_property_set("depth"):
                x, y = self.location
                self.depth = selection.depth_for_click(context, x, y, self.mode)

        result = run(self, choose_depth)
        return self.execute(context) if "FINISHED" in result else result


class TUSSOCK_OT_pick_list(_AtPixel):
    """List everything under the mouse, nearest first, and choose one"""

    bl_idname = "tussock.pick_list"
    bl_label = "Pick from List"

    mode: _mode_property()
    select_scatter: _select_scatter_property()

    def execute(self, context: Any) -> set[Any]:
        return run(self, lambda: self._show(context))

    def _show(self, context: Any) -> bool:
        (x, y), mode, select_scatter = self.location, self.mode, self.select_scatter
        hits = [found.hit for found in targets.find(context, x, y, deep=True)]
        entries = [(targets.title(hit), _icon(hit)) for hit in hits]
        if not entries or bpy.app.background:
            self.report({"INFO"}, ", ".join(text for text, _ in entries) or "Nothing is here")
            return bool(entries)
        # In a meadow, keep the nearest plants and whatever else lies behind them.
        nearest = len(hits) if len(hits) <= _MAX_LISTED else _MAX_LISTED // 2
        shown = [d for d, hit in enumerate(hits) if d < nearest or not targets.is_scattered(hit)]
        del shown[_MAX_LISTED:]

        def draw(menu: Any, _context: Any) -> None:
            menu.layout.operator_context = "EXEC_DEFAULT"
            for depth in shown:
                text, icon = entries[depth]
                item = menu.layout.operator("tussock.pick", text=text, icon=icon, translate=False)
                item.location, item.depth, item.mode = (x, y), depth, mode
                item.select_scatter = select_scatter
            if len(shown) < len(entries):
                menu.layout.label(text=f"and {len(entries) - len(shown)} more")

        context.window_manager.popup_menu(draw, title="Under the Mouse")
        return True


class TUSSOCK_OT_place_cursor(_AtPixel):
    """Move the 3D cursor to the surface under the mouse, even on a locked object"""

    bl_idname = "tussock.place_cursor"
    bl_label = "Place 3D Cursor"
    bl_options = {"UNDO"}

    def execute(self, context: Any) -> set[Any]:
        x, y = self.location
        return run(self, lambda: selection.place_cursor(context, x, y))


def _icon(hit: Any) -> str:
    if hit.instance:
        return "PARTICLES" if targets.is_scattered(hit) else "OUTLINER_OB_GROUP_INSTANCE"
    layout_type: Any = bpy.types.UILayout
    icons = layout_type.bl_rna.functions["label"].parameters["icon"].enum_items
    name = f"OUTLINER_OB_{hit.object.type}"
    return name if name in icons else "OBJECT_DATA"


CLASSES = (TUSSOCK_OT_pick, TUSSOCK_OT_pick_list, TUSSOCK_OT_place_cursor)
