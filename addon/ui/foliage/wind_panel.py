"""The Wind panel, which acts on the whole scene."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty

from ...blender import animation, lookup
from ...core.errors import TussockError
from ...foliage import field_sync, handle, modifier, wind
from ...foliage.settings import SETTINGS
from ..operator_base import InObjectMode
from ..registering import PropertiesOn
from ..sidebar import Sidebar
from .live_properties import live


class TUSSOCK_OT_set_wind(InObjectMode):
    """Set how hard the wind blows and how fast its gusts travel, and add a wind if there is none"""

    bl_idname = "tussock.set_wind"
    bl_label = "Set Wind"

    weather: EnumProperty(
        name="Weather",
        description="How hard the wind blows",
        items=[(k.upper(), k.title(), f"A strength of {v[0]:g}") for k, v in wind.WEATHER.items()],
        default="BREEZE",
    )

    def act(self, context: Any) -> object:
        field = wind.set_wind(context.scene, None, self.weather.lower())
        curves = animation.curves(field) if field.animation_data else []
        if any(each.data_path == "field.strength" for each in curves):
            self.report(
                {"WARNING"}, f'The strength of "{field.name}" has keys, which will take over'
            )
        return True


class TUSSOCK_PT_wind(Sidebar):
    bl_label = "Wind"
    bl_parent_id = "TUSSOCK_PT_foliage"

    @classmethod
    def poll(cls, _context: Any) -> bool:
        return modifier.is_in_use()

    def draw(self, context: Any) -> None:
        layout, scene = self.form(), context.scene
        field = wind.field_among(field_sync.fields_in(context.view_layer))
        grid = layout.grid_flow(row_major=True, columns=3, align=True)
        for key, (strength, _) in wind.WEATHER.items():
            is_now = bool(field and abs(field.field.strength - strength) < 1e-3)
            grid.operator(
                "tussock.set_wind", text=key.title(), depress=is_now
            ).weather = key.upper()
        if field is None:
            return
        column = layout.column()
        for name in "direction", "strength", "gusts", "gust_size", "gust_speed", "loop":
            column.prop(scene, f"tussock_wind_{name}", slider=name in ("strength", "gusts"))
        layout.operator("tussock.play_near_view", icon="PLAY")


def _field(_scene: Any) -> Any:
    if (found := wind.field_among(field_sync.fields_in(bpy.context.view_layer))) is None:
        raise TussockError("The scene has no wind. Choose its weather first.")
    return found


def _shown_foliage() -> Any:
    """Returns the foliage whose gusts the panel shows: the active object's, or any."""
    objects = [bpy.context.object, *lookup.objects.many(field_sync.with_foliage).values()]
    if (found := next(filter(None, map(handle.find, filter(None, objects))), None)) is None:
        raise TussockError("Nothing has foliage.")
    return found


def _for_all(kind: Any, key: str, **more: Any) -> Any:
    def write(scene: Any, value: Any) -> None:
        wind.set_for_all(scene, **{key: value})

    if setting := SETTINGS.get(key):
        more |= {"name": setting.name, "description": f"{setting.description}, for all foliage"}
        more |= {
            "min": setting.limits[0] * 1.001,
            "max": setting.limits[1],
            "subtype": setting.subtype,
        }
    return live(kind, lambda _: getattr(_shown_foliage(), key), write, **more)


PROPERTIES = PropertiesOn(
    bpy.types.Scene,
    tussock_wind_direction=live(
        FloatProperty,
        lambda scene: wind.direction_of(_field(scene)),
        lambda scene, value: wind.turn_to(_field(scene), value),
        name="Direction",
        description="Where the wind blows to, seen from above: 0° is +X and 90° is +Y",
        subtype="ANGLE",
        step=100,
    ),
    tussock_wind_strength=live(
        FloatProperty,
        lambda scene: _field(scene).field.strength,
        lambda scene, value: setattr(_field(scene).field, "strength", value),
        name="Strength",
        description="From 0 for no wind to 10 for a storm. Key it under Force Fields",
        soft_min=0,
        soft_max=10,
    ),
    tussock_wind_gusts=_for_all(FloatProperty, "gusts"),
    tussock_wind_gust_size=_for_all(FloatProperty, "gust_size"),
    tussock_wind_gust_speed=_for_all(FloatProperty, "gust_speed"),
    tussock_wind_loop=_for_all(
        BoolProperty,
        "loop",
        name="Loop",
        description="Make the motion of all foliage repeat over the scene's frame range",
    ),
)
CLASSES = (TUSSOCK_OT_set_wind, TUSSOCK_PT_wind)
