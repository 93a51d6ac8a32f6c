"""What Move, Rotate and Scale share: the drag, its preview, and storing the result."""

from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, BoolVectorProperty

from ....core.arrays import Floats
from ....editing import changes, moves
from ....editing.ground import Ground
from ....editing.plants import Plants
from ....picking.query import Query
from ....picking.view import View
from ... import drawing
from ...operator_base import run
from ...pick import tool as pick_tool
from ...preferences import surface_options
from .. import chosen
from . import preview
from .controls import Controls

_CONFIRMING = frozenset({"LEFTMOUSE", "RET", "NUMPAD_ENTER", "SPACE"})
_HINTS = (
    "Click, Enter: Confirm      Esc: Cancel      X, Y, Z: Axis      Shift: Precise      "
    "Ctrl: Snap      F: Follow Ground"
)
_SWITCHES = {"G": "move_instances", "R": "rotate_instances", "S": "scale_instances"}
_CLICK = 3
_GHOST = (*drawing.HOVERED, 0.6)


class PlantDrag:
    """The state of one drag. `pivot` is the point that the mouse leads, or turns about."""

    def __init__(self, context: Any, event: Any, pivot: Floats, axes: Any) -> None:
        self.region, self.area, self.window = context.region, context.area, context.window
        self.view = View.from_context(context, selectable_only=False)
        self.plants, self.pivot = chosen.get(context), pivot
        query = Query(surface_options(context, self.view), self.view)
        self.ghosts, self.ground = preview.Ghosts(query, self.plants), Ground()
        self.surfaces = Ground(rules=query)
        self.own_frame = moves.frames(self.plants[0].matrices[:1])[0]
        self.controls = Controls(self.mouse_of(event), axes)
        # The pivot's pixel. If that is behind the eye, the view's middle serves.
        middle = self.region.width / 2, self.region.height / 2
        self.anchor = np.array(self.view.project(pivot) or middle)
        self.angle = 0.0
        self.tint: Any = None
        self._to_clip = context.region_data.perspective_matrix.copy()
        self._length = 4 * context.region_data.view_distance

    @property
    def frame(self) -> Floats:
        return self.own_frame if self.controls.is_local else np.eye(3)

    def mouse_of(self, event: Any) -> tuple[int, int]:
        return event.mouse_x - self.region.x, event.mouse_y - self.region.y

    def is_a_click(self, event: Any) -> bool:
        return bool(np.abs(self.mouse_of(event) - self.controls.start).max() <= _CLICK)

    def draw(self, has_tether: bool) -> None:
        with drawing.over_region(self.region, self._to_clip):
            preview.draw_axes(self.pivot, self.frame, self.controls.axes or (), self._length)
            self.tint.draw(_GHOST)
        if has_tether:
            with drawing.over_region(self.region):
                preview.draw_tether(self.anchor, self.controls.mouse)


class PlantTransform(chosen.OnPlants):
    """A subclass sets its properties from a drag in `follow`, and applies them in `transformed`."""

    bl_options = {"REGISTER", "UNDO", "BLOCKING"}
    has_tether = True
    # The keys that change to another kind of transform.
    switches = tuple[str, ...]()

    is_local: BoolProperty(
        name="Own Axes", description="Use each plant's own axes", options={"SKIP_SAVE"}
    )
    follow_ground: BoolProperty(
        name="Follow Ground",
        description="A plant that changes its place keeps its height above the ground",
        default=True,
    )
    constraint_axis: BoolVectorProperty(
        name="Constraint",
        description="The axes to which a drag is limited at first",
        options={"SKIP_SAVE", "HIDDEN"},
    )
    release_confirm: BoolProperty(
        name="Confirm on Release",
        description="End the drag when the mouse button is released",
        options={"SKIP_SAVE", "HIDDEN"},
    )

    def follow(self, context: Any, drag: PlantDrag) -> str:
        """Sets the properties, and returns their text for the header."""
        raise NotImplementedError

    def transformed(self, matrices: Floats, pivot: Floats) -> Floats:
        raise NotImplementedError

    def pivot_of(self, context: Any, every: list[Plants]) -> Floats:
        return np.asarray(np.concatenate([each.matrices[:, :3, 3] for each in every]).mean(axis=0))

    def store(self, context: Any, every: list[Plants], matrices: list[Floats]) -> object:
        pairs = zip(every, matrices, strict=True)
        changes.change(
            [
                changes.PlantChange(old, new)
                for old, new in pairs
                if not np.array_equal(old.matrices, new)
            ]
        )
        return True

    def result(self, plants: Plants, pivot: Floats, ground: Ground) -> Floats:
        new = self.transformed(plants.matrices, pivot)
        if not self.follow_ground:
            return new
        return moves.following(
            ground, plants.scatter, plants.matrices, new, getattr(self, "rise", 0)
        )

    def act(self, context: Any) -> object:
        every, ground = chosen.get(context), Ground()
        pivot = self.pivot_of(context, every)
        roots = [(each.scatter, each.matrices[:1, :3, 3]) for each in every]
        if self.follow_ground and not any(ground.under(*each).is_hit[0] for each in roots):
            self.report({"WARNING"}, "No surface is shown there, so the plants cannot follow one")
        return self.store(context, every, [self.result(each, pivot, ground) for each in every])

    def begin(self, context: Any) -> None:
        """Fills in the properties that come from the scene's settings."""

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if not (context.region and context.region.type == "WINDOW" and context.region_data):
            self.report({"ERROR"}, "Use this in a 3D viewport")
            return {"CANCELLED"}

        def start() -> None:
            self.begin(context)
            axes = tuple(axis for axis in range(3) if self.constraint_axis[axis]) or None
            self._drag = PlantDrag(
                context, event, self.pivot_of(context, chosen.get(context)), axes
            )
            self.update(context)

        if "FINISHED" not in run(self, start):
            return {"CANCELLED"}
        drag, has_tether, manager = self._drag, self.has_tether, context.window_manager
        self._cursor = manager.draw_cursor_add(
            lambda *_: drag.draw(has_tether), (), "VIEW_3D", "WINDOW"
        )
        drawing.hide_tool_cursor(True)
        context.workspace.status_text_set(_HINTS)
        manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        result: set[Any] = {"CANCELLED"}
        operators: Any = bpy.ops
        then = None
        try:
            is_press, drag = event.value == "PRESS", self._drag
            if event.type == "WINDOW_DEACTIVATE" or (
                is_press and event.type in {"ESC", "RIGHTMOUSE"}
            ):
                return result
            is_release = (event.type, event.value) == ("LEFTMOUSE", "RELEASE")
            if is_release and self.release_confirm and drag.is_a_click(event):
                # The gizmo covers the plant, and a click on that must still pick.
                then = partial(pick_tool.click, event.shift, event.ctrl, event.alt)
            elif is_press and event.type in self.switches:
                then = partial(
                    getattr(operators.tussock, _SWITCHES[event.type]), "INVOKE_DEFAULT", True
                )
            elif (is_press and event.type in _CONFIRMING) or (is_release and self.release_confirm):
                result = self.execute(context)
            elif event.type.startswith(("TIMER", "INBETWEEN")):
                result = {"RUNNING_MODAL"}
            else:
                self.follow_ground ^= is_press and event.type == "F"
                self.press(event.type if is_press else "")
                drag.controls.handle(event, drag.mouse_of(event), len(drag.controls.axes or "XYZ"))
                if "FINISHED" in run(self, lambda: self.update(context)):
                    result = {"RUNNING_MODAL"}
            return result
        finally:
            if "RUNNING_MODAL" not in result:
                self.cancel(context)
            if then:
                then()

    def press(self, key: str) -> None:
        """Handles a key that only one kind of transform has."""

    def update(self, context: Any) -> None:
        drag = self._drag
        self.is_local = drag.controls.is_local
        text = drag.controls.describe(self.follow(context, drag))
        drag.tint = drag.ghosts.at(lambda plants: self.result(plants, drag.pivot, drag.ground))
        following = "on" if self.follow_ground else "off"
        # This also makes Blender draw the cursor again when the mouse is still.
        drag.area.header_text_set(f"{self.bl_label}: {text}      Follow Ground: {following}")

    def cancel(self, context: Any) -> None:
        context.window_manager.draw_cursor_remove(self._cursor)
        drawing.hide_tool_cursor(False)
        self._drag.area.header_text_set(None)
        context.workspace.status_text_set(None)
