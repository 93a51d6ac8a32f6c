"""Finds how far one ground has moved under each edit."""

from __future__ import annotations

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Socket, Tree
from ...scene.instances.edit_list import IS_FLOATING
from . import COLUMNS, VERSION

_FAR = 1e6


def _build(tree: Tree) -> None:
    rows = PointTable(tree.input("Rows", "Geometry"), **COLUMNS, to_is_loose="BOOLEAN")
    unchanged, number = rows.geometry, tree.input("Number", "Int")
    mesh = tree.node("SeparateComponents", {0: tree.input("Ground", "Geometry")})["Mesh"]
    to_scatter = tree.input("To Scatter", "Matrix")
    has_faces = f.count(mesh, "MESH", "Face Count") > 0.5
    for side in "from", "to":
        is_here, point = rows[f"{side}_ground"].equals(number), rows[f"{side}_point"]
        with tree.frame(f"{side.title()}: with its triangle, while the mesh still has it"):
            is_bound, place = _on_triangle(rows, side, mesh)
            rows.put(f"{side}_is_loose", ~is_bound, is_here)
            rows.put(f"{side}_shift", f.moved(place, to_scatter) - point, is_here & is_bound)
        with tree.frame(f"{side.title()}: otherwise, to the nearest surface above or below"):
            is_hit, place = _along_axis(rows, side, mesh)
            is_loose = is_here & rows[f"{side}_is_loose"]
            rows.put(f"{side}_shift", f.moved(place, to_scatter) - point, is_loose & has_faces)
    with tree.frame("Turn with the ground, and note where it is gone"):
        rows.put(IS_FLOATING, ~is_hit, is_loose)
        now = f.matrix(tree, Rotation=_rotation(to_scatter))
        spin = f.product(now, f.inverse(f.matrix(tree, Rotation=rows["to_rotation"])))
        euler = tree.node("FunctionNodeRotationToEuler", {0: _rotation(spin)})[0]
        rows.put("to_spin", euler, is_here & has_faces)
    is_used = f.any_of(unchanged, rows["from_ground"].equals(number) | is_here)
    tree.output("Rows", "Geometry", f.switch(is_used, rows.geometry, unchanged, "GEOMETRY"))


def _rotation(transform: Socket) -> Socket:
    return transform.tree.node("FunctionNodeSeparateTransform", {0: transform})["Rotation"]


def _on_triangle(rows: PointTable, side: str, mesh: Socket) -> tuple[Socket, Socket]:
    tree = mesh.tree
    count = rows[f"{side}_vertex_count"]
    is_bound = count.equals(f.count(mesh, "MESH")) & (count > 0.5)
    shares = []
    columns = (f.parts(rows[f"{side}_{name}"]) for name in ("corners", "vertices", "weights"))
    for corner, vertex, weight in zip(*columns, strict=True):
        is_bound &= f.sample(mesh, tree.node("VertexOfCorner")[0], corner, "CORNER").equals(vertex)
        shares.append(f.sample(mesh, f.position(tree), vertex) * weight)
    return is_bound, shares[0] + shares[1] + shares[2]


def _along_axis(rows: PointTable, side: str, mesh: Socket) -> tuple[Socket, Socket]:
    """Returns whether there is a surface, and the place on it or else the old place."""
    anchor, up = rows[f"{side}_anchor"], rows[f"{side}_anchor_axis"]
    # Starting a little above, one ray is sure to meet a ground that has not moved.
    origin = anchor + up * rows["tolerance"]
    above, below = (f.raycast(mesh, origin, way, _FAR) for way in (up, -up))
    is_above = above["Is Hit"] & (
        ~below["Is Hit"] | (above["Hit Distance"] < below["Hit Distance"])
    )
    place = f.switch(is_above, above["Hit Position"], below["Hit Position"], "VECTOR")
    is_hit = above["Is Hit"] | below["Is Hit"]
    return is_hit, f.switch(is_hit, place, anchor, "VECTOR")


SPEC = NodeGroupSpec("edits footing", VERSION, ".Tussock Follow the Ground", _build)
