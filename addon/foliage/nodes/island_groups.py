"""Decides which islands of a mesh make one plant."""

from __future__ import annotations

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Socket, Tree, Value
from ..settings import number_of
from . import VERSION
from .grouping import renumbered
from .islands import ISLAND

MEMBERSHIP = {"plant": "INT", "floats": "BOOLEAN", "is_ground": "BOOLEAN"}

# Trees are searched for first and flowers next. Each tier has the least height of a stem and the
# depth from which stems are looked for, as shares of the tallest island.
_TIERS = ((0.3, 1.0), (0.04, 0.15))
# No ground is steeper than this rise over run, which is 56 degrees.
_STEEP = 1.5
# A stem with this many islands steeply above it has a crown, which may also spread low and wide.
_CROWN = 6


def _build(tree: Tree) -> None:
    islands = PointTable(tree.input("Pieces", "Geometry"), **ISLAND)
    up, mode = tree.input("Up", "Vector"), tree.input("Plants", "Int")
    has_ids, clump_size = tree.input("Has Ids", "Bool"), tree.input("Clump Size", "Float")
    index, height = f.index(tree), islands["high"] - islands["low"]

    with tree.frame("Ground is broad, and far larger than the rest"):
        count = f.count(islands.geometry, "POINTCLOUD")
        size = islands["spread"] + height
        others = (f.statistic(islands.geometry, size, "Sum") - size) / (count - 1.0)
        is_broad = (islands["spread"] > 0.6 * height) & (islands["spread"] > 2.0 * others)
        may_have_ground = (mode <= number_of("plants", "clumps")) & ~has_ids & (count > 5.5)
        islands["is_ground"] = may_have_ground & is_broad & (size > 4.0 * others)
        tallest = f.statistic(islands.geometry, height, "Max", ~islands["is_ground"])
        islands["own"] = index
        islands["parent"] = index

    alone = islands.geometry
    for number, tier in enumerate(_TIERS):
        with tree.frame(f"Hang leaves and branches on the stem below, pass {number + 1}"):
            _hang(islands, up, tallest * tier[0], tallest * tier[1])

    with tree.frame("Follow each chain down to the island that stands"):
        for _ in range(4):
            islands["parent"] = f.at_index(islands["parent"], islands["parent"])
        is_flat = mode.equals(number_of("plants", "clumps")) | mode.equals(
            number_of("plants", "islands")
        )
        islands.geometry = f.switch(is_flat, alone, islands.geometry, "GEOMETRY")
        islands["floats"] = ~islands["parent"].equals(index)

    with tree.frame("Islands that stand together are a clump"):
        standing = f.only(islands.geometry, ~(islands["floats"] | islands["is_ground"]))
        width = f.statistic(standing, 0.6 * islands["along"].length() + 0.002 * height, "Median")
        distance = f.switch(clump_size > 0.0, clump_size, width)
        clumps = tree.node("MergeByDistance", {0: standing, "Distance": distance})[0]
        islands["clump"] = f.nearest(clumps, f.at_index(islands["foot"], islands["parent"]))

    with tree.frame("A lone tree owns all of the mesh"):
        is_one_tree = _is_lone_tree(islands, up, count)

    with tree.frame("Number the plants"):
        group = f.switch(
            mode.equals(number_of("plants", "islands")), index, islands["clump"], "INT"
        )
        group = f.switch(mode.equals(number_of("plants", "one")) | is_one_tree, 0, group, "INT")
        group = f.switch(has_ids, islands["plant_id"], group, "INT")
        group = f.switch(mode.equals(number_of("plants", "part")), 0, group, "INT")
        islands["plant"] = renumbered(f.switch(islands["is_ground"], -(2**31) + 1, group, "INT"))
    tree.output("Pieces", "Geometry", islands.geometry)


def _is_lone_tree(islands: PointTable, up: Socket, count: Socket) -> Socket:
    """Tests for many floating islands, a width near the height, and a foot in the middle."""

    def over_all(value: Socket, which: str, where: Value = True) -> Socket:
        return f.statistic(islands.geometry, value, which, where)

    low = over_all(islands["low"], "Min")
    height, centres = over_all(islands["high"], "Max") - low, islands["centre"].across(up)
    middle = (over_all(centres, "Min") + over_all(centres, "Max")) * 0.5
    radius = over_all((centres - middle).length() + islands["spread"], "Max")
    stance = over_all(
        (islands["foot"].across(up) - middle).length(), "Max", islands["low"] < low + 0.05 * height
    )
    floats = over_all(islands["floats"], "Sum") >= 0.25 * count
    return floats & (radius < 1.25 * height) & (stance < 0.45 * radius)


def _hang(islands: PointTable, up: Socket, least: Socket, depth: Socket) -> None:
    """Hangs islands on stems. Seen from far below, the nearest stem reaches lowest nearby."""
    tree, height = up.tree, islands["high"] - islands["low"]
    is_free = islands["parent"].equals(f.index(tree)) & ~islands["is_ground"]
    stems = PointTable(f.only(islands.geometry, is_free & (height >= least)), **islands.types)
    islands["stem"] = stems.at("own", f.nearest(stems.geometry, islands["foot"] - up * depth))
    stem = islands["stem"]
    offset, tall = islands["foot"] - f.at_index(islands["foot"], stem), f.at_index(height, stem)
    rise, run = offset.dot(up), offset.across(up).length()
    is_within = is_free & (islands["is_pinned"] < 0.5) & (rise < 3.0 * tall) & (run < 1.5 * tall)
    is_above = is_within & (rise > _STEEP * run) & (rise > 0.25 * tall)
    crown = f.accumulate(tree, is_above, stem)
    is_beside = (crown > 0.5) & (rise > 0.7 * run) & (rise > 0.3 * tall)
    is_low = (crown >= _CROWN) & (rise > 0.08 * tall)
    islands.put("parent", stem, is_above | (is_within & (is_beside | is_low)))


SPEC = NodeGroupSpec("foliage families", VERSION, ".Tussock Pieces to Plants", _build)
