"""The Plant Brush's settings. They name the level's own objects, so the scene keeps them."""

import math
from typing import Any, cast

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
)

from ....core.errors import TussockError
from ....editing import species
from ....editing.sources import shows_anything, whole
from ....editing.strokes import Planting
from ....scene.instances.edited import is_helper_object
from ...instances import highlight
from ...operator_base import InObjectMode
from .. import chosen
from ..area_operators import is_editable_scatter
from ..commands import RandomLooks, Seating

MODES = (
    ("PAINT", "Paint", "Click to place one plant, or drag to paint many"),
    ("ERASE", "Erase", "Remove the plants under the brush. Ctrl does this in every mode"),
    ("SCALE", "Scale", "Enlarge the plants under the brush, or shrink them with Shift"),
)


def _is_paintable(_self: Any, obj: Any) -> bool:
    return obj.type not in {"CAMERA", "ARMATURE"} and not is_helper_object(obj)


class TussockBrushSource(bpy.types.PropertyGroup):
    object: PointerProperty(
        name="Object", description="An object to paint", type=bpy.types.Object, poll=_is_paintable
    )


class TussockBrush(RandomLooks, Seating, bpy.types.PropertyGroup):
    mode: EnumProperty(name="Mode", description="What a stroke does", items=MODES)
    radius: FloatProperty(
        name="Radius",
        description="The brush's radius on the surface. F changes it",
        default=2,
        min=0.001,
        soft_max=50,
        subtype="DISTANCE",
    )
    spacing: FloatProperty(
        name="Spacing",
        description="The least distance between painted plants of these sources",
        default=0.7,
        min=0.001,
        soft_max=20,
        subtype="DISTANCE",
    )
    max_slope: FloatProperty(
        name="Max Slope",
        description="A drag leaves steeper surfaces bare",
        default=math.radians(45),
        min=0,
        max=math.pi,
        subtype="ANGLE",
    )
    first: PointerProperty(
        name="Object", description="An object to paint", type=bpy.types.Object, poll=_is_paintable
    )
    others: CollectionProperty(type=TussockBrushSource)
    collection: PointerProperty(
        name="Collection",
        description="Also paint this collection's objects. Each collection inside it is one plant",
        type=bpy.types.Collection,
    )
    is_one_plant: BoolProperty(
        name="As One Plant",
        description="Paint all of the collection as one plant, such as a trunk with its leaves",
    )
    scatter: PointerProperty(
        name="Into",
        description="The scatter that gets the plants. If empty, it is the surface's own scatter, "
        "or else a new one",
        type=bpy.types.Object,
        poll=lambda _, obj: is_editable_scatter(obj),
    )
    is_new_scatter: BoolProperty(
        name="New Scatter", description="Paint the next stroke into a new scatter"
    )
    on_instances: BoolProperty(
        name="On Instances", description="Also paint on scattered things, such as rocks and logs"
    )
    keeps_clear: BoolProperty(
        name="Keep Clear",
        description="Store an erase stroke as an area, which stays clear under any seed or density",
    )


def of(scene: Any) -> Any:
    return scene.tussock_brush


def planting(brush: Any) -> Planting:
    sources = [brush.first, *(each.object for each in brush.others)]
    if collection := brush.collection:
        sources += (
            [collection] if brush.is_one_plant else [*_roots(collection), *collection.children]
        )
    sources = [whole(each) for each in dict.fromkeys(sources) if each and shows_anything(each)]
    if not sources:
        raise TussockError("Choose what to paint first, in the Plants panel.")
    looks = brush.turn, brush.tilt, (brush.smallest, brush.largest)
    return Planting(
        sources, brush.radius, brush.spacing, brush.max_slope, brush.align, *looks, brush.sink
    )


def _roots(collection: Any) -> list[Any]:
    """Leaves out the parts of a model, which are painted with the empty above them."""
    own = set(collection.objects)
    return [o for o in collection.objects if not (o.parent in own and o.parent.type == "EMPTY")]


class TUSSOCK_OT_use_brush_sources(InObjectMode):
    """Paint the species of the highlighted plants, or else the selected objects"""

    bl_idname = "tussock.use_brush_sources"
    bl_label = "Use Selected for Plant Brush"

    @classmethod
    def why_unavailable(cls, context: Any) -> str | None:
        has_any = highlight.count(context.scene) or context.selected_objects
        return None if has_any else "Highlight some plants, or select the objects to paint"

    def act(self, context: Any) -> object:
        sources = context.selected_objects
        if highlight.count(context.scene):
            with species.made_sources() as made:
                sources = [
                    each
                    for plants in chosen.get(context)
                    for each in species.sources_of(plants, made)
                ]
        brush, objects = of(context.scene), [each for each in sources if each.id_type == "OBJECT"]
        collections = [each for each in sources if each.id_type == "COLLECTION"]
        if len(collections) > 1:
            self.report({"WARNING"}, "To paint several collections, put them inside one")
        brush.first, brush.collection = next(iter(objects), None), next(iter(collections), None)
        brush.is_one_plant = bool(collections)
        brush.others.clear()
        for obj in objects[1:]:
            brush.others.add().object = obj
        return True


class TUSSOCK_OT_edit_brush_sources(InObjectMode):
    """Add a field for another object to paint, or remove this one"""

    bl_idname = "tussock.edit_brush_sources"
    bl_label = "Change Plant Brush Objects"
    bl_options = {"UNDO", "INTERNAL"}

    remove: IntProperty(
        name="Remove",
        description="The field to remove, or -1 to add one",
        default=-1,
        options={"SKIP_SAVE"},
    )

    def act(self, context: Any) -> object:
        others = of(context.scene).others
        if self.remove < 0:
            others.add()
        else:
            others.remove(self.remove)
        return True


def register() -> None:
    scene_type: Any = bpy.types.Scene
    scene_type.tussock_brush = cast(Any, PointerProperty)(type=TussockBrush)


def unregister() -> None:
    scene_type: Any = bpy.types.Scene
    del scene_type.tussock_brush


CLASSES = (
    TussockBrushSource,
    TussockBrush,
    TUSSOCK_OT_use_brush_sources,
    TUSSOCK_OT_edit_brush_sources,
)
