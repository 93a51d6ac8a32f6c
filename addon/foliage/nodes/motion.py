"""From the force on each plant to its bend. A bend is a direction times an angle."""

from __future__ import annotations

import math

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Socket, Tree
from . import VERSION, loop
from .pusher import PRESS, remaining
from .rest_pose import PLANT

# `aim` is where the force would hold a plant, and `lag` how far the plant is from there.
SPRING = dict.fromkeys(("aim", "lag", "speed"), "FLOAT_VECTOR")
FORCED = {"force": "FLOAT_VECTOR"}
# The axis of the bend in rest space, times the tangent of half its angle.
TURN = {"turn": "FLOAT_VECTOR", "is_moving": "BOOLEAN"}

# At the usual height and half stiffness: radians for a unit of force, and swings a second.
_GIVE, _FREQUENCY = 0.4, 1.5
# The square of this force still fits a float.
_STRONGEST = 1e15


def unrest(force: Socket) -> Socket:
    """Returns how much a force makes plants flutter, from 0 to 1."""
    return (force.length() * 0.6).at_most(1.0)


def give_at(stiffness: float) -> float:
    """Returns the bend in radians for a unit of force, at the usual height."""
    return float(10 ** (1 - 2 * stiffness) * _GIVE)


def _softness(stiffness: Socket) -> Socket:
    return stiffness.tree.math("POWER", 10.0, 1.0 - 2.0 * stiffness)


def _build_aim(tree: Tree) -> None:
    plants = PointTable(tree.input("Plants", "Geometry"), **PLANT)
    force, gust = tree.input("Force", "Vector"), tree.input("Gust", "Vector")
    stiffness, max_bend, variation = (
        tree.input(name, "Float") for name in ("Stiffness", "Largest Bend", "Variation")
    )

    plants["force"] = force.clamped(-_STRONGEST, _STRONGEST)
    with tree.frame("Where it would come to rest"):
        felt = plants["force"] + gust
        lengthwise = felt.dot(plants["axis"])
        sideways = felt - plants["axis"] * lengthwise
        size, load = sideways.length(), (-lengthwise).at_least(0.0)
        # A load from above buckles a plant the way that it is already pushed.
        gain = 1.0 + load / (size + 0.3 * load)
        give = (
            plants["give"]
            * (plants["luck"] * (0.7 * variation) + 1.0)
            * (_softness(stiffness) * _GIVE)
        )
        angle = (size * gain * give / max_bend).then("TANH") * max_bend
        plants["aim"] = sideways * (angle / size)
    tree.output("Plants", "Geometry", plants.geometry)


def _build_spring(tree: Tree) -> None:
    """Solves a damped spring exactly for a fixed aim, so the frame rate does not matter."""
    plants = PointTable(tree.input("Plants", "Geometry"), **PLANT, aim="FLOAT_VECTOR")
    last = PointTable(tree.input("Last", "Geometry"), **SPRING)
    goes_on, settled = tree.input("Goes On", "Bool"), plants.geometry
    step, stiffness, damping, variation = (
        tree.input(name, "Float") for name in ("Step", "Stiffness", "Damping", "Variation")
    )

    with tree.frame("Aim halfway between this frame's aim and the last"):
        index = f.index(tree)
        half_change = (last.at("aim", index) - plants["aim"]) * 0.5
        offset, speed = last.at("lag", index) + half_change, last.at("speed", index)
        plants["is_swinging"] = offset.dot(offset) + speed.dot(speed) > 1e-10

    with tree.frame("One step, for those that are not at rest"):
        is_swinging, ratio = plants["is_swinging"], damping.clamped(0.02, 0.999)
        rate = 2 * math.pi * _FREQUENCY / _softness(stiffness).then("SQRT")
        rate = plants["pace"] * (plants["luck"] * (-0.3 * variation * rate) + rate)
        swing = (1.0 - ratio * ratio).then("SQRT")
        decay, turn = (rate * (-ratio * step)).then("EXPONENT"), rate * (swing * step)
        plants.put(
            "terms",
            f.vector(tree, turn.then("COSINE"), turn.then("SINE") / swing, 0.0) * decay,
            is_swinging,
        )
        terms = plants["terms"]
        cosine, sine, _ = f.parts(terms)
        lag = offset * (cosine + sine * ratio) + speed * (sine / rate) + half_change
        plants.put("lag", lag, is_swinging)
        plants.put("speed", speed * (cosine - sine * ratio) - offset * (sine * rate), is_swinging)
    with tree.frame("Keep only what the next step needs, so that a bake is small"):
        stepped = f.without(plants.geometry, "terms", "is_swinging")
        springs = f.switch(goes_on, stepped, settled, "GEOMETRY")
        springs = f.without(springs, *PLANT, *FORCED, "species")
    tree.output("Springs", "Geometry", springs)


def _build_pose(tree: Tree) -> None:
    plants = PointTable(tree.input("Plants", "Geometry"), **PLANT, **SPRING, **FORCED)
    springs = PointTable(tree.input("Springs", "Geometry"), **SPRING)
    trails, index = PointTable(tree.input("Trails", "Geometry"), **PRESS), f.index(tree)
    to_rest = tree.input("To Rest Space", "Matrix")
    max_bend, flutter, recovery = (
        tree.input(name, "Float") for name in ("Largest Bend", "Flutter", "Recovery")
    )
    period, memory = tree.input("Period", "Float"), tree.input("Memory", "Float")
    trembles, arches = tree.input("Trembles", "Bool"), tree.input("Arches", "Bool")
    now, lag = f.seconds(tree), springs.at("lag", index)
    bend = plants["aim"] + f.switch(memory < 1.0, lag * memory, lag, "VECTOR")

    with tree.frame("Flutter"):
        phases = plants["luck"] * (41.0, 67.0, 0.0) + loop.phase(
            plants["pace"] * (9.0, 12.7, 0.0), period
        )
        tremble = phases.then("SINE") * (
            unrest(plants["force"]) * plants["give"] * (flutter * 0.09)
        )
        bend = f.switch(trembles, bend + tremble, bend, "VECTOR")

    with tree.frame("A pressed plant feels less of the wind"):
        press, pressed_at = trails.at("press", index), trails.at("pressed_at", index)
        depth = press.length()
        pressed = depth.at_most(max_bend) * remaining(pressed_at, now, recovery)
        plants["bend"] = bend
        bend = plants["bend"] * (1.0 - pressed / max_bend) + press * (pressed / depth)
        is_pressed = (depth > 0.0) & (pressed_at >= now - recovery)
        plants.put("bend", bend, is_pressed)
        held = depth * remaining(pressed_at, now, recovery)
        noted = f.store(plants.geometry, "pressed", held, is_pressed)
        plants.geometry = f.switch(arches, noted, plants.geometry, "GEOMETRY")
        plants["is_moving"] = plants["bend"].length() * plants["freedom"] > 1e-6

    with tree.frame("As a turn in rest space"):
        pivot = f.turned(plants["axis"], to_rest).cross(f.turned(plants["bend"], to_rest))
        angle = pivot.length()
        tangent = (angle.at_most(max_bend) * plants["freedom"] * 0.5).then("TANGENT")
        plants.put("turn", pivot * (tangent / angle), plants["is_moving"])
    tree.output("Plants", "Geometry", plants.geometry)


AIM = NodeGroupSpec("foliage aim", VERSION, ".Tussock Aim", _build_aim, shipped_in="foliage")
STEP = NodeGroupSpec(
    "foliage spring", VERSION, ".Tussock Spring", _build_spring, shipped_in="foliage"
)
POSE = NodeGroupSpec("foliage pose", VERSION, ".Tussock Pose", _build_pose, shipped_in="foliage")
