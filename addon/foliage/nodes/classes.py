"""Gives each instance its species, and its class for good. The plants of a class share a pose."""

from __future__ import annotations

import math

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Socket, Tree
from . import VERSION, kinds, rest_pose
from .grouping import is_first, renumbered
from .species import SpeciesTable

# `side` and `ahead` are where the instance takes its species' two level axes, in rest space, for
# each unit of height. A plant with no `pose` (-1) tilts, and is number `rank` of those that do.
MEMBER = dict.fromkeys(("side", "ahead"), "FLOAT_VECTOR") | dict.fromkeys(("pose", "rank"), "INT")
# `model` is an instance that shows the class's species.
CLASS = dict.fromkeys(("species", "model", "phase"), "INT")
# A class follows the mean of some of its plants.
VOTER = {"plant": "INT", "pose": "INT"}
OUTPUTS = ("Plants", "Members", "Classes", "Voters")

PHASES = 16
_VOTERS, _FEWEST_POSES = 48.0, 8.0
# The poses of one species have at most about this many vertices.
_MOST_VERTICES = 250_000.0
# In a signature, a plant that is 1.4 times as large is this far away.
_ALIKE = 0.48


def _build(tree: Tree) -> None:
    scatter = tree.input("Instances", "Geometry")
    plants = PointTable(tree.input("Plants", "Geometry"), **rest_pose.PLANT)
    table, index = SpeciesTable(tree.input("Species", "Geometry")), f.index(tree)
    scale, unit = tree.input("Scale", "Vector"), tree.input("Unit Scale", "Float")
    poses, phases = tree.input("Poses", "Int"), tree.input("Tree Phases", "Int")

    with tree.frame("Each kind of instance takes the nearest species"):
        looks = kinds.looks_of(scatter)
        looks["kind"] = tree.integer(renumbered(looks["key"]))
        found = _kinds(scatter, looks, table)
        plants["species"] = found.at("species", looks.at("kind", index))
        species = plants.at("species", index)

    with tree.frame("A known species has its own axes and height"):
        transform = f.sample(scatter, tree.node("InstanceTransform")[0], index, "INSTANCE")
        up, side = table.at("up", species), table.at("side", species)
        up, side, ahead = (f.turned(each, transform) * scale for each in (up, side, up.cross(side)))
        members = PointTable(f.points(tree, f.count(plants.geometry, "POINTCLOUD"), 0.0))
        members["side"], members["ahead"] = side / up.length(), ahead / up.length()
        is_known = species > 0.5
        plants.put("axis", up.unit(), is_known)
        plants.put("height", (up.length() * table.at("tall", species)).at_least(1e-4), is_known)
        rest_pose.pace_by_height(plants, unit)
        plants.put("freedom", plants["freedom"] * (table.at("max_bend", species) > 0.0), is_known)

    with tree.frame("Classes by heading. Those that no heading fills go by chance"):
        kind, side, ahead = looks.at("kind", index), members["side"], members["ahead"]
        members["is_posed"] = found.at("arches", kind) & (plants.at("freedom", index) > 0.5)
        is_posed = members["is_posed"]
        small = table.total(table["arches"] & ~table["is_tree"]).at_least(1.0)
        most = (_MOST_VERTICES / table.at("count", species)).at_least(_FEWEST_POSES)
        share = (poses / small).at_least(poses.at_most(_FEWEST_POSES)).at_most(most).then("FLOOR")
        members["budget"] = f.switch(table.at("is_tree", species), phases, share)
        # Any fixed direction serves, as long as it is not the plants' own axis.
        turn = side.dot((0.87, 0.41, 0.0)).then("ARCTAN2", ahead.dot((0.87, 0.41, 0.0)))
        heading = (turn / math.tau).then("FRACT") * members["budget"]
        is_mirrored = side.cross(ahead).dot(plants.at("axis", index)) < 0.0
        heading = heading.then("FLOOR") + (species * 2.0 + is_mirrored) * 512.0
        members["heading"] = tree.integer(f.switch(is_posed, heading, -1.0))
        filled = f.accumulate(tree, is_first(members["heading"]) & is_posed, species)
        chance = (plants.at("luck", index) * 0.5 + 0.5) * 0.9999
        lot = (chance * (members["budget"] / filled).then("FLOOR").at_least(1.0)).then("FLOOR")
        members["heading"] = tree.integer(renumbered(members["heading"]))
        members["key"] = tree.integer(f.switch(is_posed, members["heading"] * 512.0 + lot, -1.0))
        leads = is_first(members["key"]) & is_posed
        pose = f.accumulate(tree, leads * f.accumulate(tree, leads, 0, "Trailing"), members["key"])
        members["pose"] = tree.integer(f.switch(is_posed, pose, -1.0))
        members["rank"] = tree.integer(f.accumulate(tree, ~is_posed, 0, "Trailing"))

    with tree.frame("A point for each class, and for each voter"):
        members["plant"], members["species"] = index, species
        members["model"] = found.at("model", kind)
        classes = PointTable(f.only(members.geometry, leads), **members.types)
        # Steps of 7 reach all 16 phases, and keep a few classes far apart.
        rank = f.accumulate(tree, 1.0, classes["species"], "Trailing")
        classes["phase"] = tree.integer((rank * 7.0).then("FLOORED_MODULO", PHASES))
        size = f.accumulate(tree, 1.0, members["pose"])
        place = f.accumulate(tree, 1.0, members["pose"], "Trailing")
        votes = place.then("FLOORED_MODULO", (size / _VOTERS).then("CEIL")) < 0.5
        voters = f.only(members.geometry, votes & is_posed)

    with tree.frame("A shader reads the phase from the plant's luck"):
        own = classes.at("phase", members.at("pose", index))
        coarse = ((plants["luck"] * 0.5 + 0.5) * 15.999).then("FLOOR")
        plants["luck"] = (coarse * PHASES + own) * (2 / 255) - 1.0
    kept = f.without(members.geometry, *(name for name in members.types if name not in MEMBER))
    for name, value in zip(OUTPUTS, (plants.geometry, kept, classes.geometry, voters), strict=True):
        tree.output(name, "Geometry", value)


def _kinds(scatter: Socket, looks: PointTable, table: SpeciesTable) -> PointTable:
    """Returns a point for each kind. Only the kind that is nearest to a species arches as it."""
    tree, index, here = scatter.tree, f.index(scatter.tree), f.position(scatter.tree)
    both = kinds.looks_of(kinds.first_of_each(scatter, looks), table.geometry)
    apart = both["materials"] * (0.0, 0.0, 1000.0)
    rows = f.points(
        tree, table.count, table.at("signature", index) + f.sample(both.geometry, apart, index)
    )
    places = f.sample(both.geometry, kinds.signature(both["sums"]) + apart, index + table.count)
    found = PointTable(f.points(tree, f.count(both.geometry, "POINTCLOUD") - table.count, places))
    row = f.nearest(rows, here)
    is_alike = f.sample(rows, here, row).then("DISTANCE", here) < _ALIKE
    is_nearest = f.nearest(found.geometry, f.sample(rows, here, row)).equals(index)
    found["species"] = f.switch(is_alike, row, 0, "INT")
    found["arches"] = is_nearest & table.at("arches", found["species"])
    firsts = f.only(f.store(looks.geometry, "model", index), is_first(looks["key"]))
    found["model"] = f.sample(firsts, f.named(tree, "model", "INT"), index)
    return found


SPEC = NodeGroupSpec("foliage classes", VERSION, ".Tussock Classes", _build)
