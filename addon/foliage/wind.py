"""A scene's wind as one thing: its first Wind field, and the gusts and loop of all its foliage."""

from __future__ import annotations

import math
from typing import Any

import bpy
from mathutils import Matrix, Vector

from ..blender.temporary import in_scene
from ..blender.units import metres_per_unit
from ..core import arguments
from . import field_sync, force_fields, scene_sync
from . import modifier as foliage_modifier
from .handle import WIND, Foliage
from .inputs import check_has
from .nodes.modifier import SPEC
from .settings import SETTINGS

# The field's strength, and how fast its gusts travel in meters a second.
WEATHER = {
    "calm": (0.3, 1.5),
    "breeze": (1.2, 3.0),
    "wind": (2.5, 4.5),
    "gale": (5.0, 7.0),
    "storm": (10.0, 10.0),
}


def field_among(fields: list[Any]) -> Any:
    """Returns the Wind field that blows everywhere, or None. One that fades is a local draught."""
    winds = [obj for obj in fields if obj.field and obj.field.type == "WIND" and not obj.library]
    wide = [obj for obj in winds if not (obj.field.use_max_distance or obj.field.falloff_power)]
    return min(wide, key=lambda obj: obj.name_full, default=None)


def direction_of(field: Any) -> float:
    """Returns the angle from +X, seen from above, towards which a field blows."""
    x, y, _ = field.matrix_world.col[2].xyz
    return math.atan2(y, x)


def turn_to(field: Any, direction: float) -> None:
    """Keeps the field's slope, unless it blows straight up or down."""
    location, _, scale = field.matrix_world.decompose()
    axis, scale = field.matrix_world.col[2].xyz.normalized(), Vector(list(map(abs, scale)))
    level = axis.xy.length if axis.xy.length > 0.05 else 1.0
    aim = Vector((math.cos(direction) * level, math.sin(direction) * level, axis.z * (level < 1)))
    field.matrix_world = Matrix.LocRotScale(location, aim.to_track_quat("Z", "Y"), scale)


def foliage_in(scene: Any) -> list[Foliage]:
    """Returns the foliage that this release may change, with that of sceneless sources."""
    found = (obj for obj in bpy.data.objects if not obj.library and SPEC.modifier_of(obj))
    own = (obj for obj in found if scene in obj.users_scene or not obj.users_scene)
    return [Foliage(obj) for obj in own if not SPEC.is_newer(SPEC.modifier_of(obj).node_group)]


def set_for_all(scene: Any, **settings: Any) -> None:
    """Sets any of "gusts", "gust_size", "gust_speed" and "loop"."""
    every = foliage_in(scene)
    if settings.get("loop"):
        for foliage in every:
            check_has(foliage.object, "loop_length")
    scene[WIND] = dict(scene.get(WIND, {})) | settings
    for foliage in every:
        for key, value in settings.items():
            if getattr(foliage, key) != value:
                setattr(foliage, key, value)


def set_wind(scene: Any, direction: Any, strength: Any, **settings: Any) -> Any:
    """Changes what is not None, and returns the field, which is added if the scene has none."""
    given = {key: value for key, value in settings.items() if value is not None}
    for key in given.keys() - {"loop"}:
        arguments.number(given[key], key, *SETTINGS[key].limits)
    if "loop" in given:
        arguments.flag(given["loop"], "loop")
    if isinstance(strength, str):
        strength, speed = WEATHER[arguments.choice(strength, "strength", tuple(WEATHER))]
        given.setdefault("gust_speed", speed / metres_per_unit(scene))
    for name, value in ("direction", direction), ("strength", strength):
        if value is not None:
            arguments.number(value, name, -1e9, 1e9)
    set_for_all(scene, **given)
    with in_scene(scene) as layer:
        if (field := field_among(force_fields.in_view_layer(layer))) is None:
            field = _new_field(scene, layer)
        if direction is not None:
            turn_to(field, direction)
        if strength is not None:
            field.field.strength = strength
    return field


def _new_field(scene: Any, layer: Any) -> Any:
    """Only an operator can give an object a field."""
    operators: Any = bpy.ops.object
    field: Any = bpy.data.objects.new("Wind", None)
    scene.collection.objects.link(field)
    with bpy.context.temp_override(object=field, active_object=field):
        operators.forcefield_toggle()
    field.field.type, field.field.shape, field.field.strength = (
        "WIND",
        "PLANE",
        WEATHER["breeze"][0],
    )
    field.empty_display_type, field.location = "SINGLE_ARROW", scene.cursor.location
    field.rotation_euler.y = math.pi / 2
    layer.update()
    fields, users = force_fields.in_view_layer(layer), dict[Any, list[Any]]()
    for foliage in foliage_in(scene):
        users.setdefault(foliage_modifier.readable_modifier(foliage.object).node_group, []).append(
            foliage.object
        )
    for objects in users.values():
        scene_sync.sync(objects, scene, fields)
    field_sync.sync_soon()
    return field
