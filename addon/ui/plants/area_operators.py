"""Adds, selects and removes Keep Clear areas."""

from typing import Any

from bpy.props import FloatProperty, StringProperty

from ...blender import compat, lookup
from ...core.errors import TussockError
from ...editing import areas, stack
from ...editing.nodes import area as area_nodes
from ...scene.index import registry
from ...scene.instances import edit_list, edit_order
from ..instances import highlight, last_outlines, species_limit
from ..instances.operators import OnScatters
from ..operator_base import InObjectMode, amount

EVERY_SPECIES = "An area clears every species. Lift the species limit, or use Remove"


def is_editable_scatter(obj: Any) -> bool:
    has_plants = edit_list.GROUP.modifier_of(obj) or edit_order.scattering(obj)
    return bool(has_plants and not stack.why_unavailable(obj))


class TUSSOCK_OT_keep_clear(InObjectMode):
    """Keep the last marquee's outline clear of plants, whatever the seed, density or ground"""

    bl_idname = "tussock.keep_clear"
    bl_label = "Keep Outline Clear"

    @classmethod
    def why_unavailable(cls, context: Any) -> str | None:
        if not last_outlines.outlines:
            return "Draw a lasso, box or circle over some plants first. Shift adds more"
        return EVERY_SPECIES if species_limit.names else None

    def act(self, context: Any) -> object:
        outlines = last_outlines.outlines
        uids = {uid for outline in outlines for uid in outline.scatters}
        scatters = sorted(lookup.objects.many(uids).values(), key=lambda obj: obj.name_full)
        if not scatters:
            raise TussockError("The plants in the last outline are gone. Draw it again.")
        shapes = []
        for outline in outlines:
            points, radii = outline.on_ground(scatters)
            shapes.append(areas.stroke(points, radii) if outline.radius else areas.outline(points))
        areas.add(scatters, shapes)
        highlight.put(context, {})
        return True


class TUSSOCK_OT_keep_objects_clear(InObjectMode):
    """Keep the selected curves and solids clear of plants. The areas follow those objects"""

    bl_idname = "tussock.keep_objects_clear"
    bl_label = "Keep Objects Clear"

    width: FloatProperty(
        name="Width",
        description="The width to clear along a curve",
        default=2,
        min=0,
        subtype="DISTANCE",
    )
    margin: FloatProperty(
        name="Margin",
        description="How far to clear around a solid",
        default=0.1,
        min=0,
        subtype="DISTANCE",
    )

    @classmethod
    def why_unavailable(cls, context: Any) -> str | None:
        if not _shapes(context):
            return "Select a curve or a prop. Select a scatter too, to clear only that one"
        return None

    def act(self, context: Any) -> object:
        objects = _shapes(context)
        scatters = list(filter(is_editable_scatter, context.selected_objects))
        if not scatters:
            placements = registry.current().placements
            boxes = placements.boxes[
                :,
                placements.rows_of(
                    [obj.session_uid for obj in objects if obj.session_uid in placements.spans]
                ),
            ]
            every = filter(is_editable_scatter, context.visible_objects)
            reach = max(self.width / 2, self.margin)
            scatters = (
                areas.scatters_within(every, boxes.T.reshape(-1, 3), reach) if boxes.size else []
            )
        if not scatters:
            raise TussockError("No scatter has plants there. Select the scatter as well.")
        areas.add(scatters, [areas.of_object(obj, self.width, self.margin) for obj in objects])
        self.report({"INFO"}, f"Cleared {amount(len(scatters), 'scatter')}")
        return True


def _shapes(context: Any) -> list[Any]:
    others = (obj for obj in context.selected_objects if not is_editable_scatter(obj))
    return [obj for obj in others if areas.has_shape(obj) and not areas.modifier_of(obj)]


class _OnArea(OnScatters):
    bl_options = {"UNDO", "INTERNAL"}

    area: StringProperty(name="Area", description="The area object's full name")

    def found(self, context: Any) -> list[tuple[Any, Any]]:
        pairs = ((obj, area) for obj in self.scatters(context) for area in areas.of(obj))
        if found := [(obj, area) for obj, area in pairs if area.name_full == self.area]:
            return found
        raise TussockError(f'There is no area "{self.area}".')


class TUSSOCK_OT_select_area(_OnArea):
    """Select this area, to move it with G or reshape it in Edit Mode"""

    bl_idname = "tussock.select_area"
    bl_label = "Select Area"

    def act(self, context: Any) -> object:
        area = self.found(context)[0][1]
        obj = compat.modifier_input(areas.modifier_of(area), area_nodes.SHAPE) or area
        if obj.name not in context.view_layer.objects or not obj.visible_get():
            raise TussockError(f'"{obj.name}" is hidden. Show it in the Outliner first.')
        highlight.put(context, {})
        for each in context.selected_objects:
            each.select_set(False)
        obj.select_set(True)
        context.view_layer.objects.active = obj
        return True


class TUSSOCK_OT_remove_area(_OnArea):
    """Remove this area, so that plants grow there again"""

    bl_idname = "tussock.remove_area"
    bl_label = "Remove Area"

    def act(self, context: Any) -> object:
        for scatter, area in self.found(context):
            areas.remove(scatter, area)
        return True


CLASSES = (
    TUSSOCK_OT_keep_clear,
    TUSSOCK_OT_keep_objects_clear,
    TUSSOCK_OT_select_area,
    TUSSOCK_OT_remove_area,
)
