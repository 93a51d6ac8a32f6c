"""One moving object, which presses the plants that it passes.

The trails have a point for each plant. The point holds the plant's hardest press, as a direction
times an angle, and the time of that press.
"""

from __future__ import annotations

import math

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Socket, Tree
from . import VERSION
from .rest_pose import PLANT

PRESS = {"press": "FLOAT_VECTOR", "pressed_at": "FLOAT"}
# The inputs that every pusher of one object shares.
SHARED = {
    "Plants": "Geometry",
    "Last Places": "Geometry",
    "Step": "Float",
    "Recovery": "Float",
    "Tallest Pushed": "Float",
}

PARTING = "Parting"
# On each of the places: about half of the pusher's width.
GIRTH = "girth"

# A blade bends less near its root than at its tip, so it must lean further to clear a pusher.
_MARGIN = 1.15
# Plants part up to this many of their heights from a pusher.
_AROUND = 1.7
# In radians. Far from the origin, rounding must not make one press seem harder than itself.
_NOTICEABLE = 0.003


def remaining(pressed_at: Socket, now: Socket, recovery: Socket) -> Socket:
    """Returns the share of its press that a plant still has."""
    return f.ramp(now - pressed_at, 0.0, recovery.at_least(1e-4), 1.0, 0.0)


def _build(tree: Tree) -> None:
    trails = PointTable(tree.input("Trails", "Geometry"), **PRESS)
    positions, slot = tree.input("Places", "Geometry"), tree.input("Slot", "Int")
    plants, last_positions, step, recovery, tallest = (tree.input(*each) for each in SHARED.items())
    info = tree.node("ObjectInfo", {"Object": tree.input("Object", "Object")})
    is_surface = tree.input("Surface", "Bool", description="Push with the object's own faces")
    length = {"subtype": "DISTANCE", "min_value": 0.0}
    radius = tree.input("Radius", "Float", description="In the object's own units", **length)
    middle = tree.input(
        "Center", "Vector", subtype="TRANSLATION", description="In the object's own space"
    )
    half = tree.input(
        "Half Length",
        "Vector",
        subtype="TRANSLATION",
        description="From a capsule's center to that of one end. Zero makes a sphere",
    )
    parting = tree.input(PARTING, "Float")
    here, measures = f.position(tree), PointTable(plants, **PLANT)
    root = f.sample(plants, here, f.index(tree))
    axis, height, girth = (measures.at(name, f.index(tree)) for name in ("axis", "height", "girth"))

    with tree.frame("Its shape in the world"):
        to_world = info["Transform"]
        solid = tree.node("RealizeInstances", {0: info["Geometry"]})[0]
        surface = tree.node("SetPosition", {0: solid, "Position": f.moved(here, to_world)})[0]
        bounds = tree.node("BoundBox", {0: surface})
        half = f.turned(half, to_world)
        # The median of the three scales, so that a stretched sphere keeps its girth.
        x, y, z = f.parts(info["Scale"].then("ABSOLUTE"))
        radius = radius * x.at_most(y).at_least(x.at_least(y).at_most(z))
        centre = f.switch(
            is_surface, (bounds["Min"] + bounds["Max"]) * 0.5, f.moved(middle, to_world), "VECTOR"
        )
        size = f.switch(
            is_surface, (bounds["Max"] - bounds["Min"]).length() * 0.5, radius + half.length()
        )

        x, y, z = f.parts((bounds["Max"] - bounds["Min"]) * 0.5)
        own_girth = f.switch(is_surface, x.at_most(y).at_least(x.at_least(y).at_most(z)), radius)

    with tree.frame("When it came nearest to each plant, since the last frame"):
        is_known = f.count(last_positions, "POINTCLOUD") > slot
        travel = f.switch(
            is_known, centre - f.sample(last_positions, here, slot), (0.0, 0.0, 0.0), "VECTOR"
        )
        ago = ((centre - root - axis * (height * 0.5)).dot(travel) / travel.dot(travel)).clamped()
        # Moving the plant forward is the same as moving the pusher back.
        shifted = root + travel * ago
        reach = f.switch(parting > 0.0, height * _AROUND, height)
        is_near = (
            root.then("DISTANCE", centre - travel * 0.5) - reach - girth
            < size + travel.length() * 0.5
        )

    with tree.frame("The ball that stands for it there"):
        level = (centre - shifted).dot(axis).clamped(height * 0.3, height * 0.8)
        probe = shifted + axis * level
        on_capsule = centre + half * ((probe - centre).dot(half) / half.dot(half)).clamped(
            -1.0, 1.0
        )
        on_surface, thickness = _ball_in_surface(surface, probe, height, info["Scale"])
        offset = f.switch(is_surface, on_surface, on_capsule, "VECTOR") - shifted
        radius = f.switch(is_surface, thickness, radius) + girth

    with tree.frame("How far the plant must lean to clear it"):
        angle = _clearing_angle(offset, radius, axis, height)
        # Neighbours lean away before they are touched, unless the pusher passes over them.
        around = f.ramp(offset.length(), radius * 0.5, radius + reach, parting * 1.3, 0.0)
        around = around * f.ramp(offset.dot(axis) - radius, height * 0.7, height, 1.0, 0.0)
        angle = f.switch(parting > 0.0, angle.at_least(around), angle)
        angle = angle * f.ramp(height, tallest, tallest * 2.0, _MARGIN, 0.0)
        # A plant right in the pusher's path falls the way that the pusher goes.
        away = (
            travel.unit() * (radius * 0.25) + (shifted - centre) * 0.05 - offset + (1e-5, 0.0, 0.0)
        )
        press, moment = away.across(axis).unit() * angle, f.seconds(tree) - ago * step

    with tree.frame("Keep the harder press"):
        untouched = trails.geometry
        held = trails["press"].length() * remaining(trails["pressed_at"], moment, recovery)
        trails.put("is_hit", angle > held + _NOTICEABLE, is_near)
        trails.put("pressed_at", moment, trails["is_hit"])
        trails.put("press", press, trails["is_hit"])
        pressed = f.without(trails.geometry, "is_hit")
        earlier = f.sample(positions, here, f.index(tree))
        girths = f.sample(positions, f.named(tree, GIRTH, "FLOAT"), f.index(tree))
        is_own = f.index(tree).equals(slot)
        positions = f.points(tree, slot + 1.0, f.switch(is_own, centre, earlier, "VECTOR"))
        positions = f.store(positions, GIRTH, f.switch(is_own, own_girth, girths))
    tree.output("Trails", "Geometry", f.switch(size > 0.0, pressed, untouched, "GEOMETRY"))
    tree.output("Places", "Geometry", positions)


def _ball_in_surface(
    surface: Socket, probe: Socket, height: Socket, scale: Socket
) -> tuple[Socket, Socket]:
    """Returns the centre and radius of a ball under the nearest face, as thick as the body."""
    tree = probe.tree
    point, normal = (
        tree.node(
            "SampleNearestSurface",
            {0: surface, "Value": value, "Sample Position": probe},
            data_type="FLOAT_VECTOR",
        )[0]
        for value in (f.position(tree), tree.node("InputNormal")[0])
    )
    # Mirroring turns its faces inside out.
    x, y, z = f.parts(scale)
    inwards = normal.unit() * -(x * y * z).then("SIGN")
    inputs = {
        0: surface,
        "Source Position": point + inwards * (0.01 * height),
        "Ray Direction": inwards,
    }
    ray = tree.node("Raycast", inputs | {"Ray Length": 4.0 * height})
    # A sheet has no inside. A body that is thicker than the ray is long has no far side either.
    is_deep = ~ray["Is Hit"] & (
        f.statistic(surface, tree.node("InputMeshEdgeNeighbors")[0], "Mean", domain="EDGE") > 1.9
    )
    radius = f.switch(is_deep, 2.0 * height, ray["Hit Distance"] * ray["Is Hit"] * 0.5)
    return point + inwards * radius, radius + 0.08 * height


def _clearing_angle(offset: Socket, radius: Socket, axis: Socket, height: Socket) -> Socket:
    """Returns how far a straight plant must lean to clear a ball at `offset` from its root."""
    distance = offset.length().at_least(1e-6)
    # The plant touches the ball with its side or, if the plant is too short, with its tip.
    squared = distance * distance - radius * radius
    touch = squared.at_least(1e-12).then("SQRT").at_most(height)
    clear = (
        ((squared + touch * touch) / (2.0 * distance * touch)).clamped(0.0, 1.0).then("ARCCOSINE")
    )
    # The angle goes on growing inside the ball, so that the nearest pass is always the hardest.
    clear = clear + (1.0 - distance / radius).at_least(0.0) * (math.pi / 2)
    return (clear - (offset.dot(axis) / distance).clamped(-1.0, 1.0).then("ARCCOSINE")).at_least(
        0.0
    )


SPEC = NodeGroupSpec("foliage pusher", VERSION, ".Tussock Pusher", _build, shipped_in="sources")
