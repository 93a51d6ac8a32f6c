"""Decides each frame's poses, and leaves each plant the tilt that its pose lacks."""

from __future__ import annotations

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Socket, Tree
from . import VERSION, footsteps
from .bowing import stir_of
from .classes import CLASS, MEMBER, VOTER
from .motion import FORCED, SPRING, TURN
from .pusher import GIRTH
from .rest_pose import PLANT
from .species import SpeciesTable

# `lean` and `stir` are along a species' two level axes. A lean is the tangent of half its angle.
# `opened` says how far the stems of `plant` follow the footsteps by themselves.
POSE = CLASS | {"plant": "INT", "opened": "FLOAT"} | dict.fromkeys(("lean", "stir"), "FLOAT_VECTOR")

# A larger plant costs too much to bend by itself.
_MOST_VERTICES = 6000
_NOTICEABLE = 1e-3


def in_level_axes(direction: Socket, members: PointTable, plant: Socket) -> Socket:
    x, y = (direction.dot(members.at(name, plant).unit()) for name in ("side", "ahead"))
    return f.vector(direction.tree, x, y, 0.0)


def as_lean(bend: Socket) -> Socket:
    angle = bend.length()
    return bend * ((angle * 0.5).then("TANGENT") / angle)


def _build(tree: Tree) -> None:
    plants = PointTable(
        tree.input("Plants", "Geometry"), **PLANT, **TURN, **FORCED, **SPRING, species="INT"
    )
    members = PointTable(tree.input("Members", "Geometry"), **MEMBER)
    classes = PointTable(tree.input("Classes", "Geometry"), **POSE)
    voters = PointTable(tree.input("Voters", "Geometry"), **VOTER)
    springs = PointTable(tree.input("Springs", "Geometry"), **SPRING)
    table, steps = SpeciesTable(tree.input("Species", "Geometry")), tree.input("Steps", "Geometry")
    to_rest, most = tree.input("To Rest Space", "Matrix"), tree.input("Own Poses", "Int")
    recovery, tallest, memory = (
        tree.input(name, "Float") for name in ("Recovery", "Tallest Pushed", "Memory")
    )
    index = f.index(tree)

    def felt(plant: Socket) -> dict[str, Socket]:
        """Returns what the forces alone do to a plant."""
        bend = plants.at("aim", plant) + springs.at("lag", plant) * memory
        bend, stir = (
            in_level_axes(f.turned(each, to_rest), members, plant)
            for each in (bend * plants.at("freedom", plant), stir_of(plants.at("force", plant)))
        )
        return {"lean": as_lean(bend), "stir": stir}

    with tree.frame("A class follows the mean of its voters"):
        count = f.accumulate(tree, 1.0, voters["pose"])
        # Classes are numbered by their first plants, which all vote.
        is_first = f.accumulate(tree, 1.0, voters["pose"], "Trailing") < 0.5
        for name, value in felt(voters["plant"]).items():
            voters[name] = f.accumulate(tree, value, voters["pose"]) / count
        means = PointTable(f.only(voters.geometry, is_first), **voters.types)
        classes["lean"], classes["stir"] = means.at("lean", index), means.at("stir", index)

    with tree.frame("The plants that pushers press hardest"):
        needs = _needs(plants, members, table, steps, recovery, tallest)
        near = f.only(needs.geometry, needs["need"] > _NOTICEABLE)
        ranked = tree.node("SortElements", {0: near, "Sort Weight": -needs["need"]})[0]
        own = PointTable(f.only(ranked, index < most), **needs.types)
        # The last of them still has nearly its class's pose, so none jumps as it comes or goes.
        least = f.sample(ranked, own["need"], most).at_least(_NOTICEABLE)
        own["weight"] = f.ramp(own["need"], least, least + 0.1)

    with tree.frame("Their poses"):
        plant, weight = own["plant"], own["weight"]
        shared = members.at("pose", plant)
        for name in CLASS:
            own[name] = classes.at(name, shared)
        own["opened"] = weight * table.at("opens", own["species"])
        pressed = plants.at("turn", plant).cross(f.turned(plants.at("axis", plant), to_rest))
        pressed = in_level_axes(pressed, members, plant)
        own["change"] = (felt(plant)["lean"] - pressed) * own["opened"]
        own["lean"] = (
            classes.at("lean", shared) * (1.0 - weight) + (pressed + own["change"]) * weight
        )
        own["stir"] = classes.at("stir", shared)
        has_own = f.switch(
            (most > 0.5) & (f.count(steps, "POINTCLOUD") > 0.5),
            f.count(own.geometry, "POINTCLOUD") > 0.5,
            False,
            "BOOLEAN",
        )
        poses = f.switch(
            has_own, f.join(classes.geometry, own.geometry), classes.geometry, "GEOMETRY"
        )
        poses_table = PointTable(poses, **POSE, change="FLOAT_VECTOR")
        numbered = f.placed(own.geometry, plant * (1.0, 0.0, 0.0))
        place = f.nearest(numbered, index * (1.0, 0.0, 0.0))
        pose = f.switch(
            own.at("plant", place).equals(index),
            place + f.count(classes.geometry, "POINTCLOUD"),
            members["pose"],
            "INT",
        )
        with_own = f.store(members.geometry, "pose", pose, needs.at("need", index) > _NOTICEABLE)
        members.geometry = f.switch(has_own, with_own, members.geometry, "GEOMETRY")

    with tree.frame("What is left for each plant's transform"):
        pose, axis = members.at("pose", index), f.turned(plants["axis"], to_rest)

        def as_turn(lean: Socket) -> Socket:
            x, y, _ = f.parts(lean)
            return axis.cross(members.at("side", index) * x + members.at("ahead", index) * y)

        # With no pose, every sample is zero and the whole turn is left.
        share = table.at("lean", poses_table["species"])
        wanted = plants["turn"] * (f.sample(poses, share - 1.0, pose) + 1.0)
        changed = wanted + as_turn(f.sample(poses, poses_table["change"] * share, pose))
        opens = f.switch(has_own, table.total(table["opens"]) > 0.5, False, "BOOLEAN")
        wanted = f.switch(opens, changed, wanted, "VECTOR")
        had = as_turn(f.sample(poses, poses_table["lean"] * share, pose))
        plants["turn"] = (wanted - had - wanted.cross(had)) / (wanted.dot(had) + 1.0).at_least(0.1)
        plants["is_moving"] = plants["turn"].dot(plants["turn"]) > 1e-13
    tree.output("Plants", "Geometry", plants.geometry)
    tree.output("Members", "Geometry", members.geometry)
    tree.output("Poses", "Geometry", poses)


def _needs(
    plants: PointTable,
    members: PointTable,
    table: SpeciesTable,
    steps: Socket,
    recovery: Socket,
    tallest: Socket,
) -> PointTable:
    """Returns a point for each plant, with how much it needs a pose of its own."""
    tree, index, root = steps.tree, f.index(steps.tree), f.position(steps.tree)
    species, height = plants.at("species", index), plants.at("height", index)
    needs = PointTable(f.points(tree, f.count(plants.geometry, "POINTCLOUD"), 0.0))
    may = (members.at("pose", index) > -0.5) & (table.at("count", species) <= _MOST_VERTICES)
    pressed = f.sample(plants.geometry, f.named(tree, "pressed", "FLOAT"), index)
    needs["plant"] = index
    needs.put("need", pressed * may, pressed > 0.0)
    narrow = needs.geometry
    # A pusher meets a wide plant's edge long before its middle.
    root = f.sample(plants.geometry, root, index)
    reach = height * (table.at("wide", species) / table.at("tall", species) + 0.8)
    bounds = tree.node("BoundBox", {0: steps})
    outside = root.then("DISTANCE", root.clamped(bounds["Min"], bounds["Max"]))
    margin = f.statistic(steps, f.named(tree, GIRTH, "FLOAT"), "Max") + height
    step = footsteps.nearest(steps, root, height, recovery)
    depth = (step.girth + reach - step.away.length()) / height * step.weight
    depth = depth * f.ramp(height, tallest, tallest * 2.0, 1.0, 0.0)
    is_near = table.at("opens", species) & may & (outside < reach + margin)
    needs.put("need", needs["need"] + depth.at_least(0.0), is_near)
    needs.geometry = f.switch(table.total(table["opens"]) > 0.5, needs.geometry, narrow, "GEOMETRY")
    return needs


SPEC = NodeGroupSpec("foliage arching", VERSION, ".Tussock Arch", _build, shipped_in="foliage")
