"""One of Blender's force fields, as a node.

The settings are single values, so Blender evaluates only the branches that they choose.
"""

from __future__ import annotations

import math
from collections.abc import Mapping

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.tree import Socket, Tree, Value
from . import VERSION, loop

# Each input, with the property of the field's object that drives it.
DRIVEN = {
    "Type": "field.type",
    "Shape": "field.shape",
    "Strength": "field.strength",
    "Size": "field.size",
    "Gravitation": "field.use_gravity_falloff",
    "Moves": "field.apply_to_location",
    "Falloff": "field.falloff_type",
    "Z Direction": "field.z_direction",
    "Power": "field.falloff_power",
    "Use Min": "field.use_min_distance",
    "Min": "field.distance_min",
    "Use Max": "field.use_max_distance",
    "Max": "field.distance_max",
    "Radial Power": "field.radial_falloff",
    "Radial Use Min": "field.use_radial_min",
    "Radial Min": "field.radial_min",
    "Radial Use Max": "field.use_radial_max",
    "Radial Max": "field.radial_max",
    "Off in Viewport": "hide_viewport",
    "Off in Render": "hide_render",
}
# These inputs take a column of the object's matrix.
DRIVEN_VECTORS = {"Origin": 3, "Z Axis": 2}
GUST_INPUTS = ("Gusts", "Gust Size", "Gust Speed")

# The numbers of Blender's enums.
_FORCE, _VORTEX, _WIND, _TURBULENCE = 1, 2, 4, 11
_PLANE, _LINE = 1, 4
_TUBE, _CONE = 1, 2
_POSITIVE, _NEGATIVE = 1, 2

# A vortex squares its strength, which must still fit a float.
_STRONGEST = 1e12
_ZERO = (0.0, 0.0, 0.0)


def _build(tree: Tree) -> None:
    given = {name: tree.input(name, "Float") for name in (*DRIVEN, *GUST_INPUTS)}
    origin, axis = (tree.input(name, "Vector") for name in DRIVEN_VECTORS)
    given["Period"] = tree.input("Period", "Float")
    field_type, shape, normal = given["Type"], given["Shape"], axis.unit()

    with tree.frame("From the field's shape to the root"):
        offset = f.position(tree) - origin
        height = offset.dot(normal)
        radial = offset - normal * height
        is_round = shape.equals(_LINE) | (shape.equals(_PLANE) & field_type.equals(_VORTEX))
        away = f.switch(shape.equals(_PLANE), normal * height, offset, "VECTOR")
        away = f.switch(is_round, radial, away, "VECTOR")
        distance = away.length()

    with tree.frame("Falloff"):
        is_tube, is_cone = given["Falloff"].equals(_TUBE), given["Falloff"].equals(_CONE)
        angle = (height / offset.length()).clamped(-1.0, 1.0).then("ARCCOSINE") * (180 / math.pi)
        along = _falloff(given, "", f.switch(is_tube | is_cone, height.then("ABSOLUTE"), distance))
        around = _falloff(given, "Radial ", f.switch(is_cone, angle, radial.length()))
        weight = f.switch(is_tube | is_cone, along * around, along)
        weight = f.switch(given["Z Direction"].equals(_POSITIVE), weight * (height >= 0.0), weight)
        weight = f.switch(given["Z Direction"].equals(_NEGATIVE), weight * (height <= 0.0), weight)
        strength = given["Strength"].clamped(-_STRONGEST, _STRONGEST) * weight

    with tree.frame("Force and Vortex"):
        pull = f.switch(
            given["Gravitation"] > 0.5, strength / (distance * distance).at_least(1e-12), strength
        )
        swirl = normal.cross(offset) * strength
        swirl = swirl + normal.cross(swirl) * strength
        swirl = f.switch(
            shape > 0.5, swirl, normal.cross(offset).unit() * (strength * distance), "VECTOR"
        )
    with tree.frame("Turbulence"):
        eddies = _turbulence(
            offset / f.switch(given["Size"] > 0.0, given["Size"], 1.0), given["Period"]
        )
    with tree.frame("Gusts"):
        gust = _gust(given, normal) * (strength * given["Gusts"])

    with tree.frame("Choose"):
        is_off = f.switch(
            tree.node("IsViewport")[0], given["Off in Viewport"], given["Off in Render"]
        )
        field_type = field_type * (given["Moves"] > 0.5) * (is_off < 0.5)
        force: Value = _ZERO
        for number, value in (
            (_FORCE, away.unit() * pull),
            (_VORTEX, swirl),
            (_WIND, normal * strength),
            (_TURBULENCE, eddies * strength),
        ):
            force = f.switch(field_type.equals(number), value, force, "VECTOR")
        gust = f.switch(field_type.equals(_WIND) & (given["Gusts"] > 0.0), gust, _ZERO, "VECTOR")
    tree.output("Force", "Vector", force)
    tree.output("Gust", "Vector", gust)


def _falloff(given: Mapping[str, Socket], prefix: str, distance: Socket) -> Socket:
    power, high = given[f"{prefix}Power"], given[f"{prefix}Max"]
    low = given[f"{prefix}Min"] * given[f"{prefix}Use Min"]
    fading = (distance + (1.0 - low)).at_least(1.0).then("POWER", -power)
    fading = f.switch(power > 0.0, fading, 1.0)
    return f.switch(given[f"{prefix}Use Max"] > 0.5, fading * (distance <= high), fading)


def _waves(
    position: Socket, turn: tuple[float, float, float], number: float, phase: Value
) -> Socket:
    """Returns three sine waves that run in different directions."""
    matrix = f.matrix(position.tree, Rotation=turn, Scale=(number, number, number))
    return position.tree.math("SINE", f.turned(position, matrix) + phase)


def _turbulence(position: Socket, period: Socket) -> Socket:
    """Returns bent sine waves, which are far cheaper than noise.

    The waves are fitted to Blender's particles: a deviation of 0.174 on each axis, and a
    correlation of 0.45 at 0.4 of the size.
    """
    bend = _waves(position, (0.9, 0.5, 2.1), 2.3, loop.phase((0.9, -1.1, 0.7), period)) * 1.6
    broad = _waves(position, (2.3, -0.7, 0.4), 3.3, bend + loop.phase((1.3, 1.7, -1.1), period))
    fine = _waves(position, (-0.6, 1.0, 1.2), 7.5, bend + broad)
    return broad * 0.215 + fine * 0.12


def _gust(given: Mapping[str, Socket], normal: Socket) -> Socket:
    """Returns surges along the wind and swirls across it, which travel downwind."""
    tree, flat = normal.tree, normal * (1.0, 1.0, 0.0)
    ahead = f.switch(flat.length() > 0.05, flat.unit(), (1.0, 0.0, 0.0), "VECTOR")
    side, number = ahead.cross((0.0, 0.0, 1.0)), 2 * math.pi / given["Gust Size"]
    here = f.position(tree)
    ahead_of, across = here.dot(ahead * number), here.dot(side * number)

    def along(numbers: tuple[float, float, float]) -> Socket:
        rates = given["Gust Speed"] * number * numbers
        return ahead_of * numbers - loop.phase(rates, given["Period"])

    fronts = (across * (0.45, 0.8, 0.6) + along((0.21, -0.17, 0.13))).then("SINE")
    waves = (along((1.0, 2.3, 0.7)) + fronts * 1.5).then("SINE")
    # A wind that blows straight up or down has only its swirl to move plants with.
    upright = 1.0 - flat.length()
    surge = normal + ahead * upright
    return surge * waves.dot((0.7, 0.3, 0.0)) + side * waves.dot((0.0, 0.1, 0.3) * (1.0 + upright))


SPEC = NodeGroupSpec("foliage field", VERSION, ".Tussock Force Field", _build, shipped_in="foliage")
