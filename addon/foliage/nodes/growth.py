"""Finds the way that a plant grows, along any of its own axes. `sky` is the world's Z."""

from __future__ import annotations

from ...blender.nodes import fields as f
from ...blender.nodes.tree import Socket

_X, _Y, _Z = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)


def of_mesh(mesh: Socket, scale: Socket, sky: Socket) -> Socket:
    """Returns the most upright signed axis of rest space, or Z for a patch on a steep bank."""
    x, y, z = f.parts(sky.then("ABSOLUTE"))
    level = f.switch(x > y, _X, _Y, "VECTOR")
    ends = mesh.tree.node("InputMeshEdgeVertices")
    edge = ((ends["Position 2"] - ends["Position 1"]) * scale).then("ABSOLUTE")
    lengths = f.statistic(mesh, edge, "Mean", domain="EDGE")
    # A blade's edges run along the blade. Edges are measured only where Z leans far.
    is_z = f.switch(z > 0.35, lengths.dot(level) < 1.3 * lengths.dot(_Z), False, "BOOLEAN")
    axis = f.switch(f.switch(z >= x.at_least(y), True, is_z, "BOOLEAN"), _Z, level, "VECTOR")
    return axis * axis.dot(sky).then("SIGN")


def of_instance(center: Socket, extent: Socket, sky: Socket) -> Socket:
    """Returns the direction of growth. All vectors are in the instance's own axes.

    `center` is the center of the instance's bounds, and `extent` is their mean reach from its
    origin.
    """
    # 1 along an axis if the plant starts at its origin, and 0 if the origin is in its middle.
    lean = center / extent
    upright, (x, y, z) = sky.then("ABSOLUTE"), f.parts(extent)
    length = extent / x.at_least(y).at_least(z)
    length = f.vector(sky.tree, *(each.then("SQRT") for each in f.parts(length)))
    x, y, z = f.parts(lean.then("ABSOLUTE") * length * 2.0 + upright + (0.0, 0.0, 0.5))
    # Only an axis that is more upright than Z may replace Z.
    up_x, up_y, up_z = f.parts(upright)
    x, y = x * (up_x > up_z), y * (up_y > up_z)
    is_z = z >= x.at_least(y)
    axis = f.switch(is_z, _Z, f.switch(x > y, _X, _Y, "VECTOR"), "VECTOR")
    # A hanging plant grows downwards.
    sign = f.switch(is_z, 1.0, axis.dot(sky))
    sign = f.switch(lean.dot(axis).then("ABSOLUTE") > 0.5, lean.dot(axis), sign)
    # A source that is turned by any other angle grows towards its center.
    is_rooted = center.length() > 0.6 * extent.length()
    is_askew = is_rooted & (center.unit().dot(sky) > upright.dot(axis) + 0.04)
    return f.switch(is_askew, center.unit(), axis * sign.then("SIGN"), "VECTOR")
