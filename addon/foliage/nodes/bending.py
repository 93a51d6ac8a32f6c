"""Moves the vertices or the instances by their plants' turns."""

from __future__ import annotations

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Socket, Tree
from ...scene.foliage_marks import FORCE
from . import IS_ARROW, VERSION, bowing, loop
from .classes import PHASES
from .motion import FORCED, TURN, unrest
from .rest_pose import PLANT, VERTEX
from .species import RIG, SpeciesTable

_MAX_SAMPLES, _ARROWS_ACROSS = 20_000, 30.0


_INPUTS = dict.fromkeys(("Geometry", "Plants", "Vertices", "Species"), "Geometry")
_INPUTS |= {"Scale": "Vector", "Flutter": "Float", "Period": "Float", "To Rest Space": "Matrix"}


def _build(tree: Tree) -> None:
    """A mesh has a group of its own, since even unused nodes cost a scatter time on each frame."""
    given = {name: tree.input(name, kind) for name, kind in _INPUTS.items()}
    plants = PointTable(given["Plants"], **PLANT, **TURN, **FORCED)
    with tree.frame("A scatter: each instance tilts"):
        scatter = _tilted_instances(given["Geometry"], plants, given["Scale"])
    is_scatter, mesh = tree.input("Is Scatter", "Bool"), _OF_MESH.use(tree, given)[0]
    tree.output("Geometry", "Geometry", f.switch(is_scatter, scatter, mesh, "GEOMETRY"))


def _build_for_mesh(tree: Tree) -> None:
    geometry, of_plants, of_vertices, species, scale, flutter, period, to_rest = (
        tree.input(name, kind) for name, kind in _INPUTS.items()
    )
    plants, table = PointTable(of_plants, **PLANT, **TURN, **FORCED), SpeciesTable(species)
    vertices = PointTable(of_vertices, **VERTEX | RIG)
    with tree.frame("Each vertex turns by its share"):
        offset, has_leaves = _tilting_offset(plants, vertices, flutter, period)
    with tree.frame("Or follows its rig"):
        arches, bowed = (
            table.count > 0.5,
            _bowing_offset(plants, vertices, table, to_rest, flutter, period),
        )
        offset = f.switch(arches, bowed, offset, "VECTOR")
        mesh = _moved(geometry, plants, vertices, offset, scale, has_leaves | arches)
    tree.output("Geometry", "Geometry", mesh)


def _tilting_offset(
    plants: PointTable, vertices: PointTable, flutter: Socket, period: Socket
) -> tuple[Socket, Socket]:
    """Returns how far each vertex moves, and whether any leaves flutter."""
    tree, index = flutter.tree, f.index(flutter.tree)
    plant, share, leaf, phase = (
        vertices.at(name, index) for name in ("plant", "share", "leaf", "phase")
    )
    arm = f.sample(vertices.geometry, f.position(tree), index)
    offset = bowing.swing(plants.at("turn", plant) * share, arm)

    wobble = (phase * (1.0, 1.7, 2.3) + loop.phase((8.3, 11.1, 13.7), period)).then("SINE")
    liveliness = f.sample(plants.geometry, unrest(plants["force"]) * (flutter * 0.3), plant)
    exists = tree.node("InputNamedAttribute", {"Name": "leaf"}, data_type="FLOAT_VECTOR")["Exists"]
    has_leaves = f.sample(vertices.geometry, exists, 0) & (flutter > 0.0)
    offset = f.switch(has_leaves, offset + wobble.cross(leaf) * liveliness, offset, "VECTOR")
    return offset, has_leaves


def _bowing_offset(
    plants: PointTable,
    vertices: PointTable,
    table: SpeciesTable,
    to_rest: Socket,
    flutter: Socket,
    period: Socket,
) -> Socket:
    tree, index = flutter.tree, f.index(flutter.tree)
    plant, axis = vertices.at("plant", index), f.turned(plants["axis"], to_rest)
    stir = f.turned(bowing.stir_of(plants["force"]), to_rest).across(axis) * plants["freedom"]
    phase = ((plants["luck"] + 1.0) * 127.5).then("ROUND").then("FLOORED_MODULO", PHASES)
    values = (plants["turn"], stir, axis, phase)
    turn, stir, axis, phase = (f.sample(plants.geometry, each, plant) for each in values)
    shaking = bowing.Shaking(turn, stir, axis, phase, period)
    of_branch, of_leaf = bowing.limb_phases(vertices.at("phases", index))
    limbs = (
        shaking.of_branch(of_branch, table.at("sway", 1)),
        shaking.of_leaf(of_leaf, flutter * table.at("flutter", 1)),
    )

    def column(name: str) -> Socket:
        return f.sample(
            vertices.geometry, f.position(tree) if name == "arm" else vertices[name], index
        )

    return bowing.offset_of(column, turn, limbs, table.at("has_limbs", 1))


def _moved(
    geometry: Socket,
    plants: PointTable,
    vertices: PointTable,
    offset: Socket,
    scale: Socket,
    all_move: Socket,
) -> Socket:
    tree, plant = geometry.tree, vertices.at("plant", f.index(geometry.tree))
    is_unscaled = scale.then("DISTANCE", (1.0, 1.0, 1.0)) < 1e-6
    offset = f.switch(is_unscaled, offset, offset / scale, "VECTOR")

    # Choosing vertices costs more than it saves when most of them move.
    most_move = f.statistic(plants.geometry, plants["is_moving"], "Mean") > 0.7
    chosen = f.switch(most_move | all_move, True, plants.at("is_moving", plant), "BOOLEAN")
    moved = tree.node("SetPosition", {0: geometry, "Selection": chosen, "Offset": offset})[0]
    return f.store(moved, FORCE, plants.at("force", plant))


def _tilted_instances(geometry: Socket, plants: PointTable, scale: Socket) -> Socket:
    tree, index, root = geometry.tree, f.index(geometry.tree), f.position(geometry.tree)
    x, y, z = f.parts(plants.at("turn", index))
    turn = tree.node("FunctionNodeQuaternionToRotation", {"W": 1.0, "X": x, "Y": y, "Z": z})[0]
    is_even = scale.unit().dot((3**-0.5,) * 3) > 1.0 - 1e-6
    uneven = f.product(
        f.matrix(tree, Translation=root, Scale=1.0 / scale),
        f.matrix(tree, Rotation=turn, Scale=scale),
    )
    about_root = f.switch(
        is_even, f.matrix(tree, Translation=root, Rotation=turn), uneven, "MATRIX"
    )
    # Taking the root out in a separate step keeps the root exactly still.
    at_origin = f.product(f.matrix(tree, Translation=-root), tree.node("InstanceTransform")[0])
    inputs = {
        0: geometry,
        "Selection": plants.at("is_moving", index),
        "Transform": f.product(about_root, at_origin),
    }
    tilted = tree.node("SetInstanceTransform", inputs)[0]
    return f.store(tilted, FORCE, plants.at("force", index), domain="INSTANCE")


def _build_arrows(tree: Tree) -> None:
    """Adds loose vertices for the overlay. Before 4.5, Python cannot read instance data."""
    geometry, plants = (
        tree.input("Geometry", "Geometry"),
        PointTable(tree.input("Plants", "Geometry"), **FORCED),
    )
    to_object, shows = tree.input("To Object", "Matrix"), tree.input("Show Forces", "Bool")
    count = f.count(plants.geometry, "POINTCLOUD")
    chosen = f.index(tree) * (count / _MAX_SAMPLES).at_least(1.0)
    roots = f.sample(plants.geometry, f.moved(f.position(tree), to_object), chosen)
    marks = PointTable(f.points(tree, count.at_most(_MAX_SAMPLES), roots))
    marks[FORCE] = plants.at("force", chosen)
    marks[IS_ARROW] = f.sample(plants.geometry, f.named(tree, "height", "FLOAT"), chosen)
    # Neighbours are averaged, so that the arrows are evenly spaced and can be told apart.
    extent = f.statistic(marks.geometry, f.position(tree), "Range").length()
    spaced = tree.node("MergeByDistance", {0: marks.geometry, "Distance": extent / _ARROWS_ACROSS})[
        0
    ]
    joined = tree.node("JoinGeometry", {0: tree.node("PointsToVertices", {0: spaced})[0]})
    joined.feed({0: geometry})
    tree.output(
        "Geometry",
        "Geometry",
        f.switch(shows & tree.node("IsViewport")[0], joined[0], geometry, "GEOMETRY"),
    )


_OF_MESH = NodeGroupSpec("foliage mesh bend", VERSION, ".Tussock Bend a Mesh", _build_for_mesh)
BEND = NodeGroupSpec("foliage bend", VERSION, ".Tussock Bend", _build, shipped_in="foliage")
ARROWS = NodeGroupSpec(
    "foliage arrows", VERSION, ".Tussock Arrows", _build_arrows, shipped_in="foliage"
)
