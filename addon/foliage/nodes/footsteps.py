"""Where the pushers have lately been, so that each stem of a wide plant can lean its own way."""

from __future__ import annotations

from typing import NamedTuple

from ...blender.nodes import fields as f
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Socket
from .pusher import GIRTH, remaining

_STEP = {GIRTH: "FLOAT", "time": "FLOAT", "center": "FLOAT_VECTOR"}


def extended(earlier: Socket, places: Socket, recovery: Socket) -> Socket:
    """Returns the footsteps that still matter, and those of this frame."""
    tree = places.tree
    fresh = PointTable(f.only(places, f.named(tree, GIRTH, "FLOAT") > 0.0))
    fresh["time"], fresh["center"] = f.seconds(tree), f.position(tree)
    both = f.join(fresh.geometry, f.only(earlier, fresh["time"] > f.seconds(tree) - recovery))
    return f.switch(f.count(places, "POINTCLOUD") > 0.5, both, None, "GEOMETRY")


class Footstep(NamedTuple):
    """`away` is level. `weight` fades with age, and is 0 for a pusher that passed over or under."""

    away: Socket
    girth: Socket
    weight: Socket


def nearest(footsteps: Socket, root: Socket, height: Socket, recovery: Socket) -> Footstep:
    """Finds the footstep that is nearest to a root in the world. Older ones count as further."""
    tree, steps, level = root.tree, PointTable(footsteps, **_STEP), (1.0, 1.0, 0.0)
    age = (f.seconds(tree) - steps["time"]) / recovery * steps[GIRTH]
    found = f.nearest(f.placed(footsteps, steps["center"] * level + age * (0, 0, 1)), root * level)
    offset, girth = root - steps.at("center", found), steps.at(GIRTH, found)
    gap = (offset.dot((0.0, 0.0, 1.0)) + height * 0.5).then("ABSOLUTE") - girth
    weight = remaining(steps.at("time", found), f.seconds(tree), recovery)
    return Footstep(
        offset * level, girth, weight * f.ramp(gap, height * 0.4, height * 0.7, 1.0, 0.0)
    )
