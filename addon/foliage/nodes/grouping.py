"""Sums, ranges and numbers for groups of points."""

from __future__ import annotations

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.tree import Socket, Tree, Value
from . import VERSION


def _build_range(tree: Tree) -> None:
    """Sorts each group as the points of a curve, since Blender 4.2 has no Field Min & Max."""
    geometry, count = tree.input("Geometry", "Geometry"), tree.input("Count", "Int")
    value, group = tree.input("Value", "Float"), tree.input("Group", "Int")
    index = f.index(tree)
    cloud = f.points(tree, count, f.vector(tree, f.sample(geometry, value, index), 0.0, 0.0))
    own = f.parts(f.position(tree))[0]
    inputs = {0: cloud, "Curve Group ID": f.sample(geometry, group, index), "Weight": own}
    curves = tree.node("PointsToCurves", inputs)[0]
    for name, rank in ("Low", 0), ("High", -1):
        end = tree.node("PointsOfCurve", {"Curve Index": index, "Sort Index": rank})[0]
        tree.output(name, "Float", f.sample(curves, f.sample(curves, own, end), group, "CURVE"))


_RANGE = NodeGroupSpec("foliage range", VERSION, ".Tussock Range in Group", _build_range)


def value_range(
    geometry: Socket, count: Value, value: Socket, group: Socket
) -> tuple[Socket, Socket]:
    """Returns each group's least and greatest value. Number the groups with `renumbered`."""
    node = _RANGE.use(
        geometry.tree, {"Geometry": geometry, "Count": count, "Value": value, "Group": group}
    )
    return node["Low"], node["High"]


def is_first(group: Socket) -> Socket:
    return f.accumulate(group.tree, 1.0, group, "Trailing") < 0.5


def renumbered(group: Socket) -> Socket:
    """Numbers the groups from zero, in the order of their first points."""
    tree, first = group.tree, is_first(group)
    return f.accumulate(tree, first * f.accumulate(tree, first, 0, "Trailing"), group)


def mean(value: Socket, group: Socket, weight: Value = 1.0) -> Socket:
    weighted = value if isinstance(weight, float) else value * weight
    return f.accumulate(value.tree, weighted, group) / f.accumulate(value.tree, weight, group)
