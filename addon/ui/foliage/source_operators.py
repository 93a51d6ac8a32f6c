"""Makes the selected objects push, blow or send a shock wave."""

from typing import Any

from bpy.props import EnumProperty, IntProperty

from ...blender import lookup
from ...core.errors import TussockError
from ...foliage import handle, modifier, sources
from ...foliage.handle import Foliage
from ...scene.instances.sources import InstanceSources
from ..instances import highlight
from ..operator_base import InObjectMode, amount
from .operators import OnFoliage


def actors(context: Any) -> list[Any]:
    """Returns the selected objects without foliage. An armature stands for its selected meshes."""
    found = [obj for obj in context.selected_objects if not handle.find(obj)]
    return [obj for obj in found if obj.find_armature() not in found]


class _AddSource(InObjectMode):
    """Adds a source to the selected foliage, or to all foliage if none is selected."""

    @classmethod
    def why_unavailable(cls, context: Any) -> str | None:
        if not modifier.is_in_use():
            return "Add foliage to some plants first"
        return None if actors(context) else "Select the object that is to act on the plants"

    def act(self, context: Any) -> object:
        def among(objects: Any) -> list[Foliage]:
            return [f for obj in objects if obj and not obj.library and (f := handle.find(obj))]

        instance_sources, highlighted = (
            InstanceSources(),
            lookup.objects.many(highlight.instancers(context.scene)).values(),
        )
        placed = (
            each
            for obj in context.view_layer.objects
            if obj
            for each in instance_sources.objects(obj)
        )
        every = dict.fromkeys([*context.view_layer.objects, *placed])
        targets = among({*context.selected_objects, *highlighted}) or among(every)
        if not targets:
            raise TussockError("Nothing in this view layer has foliage. Add it to some plants.")
        for foliage in targets:
            modifier.checked_modifier(foliage.object)
            for obj in actors(context):
                self.check_source(foliage, obj)
        for foliage in targets:
            for obj in actors(context):
                self.add(context, foliage, obj)
        self.report({"INFO"}, f"Added to the foliage of {amount(len(targets), 'object')}")
        return True

    def check_source(self, foliage: Foliage, obj: Any) -> None:
        """Raises whatever `add` would, so that a failure changes nothing."""

    def add(self, context: Any, foliage: Foliage, obj: Any) -> None:
        raise NotImplementedError


class TUSSOCK_OT_add_pusher(_AddSource):
    """Let the selected objects part the plants: the selected plants, or else all"""

    bl_idname = "tussock.add_pusher"
    bl_label = "Add Pusher"

    shape: EnumProperty(
        name="Shape",
        description="What pushes the plants",
        items=(
            ("AUTO", "Automatic", "A sphere for an empty or a ball, and otherwise the surface"),
            ("SPHERE", "Sphere", "A sphere round the object, which is fastest"),
            ("CAPSULE", "Capsule", "A capsule along the object's longest side"),
            ("SURFACE", "Surface", "Its own faces, as they are posed"),
        ),
    )

    def check_source(self, foliage: Foliage, obj: Any) -> None:
        sources.pushers_for(foliage.object, obj, self.shape.lower())

    def add(self, context: Any, foliage: Foliage, obj: Any) -> None:
        foliage.add_pusher(obj, self.shape.lower())


class TUSSOCK_OT_add_shock_wave(_AddSource):
    """Send a ring out from the selected objects, starting at the current frame"""

    bl_idname = "tussock.add_shock_wave"
    bl_label = "Add Shock Wave"

    def add(self, context: Any, foliage: Foliage, obj: Any) -> None:
        foliage.add_shock_wave(obj, context.scene.frame_current)


class TUSSOCK_OT_add_blower(_AddSource):
    """Let the selected spot lights blow along their rays, as a rotor does"""

    bl_idname = "tussock.add_blower"
    bl_label = "Add Blower"

    @classmethod
    def why_unavailable(cls, context: Any) -> str | None:
        are_spots = all(obj.type == "LIGHT" and obj.data.type == "SPOT" for obj in actors(context))
        return super().why_unavailable(context) or (None if are_spots else "Select a spot light")

    def add(self, context: Any, foliage: Foliage, obj: Any) -> None:
        foliage.add_blower(obj)


class TUSSOCK_OT_remove_foliage_source(OnFoliage):
    """Stop this source from acting on the plants"""

    bl_idname = "tussock.remove_foliage_source"
    bl_label = "Remove Source"
    bl_options = {"UNDO", "INTERNAL"}

    index: IntProperty(name="Index", description="The source's index in the list", min=0)

    def act(self, context: Any) -> object:
        if self.index >= len(Foliage(context.object).sources):
            raise TussockError(f"There is no source number {self.index}.")
        group = modifier.own_group(context.object)
        sources.remove(group, [sources.nodes_of(group)[self.index]])
        Foliage(context.object).sync()
        return True


CLASSES = (
    TUSSOCK_OT_add_pusher,
    TUSSOCK_OT_add_shock_wave,
    TUSSOCK_OT_add_blower,
    TUSSOCK_OT_remove_foliage_source,
)
