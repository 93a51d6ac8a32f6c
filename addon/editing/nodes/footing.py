"""Finds how far one ground has moved under each edit."""

from __future__ import annotations

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Socket, Tree
from . import COLUMNS, VERSION

_FAR = 1e6


def _build(tree: Tree) -> None:
    rows = PointTable(tree.input("Rows", "Geometry"), **COLUMNS, to_is_loose="BOOLEAN")
    unchanged, number = rows.geometry, tree.input("Number", "Int")
    mesh = tree.node("SeparateComponents", {0: tree.input("Ground", "Geometry")})["Mesh"]
    to_scatter = tree.input("To Scatter", "Matrix")
    for side in "from", "to":
        is_here, point = rows[f"{side}_ground"].equals(number), rows[f"{side}_point"]
        with tree.frame(f"{side.title()}: with its triangle, while the mesh still has it"):
            is_bound, place = _on_triangle(rows, side, mesh)
            rows.put(f"{side}_is_loose", ~is_bound, is_here)
            rows.put(f"{side}_shift", f.moved(place, to_scatter) - point, is_here)
        with tree.frame(f"{side.title()}: otherwise, to the nearest surface above or below"):
            is_hit, place = _along_axis(rows, side, mesh, f.inverse(to_scatter))
            shift = (f.moved(place, to_scatter) - point) * is_hit
            rows.put(f"{side}_shift", shift, is_here & rows[f"{side}_is_loose"])
    is_used = f.any_of(unchanged, rows["from_ground"].equals(number) | is_here)
    tree.output("Rows", "Geometry", f.switch(is_used, rows.geometry, unchanged, "GEOMETRY"))


def _on_triangle(rows: PointTable, side: str, mesh: Socket) -> tuple[Socket, Socket]:
    tree = mesh.tree
    is_bound = rows[f"{side}_vertex_count"].equals(f.count(mesh, "MESH"))
    shares = []
    columns = (f.parts(rows[f"{side}_{name}"]) for name in ("corners", "vertices", "weights"))
    for corner, vertex, weight in zip(*columns, strict=True):
        is_bound &= f.sample(mesh, tree.node("VertexOfCorner")[0], corner, "CORNER").equals(vertex)
        shares.append(f.sample(mesh, f.position(tree), vertex) * weight)
    return is_bound, shares[0] + shares[1] + shares[2]


def _along_axis(
    rows: PointTable, side: str, mesh: Socket, to_ground: Socket
) -> tuple[Socket, Socket]:
    point, axis = rows[f"{side}_point"], rows[f"{side}_axis"]
    # Starting a little above, one ray is sure to meet a ground that has not moved.
    origin, up = f.moved(point + axis * rows["tolerance"], to_ground), f.turned(axis, to_ground)
    above, below = (f.raycast(mesh, origin, way, _FAR) for way in (up, -up))
    is_above = above["Is Hit"] & (
        ~below["Is Hit"] | (above["Hit Distance"] < below["Hit Distance"])
    )
    place = f.switch(is_above, above["Hit Position"], below["Hit Position"], "VECTOR")
    return above["Is Hit"] | below["Is Hit"], place


SPEC = NodeGroupSpec("edits footing", VERSION, ".Tussock Follow the Ground", _build)
