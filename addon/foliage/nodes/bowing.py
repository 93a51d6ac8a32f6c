"""Moves vertices by their rig. tussock_bend.glsl has the same formula."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Socket, Tree, Value
from ..rig.build import BRANCH_PHASES
from . import VERSION, loop
from .grouping import is_first, mean
from .species import RIG, SpeciesTable

# In radians a second, about three axes.
_BRANCH_RATES, _LEAF_RATES = (5.1, 6.3, 4.4), (10.7, 14.3, 17.9)
_VECTORS = ("arm", "offset", "branch", "leaf")
_SPREAD = (1.0, 1.7, 2.3)


def swing(turn: Socket, arm: Socket) -> Socket:
    """Returns what a turn adds to a vector. Cayley's form of a rotation needs no sine or cosine."""
    across = turn.cross(arm)
    return (across + turn.cross(across)) * (2.0 / (turn.dot(turn) + 1.0))


def stir_of(force: Socket) -> Socket:
    """Returns the force's direction, times how much it shakes branches and leaves, up to 1."""
    return force / (force.length() + 2.5)


def _build_lookup(tree: Tree) -> None:
    """Gives a point for each vertex, from First on. One that the rig lacks follows the nearest."""
    mesh, table = tree.input("Mesh", "Geometry"), SpeciesTable(tree.input("Species", "Geometry"))
    row, index, here = tree.input("Row", "Int"), f.index(tree), f.position(tree)
    first, count = table.at("first", row), table.at("count", row)
    with tree.frame("The table serves as it is, unless the mesh has changed"):
        known = f.sample(table.geometry, here, index + first)
        gap = f.statistic(mesh, here.then("DISTANCE", known), "Max")
        is_same = (gap <= 1e-4 * table.at("tall", row)) & f.count(mesh, "MESH").equals(count)
    with tree.frame("A vertex that has moved stays within the limb that its island is nearest to"):
        rig = PointTable(f.points(tree, count, known))
        rig["limb"] = f.sample(table.geometry, f.named(tree, "limb", "INT"), index + first)
        found = PointTable(f.points(tree, f.count(mesh, "MESH"), f.sample(mesh, here, index)))
        found["island"] = f.sample(mesh, tree.node("InputMeshIsland")[0], index)
        limbs = f.only(f.placed(rig.geometry, mean(here, rig["limb"])), is_first(rig["limb"]))
        limb = f.sample(limbs, rig["limb"], f.nearest(limbs, mean(here, found["island"])))
        tall = table.at("tall", row)

        def apart(number: Socket) -> Socket:
            return here + f.vector(tree, *((number * k).then("SINE") for k in _SPREAD)) * (
                tall * 99.0
            )

        found["twin"] = f.nearest(rig.geometry, here)
        is_exact = here.then("DISTANCE", f.sample(rig.geometry, here, found["twin"])) <= 1e-4 * tall
        # Among many plants, the nearest limb may well be another plant's.
        found["is_moved"] = ~is_exact & table.at("is_one", row)
        within = f.nearest(f.placed(rig.geometry, apart(rig["limb"])), apart(limb))
        found.put("twin", within, found["is_moved"])
    with tree.frame("That point's columns, carried on to the vertex"):
        beyond = here - f.sample(rig.geometry, here, found["twin"])
        for name, data_type in RIG.items():
            value = f.sample(table.geometry, f.named(tree, name, data_type), found["twin"] + first)
            if name in _VECTORS:
                value += beyond * ((value.length() > 0.0) * (2.0 if name == "arm" else 1.0))
            found[name] = value
        is_near = (beyond.length() <= tall * (found["is_moved"] * 0.25 + 1e-4)) & (count > 0.5)
    tree.output("Rig", "Geometry", f.switch(is_same, table.geometry, found.geometry, "GEOMETRY"))
    tree.output("First", "Int", f.switch(is_same, first, 0, "INT"))
    near = f.switch(is_same, True, f.sample(found.geometry, is_near, index), "BOOLEAN")
    tree.output("Is Near", "Bool", near)


LOOKUP = NodeGroupSpec("foliage rig", VERSION, ".Tussock Rig", _build_lookup)


class Shaking(NamedTuple):
    """What turns the limbs of a plant. `phase` is the plant's own."""

    turn: Socket
    stir: Socket
    axis: Socket
    phase: Socket
    period: Socket

    def of_branch(self, own_phase: Socket, sway: Socket) -> Socket:
        swayed = self._wobble(_BRANCH_RATES, own_phase * 2.4 + self.phase * 0.39)
        return (swayed * 0.055 + self.turn * 0.3) * sway

    def of_leaf(self, own_phase: Socket, flutter: Socket) -> Socket:
        return self._wobble(_LEAF_RATES, own_phase * 0.77 + self.phase * 1.3) * (flutter * 0.5)

    def _wobble(self, rates: Value, start: Socket) -> Socket:
        x, y, z = f.parts((loop.phase(rates, self.period) + start * _SPREAD).then("SINE"))
        return self.axis.cross(self.stir) * x + self.stir * y + self.axis * (self.stir.length() * z)


def limb_phases(phases: Socket) -> tuple[Socket, Socket]:
    """Returns the branch's phase and the leaf's."""
    return phases.then("FLOORED_MODULO", BRANCH_PHASES), (phases / BRANCH_PHASES).then("FLOOR")


def offset_of(
    column: Callable[[str], Socket], turn: Socket, limbs: tuple[Socket, Socket], has_limbs: Socket
) -> Socket:
    """Returns how far a vertex moves. `column` reads its rig. `limbs` turn its branch and leaf."""
    arm, offset, branch, leaf = map(column, _VECTORS)
    # Leaves turn about their pivots, branches carry them, and the stem carries both.
    local = swing(limbs[1], leaf)
    local += swing(limbs[0], branch + local)
    half = turn * column("share")
    carried = swing(half * 2.0, f.switch(has_limbs, offset + local, offset, "VECTOR"))
    moved = swing(half, arm - offset * 2.0) + carried
    return f.switch(has_limbs, moved + local, moved, "VECTOR")
