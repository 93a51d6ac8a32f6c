"""Moves vertices by their rig. tussock_bend.glsl has the same formula."""

from __future__ import annotations

from collections.abc import Callable

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Socket, Tree, Value
from . import VERSION, loop
from .species import RIG, SpeciesTable

# In radians a second, about three axes.
_BRANCH_RATES, _LEAF_RATES = (5.1, 6.3, 4.4), (10.7, 14.3, 17.9)
_SPREAD = (1.0, 1.7, 2.3)


def swing(turn: Socket, arm: Socket) -> Socket:
    """Returns what a turn adds to a vector. Cayley's form of a rotation needs no sine or cosine."""
    across = turn.cross(arm)
    return (across + turn.cross(across)) * (2.0 / (turn.dot(turn) + 1.0))


def stir_of(force: Socket) -> Socket:
    """Returns the force's direction, times how much it shakes branches and leaves, up to 1."""
    return force / (force.length() + 2.5)


def _build_lookup(tree: Tree) -> None:
    """Gives a point for each vertex. One that the rig lacks follows the nearest that it has."""
    mesh, table = tree.input("Mesh", "Geometry"), SpeciesTable(tree.input("Species", "Geometry"))
    row, index, here = tree.input("Row", "Int"), f.index(tree), f.position(tree)
    first, count = table.at("first", row), table.at("count", row)
    found = PointTable(f.points(tree, f.count(mesh, "MESH"), f.sample(mesh, here, index)))
    with tree.frame("Which point of the rig"):
        gap = here.then("DISTANCE", f.sample(table.geometry, here, index + first))
        is_same = f.statistic(found.geometry, gap, "Max") <= 1e-4 * table.at("tall", row)
        own = f.points(tree, count, f.sample(table.geometry, here, index + first))
        found["twin"] = tree.integer(f.switch(is_same, index, f.nearest(own, here), "INT") + first)
    with tree.frame("Its columns, carried on to the vertex"):
        beyond = here - f.sample(table.geometry, here, found["twin"])
        for name, data_type in RIG.items():
            value = f.sample(table.geometry, f.named(tree, name, data_type), found["twin"])
            if name in ("arm", "offset", "branch", "leaf"):
                more = beyond * ((value.length() > 0.0) * (2.0 if name == "arm" else 1.0))
                value = f.switch(is_same, value, value + more, "VECTOR")
            found[name] = value
        is_near = (beyond.length() < 0.25 * table.at("tall", row)) & (count > 0.5)
    tree.output("Rig", "Geometry", found.geometry)
    tree.output("Is Near", "Bool", is_near)


def _build_move(tree: Tree) -> None:
    turn, stir, axis = (tree.input(name, "Vector") for name in ("Turn", "Stir", "Axis"))
    share, phases = tree.input("share", "Float"), tree.input("phases", "Int")
    arm, offset, branch, leaf = (
        tree.input(n, "Vector") for n in ("arm", "offset", "branch", "leaf")
    )
    phase, sway, flutter, period = (
        tree.input(name, "Float") for name in ("Phase", "Sway", "Flutter", "Period")
    )
    has_limbs = tree.input("Has Limbs", "Bool")

    def wobble(rates: Value, start: Socket) -> Socket:
        x, y, z = f.parts((loop.phase(rates, period) + start * _SPREAD).then("SINE"))
        return axis.cross(stir) * x + stir * y + axis * (stir.length() * z)

    with tree.frame("Leaves turn about their pivots, and branches carry them"):
        shaken = wobble(_LEAF_RATES, (phases / 8.0).then("FLOOR") * 0.77 + phase * 1.3)
        local = swing(shaken * (flutter * 0.5), leaf)
        swayed = wobble(_BRANCH_RATES, phases.then("FLOORED_MODULO", 8.0) * 2.4 + phase * 0.39)
        local = local + swing((swayed * 0.055 + turn * 0.3) * sway, branch + local)
        local = f.switch(has_limbs, local, (0.0, 0.0, 0.0), "VECTOR")
    with tree.frame("The stem carries both"):
        half = turn * share
        moved = swing(half, arm - offset * 2.0) + swing(half * 2.0, offset + local) + local
    tree.output("Offset", "Vector", moved)


LOOKUP = NodeGroupSpec("foliage rig", VERSION, ".Tussock Rig", _build_lookup)
_MOVE = NodeGroupSpec("foliage bow", VERSION, ".Tussock Bow", _build_move)


def offset_of(column: Callable[[str], Socket], inputs: dict[str, Value]) -> Socket:
    """Returns how far a vertex moves. `column` gives a column of its rig."""
    rig = {name: column(name) for name in RIG if name != "handle"}
    return _MOVE.use(inputs["Turn"].tree, inputs | rig)[0]
