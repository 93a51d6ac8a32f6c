"""The Species panel: what each kind of plant is, and how it moves."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty

from ...core.errors import TussockError
from ...foliage.handle import Foliage
from ...foliage.rig.presets import PRESETS, STILL
from ...foliage.settings import SETTINGS
from ...foliage.species import handle as species_handle
from ...foliage.species.handle import FoliageSpecies
from ...scene import species_table
from ..operator_base import redraw
from ..registering import PropertiesOn
from .live_properties import live
from .operators import OnFoliage
from .panels import UnderFoliage, draw_inputs

_BENDINGS = [word for word, _ in SETTINGS["bending"].choices]

# The name of the species that the panel shows, by its object's uid.
_chosen: dict[int, str] = {}


def active_species(obj: Any) -> FoliageSpecies:
    every = Foliage(obj).species
    if not every:
        raise TussockError(f'"{obj.name}" has no species. Set its Bending to Arch.')
    return next((each for each in every if each.name == _chosen.get(obj.session_uid)), every[0])


class TUSSOCK_OT_show_species(OnFoliage):
    """Show this species' settings"""

    bl_idname = "tussock.show_species"
    bl_label = "Show Species"
    bl_options = {"INTERNAL"}

    species: StringProperty(name="Species", description="Its name")

    def act(self, context: Any) -> object:
        _chosen[context.object.session_uid] = self.species
        redraw(context)
        return True


class TUSSOCK_PT_foliage_species(UnderFoliage):
    bl_label = "Species"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and bool(Foliage(context.object).species)

    def draw(self, context: Any) -> None:
        layout, obj = self.form(), context.object
        foliage, active = Foliage(obj), active_species(obj)
        is_scatter = "parts" in species_table.rows_of(obj)[1]
        layout.enabled = not obj.library
        if is_scatter:
            column = layout.column(align=True)
            for each in foliage.species:
                column.operator(
                    "tussock.show_species",
                    text=f"{each.name}: {PRESETS[each.preset].label}",
                    icon="ERROR" if each.why_tilting else "NONE",
                    depress=each.name == active.name,
                    translate=False,
                ).species = each.name
        column = layout.column()
        column.prop(obj, "tussock_species_preset")
        if active.preset != STILL:
            for key in species_handle.SETTINGS:
                column.prop(obj, f"tussock_species_{key}", slider=True)
            column.prop(obj, "tussock_species_arch")
        row = layout.row(align=True)
        row.use_property_split = False
        row.prop(context.window_manager, "tussock_show_limbs", toggle=True)
        row.operator("tussock.view_species", text="", icon="ZOOM_SELECTED")
        row.operator("tussock.update_foliage", text="", icon="FILE_REFRESH")
        if is_scatter:
            header, body = layout.panel("tussock_poses", default_closed=True)
            header.label(text="Shared Poses")
            if body:
                draw_inputs(body, foliage, "poses", "phases", "own_poses")


def _of_species(kind: Any, key: str, **more: Any) -> Any:
    return live(
        kind,
        lambda obj: getattr(active_species(obj), key),
        lambda obj, value: setattr(active_species(obj), key, value),
        **more,
    )


_SUBTYPES = {"max_bend": "ANGLE"}
PROPERTIES = PropertiesOn(
    bpy.types.Object,
    tussock_bending=live(
        EnumProperty,
        lambda obj: _BENDINGS.index(Foliage(obj).bending),
        lambda obj, number: setattr(Foliage(obj), "bending", _BENDINGS[number]),
        name="Bending",
        description="How the plants give way",
        items=(
            ("TILT", "Tilt", "Every plant leans alike about its root, which is fastest"),
            ("ARCH", "Arch", "Each species curves and sways in its own way, and rocks stay still"),
        ),
    ),
    tussock_species_preset=live(
        EnumProperty,
        lambda obj: list(PRESETS).index(active_species(obj).preset),
        lambda obj, number: setattr(active_species(obj), "preset", list(PRESETS)[number]),
        name="Preset",
        description="What kind of plant this is. Choosing one resets the settings below",
        items=[(key.upper(), each.label, f"Move as {each.label}") for key, each in PRESETS.items()],
    ),
    tussock_species_arch=_of_species(
        BoolProperty,
        "arch",
        name="Arch",
        description="Let this species curve. Without, it only tilts",
    ),
    **{
        f"tussock_species_{key}": _of_species(
            FloatProperty,
            key,
            name=name,
            description=text,
            min=0,
            max=most,
            subtype=_SUBTYPES.get(key, "NONE"),
        )
        for key, (name, most, text) in species_handle.SETTINGS.items()
    },
)
CLASSES = (TUSSOCK_OT_show_species, TUSSOCK_PT_foliage_species)
