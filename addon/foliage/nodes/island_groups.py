"""Decides which pieces of a mesh make one plant."""

from __future__ import annotations

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.tree import Socket, Tree, Value
from ..settings import number_of
from . import VERSION
from .grouping import PointTable, renumbered
from .islands import PIECE

FAMILY = {"plant": "INT", "floats": "BOOLEAN", "is_ground": "BOOLEAN"}

# Trees are searched for first and flowers next. Each has the least height of a stem and the depth
# from which stems are looked for, as shares of the tallest piece.
_TIERS = ((0.3, 1.0), (0.04, 0.15))
# No ground is steeper than this rise over run, which is 56 degrees.
_STEEP = 1.5
# A stem with this many pieces steeply above it has a crown, which may also spread low and wide.
_CROWN = 6


def _build(tree: Tree) -> None:
    pieces = PointTable(tree.input("Pieces", "Geometry"), **PIECE)
    up, mode = tree.input("Up", "Vector"), tree.input("Plants", "Int")
    has_ids, clump_size = tree.input("Has Ids", "Bool"), tree.input("Clump Size", "Float")
    place, height = f.index(tree), pieces["high"] - pieces["low"]

    with tree.frame("Ground is broad, and far larger than the rest"):
        count = f.count(pieces.geometry, "POINTCLOUD")
        size = pieces["spread"] + height
        others = (f.statistic(pieces.geometry, size, "Sum") - size) / (count - 1.0)
        is_broad = (pieces["spread"] > 0.6 * height) & (pieces["spread"] > 2.0 * others)
        may_have_ground = (mode <= number_of("plants", "clumps")) & ~has_ids & (count > 5.5)
        pieces["is_ground"] = may_have_ground & is_broad & (size > 4.0 * others)
        tallest = f.statistic(pieces.geometry, height, "Max", ~pieces["is_ground"])
        pieces["own"] = place
        pieces["parent"] = place

    alone = pieces.geometry
    for number, tier in enumerate(_TIERS):
        with tree.frame(f"Hang leaves and branches on the stem below, pass {number + 1}"):
            _hang(pieces, up, tallest * tier[0], tallest * tier[1])

    with tree.frame("Follow each chain down to the piece that stands"):
        for _ in range(4):
            pieces["parent"] = f.at_index(pieces["parent"], pieces["parent"])
        is_flat = mode.equals(number_of("plants", "clumps")) | mode.equals(
            number_of("plants", "islands")
        )
        pieces.geometry = f.switch(is_flat, alone, pieces.geometry, "GEOMETRY")
        pieces["floats"] = ~pieces["parent"].equals(place)

    with tree.frame("Pieces that stand together are a clump"):
        standing = f.only(pieces.geometry, ~(pieces["floats"] | pieces["is_ground"]))
        width = f.statistic(standing, 0.6 * pieces["along"].length() + 0.002 * height, "Median")
        distance = f.switch(clump_size > 0.0, clump_size, width)
        clumps = tree.node("MergeByDistance", {0: standing, "Distance": distance})[0]
        pieces["clump"] = f.nearest(clumps, f.at_index(pieces["foot"], pieces["parent"]))

    with tree.frame("A lone tree owns all of the mesh"):
        is_one_tree = _is_lone_tree(pieces, up, count)

    with tree.frame("Number the plants"):
        group = f.switch(mode.equals(number_of("plants", "islands")), place, pieces["clump"], "INT")
        group = f.switch(mode.equals(number_of("plants", "one")) | is_one_tree, 0, group, "INT")
        group = f.switch(has_ids, pieces["plant_id"], group, "INT")
        group = f.switch(mode.equals(number_of("plants", "part")), 0, group, "INT")
        pieces["plant"] = renumbered(f.switch(pieces["is_ground"], -(2**31) + 1, group, "INT"))
    tree.output("Pieces", "Geometry", pieces.geometry)


def _is_lone_tree(pieces: PointTable, up: Socket, count: Socket) -> Socket:
    """Much of it floats, it is not much wider than tall, and it stands only in its middle."""

    def over_all(value: Socket, which: str, where: Value = True) -> Socket:
        return f.statistic(pieces.geometry, value, which, where)

    low = over_all(pieces["low"], "Min")
    height, centres = over_all(pieces["high"], "Max") - low, pieces["centre"].across(up)
    middle = (over_all(centres, "Min") + over_all(centres, "Max")) * 0.5
    radius = over_all((centres - middle).length() + pieces["spread"], "Max")
    stance = over_all(
        (pieces["foot"].across(up) - middle).length(), "Max", pieces["low"] < low + 0.05 * height
    )
    floats = over_all(pieces["floats"], "Sum") >= 0.25 * count
    return floats & (radius < 1.25 * height) & (stance < 0.45 * radius)


def _hang(pieces: PointTable, up: Socket, least: Socket, depth: Socket) -> None:
    """Seen from far below, the nearest stem is the one that reaches lowest nearby."""
    tree, height = up.tree, pieces["high"] - pieces["low"]
    is_free = pieces["parent"].equals(f.index(tree)) & ~pieces["is_ground"]
    stems = PointTable(f.only(pieces.geometry, is_free & (height >= least)), **pieces.types)
    pieces["stem"] = stems.at("own", f.nearest(stems.geometry, pieces["foot"] - up * depth))
    stem = pieces["stem"]
    offset, tall = pieces["foot"] - f.at_index(pieces["foot"], stem), f.at_index(height, stem)
    rise, run = offset.dot(up), offset.across(up).length()
    is_within = is_free & (pieces["is_pinned"] < 0.5) & (rise < 3.0 * tall) & (run < 1.5 * tall)
    is_above = is_within & (rise > _STEEP * run) & (rise > 0.25 * tall)
    crown = f.accumulate(tree, is_above, stem)
    is_beside = (crown > 0.5) & (rise > 0.7 * run) & (rise > 0.3 * tall)
    is_low = (crown >= _CROWN) & (rise > 0.08 * tall)
    pieces.put("parent", stem, is_above | (is_within & (is_beside | is_low)))


SPEC = NodeGroupSpec("foliage families", VERSION, ".Tussock Pieces to Plants", _build)
