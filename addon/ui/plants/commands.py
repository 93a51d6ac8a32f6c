"""The edits that take one step: swap, randomize, drop, reset, ungroup and convert."""

import math
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ...blender import lookup
from ...core.errors import TussockError
from ...editing import changes, copies, moves, particles, sources
from ...editing.changes import PlantChange
from ...editing.ground import Ground
from ..instances import highlight
from ..instances.operators import OnScatters
from ..operator_base import InObjectMode, amount
from . import chosen
from .chosen import OnPlants


class RandomLooks:
    """The ranges that Randomize shares with the Plant Brush."""

    turn: FloatProperty(
        name="Turn",
        description="The range of random turns about the upright axis",
        default=math.tau,
        min=0,
        max=math.tau,
        subtype="ANGLE",
    )
    tilt: FloatProperty(
        name="Tilt", description="The largest random tilt", min=0, max=math.pi, subtype="ANGLE"
    )
    smallest: FloatProperty(
        name="Size Min",
        description="The least factor for the size",
        default=0.8,
        min=0.01,
        soft_max=3,
    )
    largest: FloatProperty(
        name="Max",
        description="The greatest factor for the size",
        default=1.2,
        min=0.01,
        soft_max=3,
    )


class Seating:
    """How Drop to Ground and the Plant Brush set a plant on a surface."""

    align: FloatProperty(
        name="Align to Surface",
        description="How far plants lean to stand square on the surface",
        min=0,
        max=1,
        subtype="FACTOR",
    )
    sink: FloatProperty(
        name="Sink", description="How deep the roots go into the surface", subtype="DISTANCE"
    )


class TUSSOCK_OT_swap_instances(OnPlants):
    """Have the highlighted plants show another object or collection"""

    bl_idname = "tussock.swap_instances"
    bl_label = "Swap Plants"

    source_type: EnumProperty(
        name="Type",
        description="What the plants will show",
        items=(
            ("OBJECT", "Object", "One object, or an empty with the model under it"),
            ("COLLECTION", "Collection", "All of a collection, such as a trunk with its leaves"),
        ),
    )
    source: StringProperty(name="Source", description="The name of the object or collection")
    stands_as_modelled: BoolProperty(
        name="Use Source's Rotation and Scale",
        description="Stand the source as it stands in the scene, such as a model that came in Y-up",
        default=True,
    )

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        if self.properties.is_property_set("source", ghost=False):
            return self.execute(context)
        scatters = highlight.instancers(context.scene)
        if others := [obj for obj in context.selected_objects if obj.session_uid not in scatters]:
            root = next((obj for obj in others if obj.parent not in others), others[0])
            self.source_type, self.source = "OBJECT", root.name
        return set(context.window_manager.invoke_props_dialog(self, confirm_text="Swap"))

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.row().prop(self, "source_type", expand=True)
        layout.prop_search(self, "source", bpy.data, self._list_name())
        if self.source_type == "OBJECT":
            layout.prop(self, "stands_as_modelled")

    def act(self, context: Any) -> object:
        source = getattr(bpy.data, self._list_name()).get(self.source)
        if source is None:
            kind = self.source_type.lower()
            raise TussockError(
                f'There is no {kind} "{self.source}".' if self.source else f"Choose the {kind}."
            )
        source = sources.whole(source)
        if warning := sources.why_off_centre(source):
            self.report({"WARNING"}, warning)
        if self.stands_as_modelled:
            copies.swap_standing(chosen.get(context), source)
        else:
            changes.change([PlantChange(each, source=source) for each in chosen.get(context)])
        return True

    def _list_name(self) -> str:
        return f"{self.source_type.lower()}s"


class TUSSOCK_OT_randomize_instances(RandomLooks, OnPlants):
    """Turn and scale each highlighted plant by a random amount"""

    bl_idname = "tussock.randomize_instances"
    bl_label = "Randomize Plants"

    seed: IntProperty(name="Seed", description="Chooses other random amounts", min=0)

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        # With the same seed, each further click would enlarge the same plants again.
        self.seed += not self.properties.is_property_set("seed", ghost=False)
        return self.execute(context)

    def act(self, context: Any) -> object:
        random, wanted = np.random.default_rng(self.seed), []
        for plants in chosen.get(context):
            sizes = self.smallest, self.largest
            looks = moves.random_looks(random, len(plants.codes), self.turn, self.tilt, sizes)
            wanted.append(PlantChange(plants, moves.about(plants.matrices, looks, None)))
        changes.change(wanted)
        return True


class TUSSOCK_OT_drop_instances(Seating, OnPlants):
    """Set the highlighted plants on the surface below them"""

    bl_idname = "tussock.drop_instances"
    bl_label = "Drop Plants to Ground"

    def act(self, context: Any) -> object:
        every, ground = chosen.get(context), Ground()
        wanted, missed = [], 0
        for plants in every:
            matrices, is_down = moves.dropped(
                ground, plants.scatter, plants.matrices, self.align, self.sink
            )
            wanted += (
                [PlantChange(plants.only(is_down), matrices[is_down])] if is_down.any() else []
            )
            missed += int((~is_down).sum())
        if not wanted:
            raise TussockError("There is no surface below or above the highlighted plants.")
        changes.change(wanted)
        if missed:
            self.report({"WARNING"}, f"Found no surface for {amount(missed, 'plant')}")
        return True


class TUSSOCK_OT_reset_instances(OnPlants):
    """Undo the moves and swaps of the highlighted plants. Painted ones go back to their start"""

    bl_idname = "tussock.reset_instances"
    bl_label = "Reset Plants"

    def act(self, context: Any) -> object:
        count = changes.reset(chosen.get(context))
        self.report({"INFO"}, f"Reset {amount(count, 'plant')}" if count else "None was edited")
        return bool(count)


class TUSSOCK_OT_ungroup_instances(OnPlants):
    """Split the highlighted clumps into the plants inside them, to edit those one by one"""

    bl_idname = "tussock.ungroup_instances"
    bl_label = "Ungroup Plants"

    def act(self, context: Any) -> object:
        changes.ungroup(chosen.get(context))
        highlight.put(context, {})
        self.report({"INFO"}, "Ungrouped. Pick the plants inside")
        return True


class TUSSOCK_OT_discard_edits(OnScatters):
    """Discard every edit of this scatter, with its painted plants. The areas stay"""

    bl_idname = "tussock.discard_edits"
    bl_label = "Discard All Edits"

    def invoke(self, context: Any, event: Any) -> set[Any]:
        return set(context.window_manager.invoke_confirm(self, event))

    def act(self, context: Any) -> object:
        changes.discard_all(self.scatters(context))
        return True


def emitters(context: Any) -> list[Any]:
    """Returns the objects to convert: those with highlighted instances, or else the selected."""
    highlighted = lookup.objects.many(highlight.instancers(context.scene)).values()
    return [o for o in highlighted or context.selected_objects if not particles.why_unavailable(o)]


class TUSSOCK_OT_convert_to_scatter(InObjectMode):
    """Replace particles with a scatter of the same plants, which can be edited and get foliage"""

    bl_idname = "tussock.convert_to_scatter"
    bl_label = "Convert to Scatter"

    @classmethod
    def why_unavailable(cls, context: Any) -> str | None:
        return None if emitters(context) else "Select an object that scatters with particles"

    def act(self, context: Any) -> object:
        made = particles.convert(emitters(context))
        highlight.put(context, {})
        context.view_layer.update()
        for obj in context.selected_objects:
            obj.select_set(False)
        context.view_layer.objects.active = made[-1]
        self.report({"INFO"}, f'The plants are now in "{made[-1].name}"')
        return True


CLASSES = (
    TUSSOCK_OT_swap_instances,
    TUSSOCK_OT_randomize_instances,
    TUSSOCK_OT_drop_instances,
    TUSSOCK_OT_reset_instances,
    TUSSOCK_OT_ungroup_instances,
    TUSSOCK_OT_discard_edits,
    TUSSOCK_OT_convert_to_scatter,
)
