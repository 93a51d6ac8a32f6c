"""The modifier of a Keep Clear area, which turns an outline, a path or an object into faces."""

from __future__ import annotations

import math

from ...blender import compat
from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.tree import Socket, Tree
from ...scene.instances.edit_list import AREA_ROLE
from . import VERSION

IS_ON, SHAPE, IS_FILLED, WIDTH, MARGIN, ORDER = "On", "Shape", "Fill", "Width", "Margin", "Order"
# Face attributes of the result.
FACE_ORDER, FACE_MARGIN, IS_VOLUME = "tussock_order", "tussock_margin", "tussock_is_volume"
# A point attribute of a stroke: the share of its width that light pen pressure took away.
NARROWING = "narrowing"

FLAT, UP = (1.0, 1.0, 0.0), (0.0, 0.0, 1.0)
# A path that turns by more than this at a point is rounded there.
_SHARP_TURN = math.radians(15)
# A mesh this thin, such as a plane, only marks an outline.
_FLAT_SHARE = 1e-4


def _build(tree: Tree) -> None:
    tree.group.is_modifier = True
    tree.group.description = "Shapes an area that Tussock keeps clear of plants"
    own = tree.input("Geometry", "Geometry")
    is_on = tree.input(IS_ON, "Bool", default_value=True, description="Keep this area clear")
    shape = tree.input(SHAPE, "Object", description="A curve or a solid to use as the area")
    is_filled = tree.input(IS_FILLED, "Bool", description="Clear the inside of a closed outline")
    lengths = {"subtype": "DISTANCE", "min_value": 0.0}
    width = tree.input(WIDTH, "Float", description="The width of a path", **lengths)
    margin = tree.input(MARGIN, "Float", description="How far to clear around a solid", **lengths)
    order = tree.input(
        ORDER, "Int", description="Plants that were edited after the area was made stay in it"
    )

    with tree.frame("The shape, in the world"):
        to_world = tree.node("ObjectInfo", {"Object": tree.node("SelfObject")[0]})["Transform"]
        other = tree.node("ObjectInfo", {"Object": shape}, transform_space="RELATIVE")["Geometry"]
        mesh = tree.node("SeparateComponents", {0: other})["Mesh"]
        realized = tree.node("RealizeInstances", {0: other})[0]
        other = f.switch(_has_faces(mesh), mesh, realized, "GEOMETRY")
        parts = tree.node("SeparateComponents", {0: f.join(own, other)})
        has_faces = _has_faces(parts["Mesh"])
        sides = f.statistic(parts["Mesh"], f.position(tree), "Range")
        is_flat = f.parts(sides)[2] <= sides.length() * _FLAT_SHARE
        is_volume = has_faces & ~(is_flat & (width <= 0.0))
        solid = _facing_outwards(_moved(parts["Mesh"], to_world))
        lines = f.join(parts["Curve"], tree.node("MeshToCurve", {0: parts["Mesh"]})[0])
        evaluated = tree.node("ResampleCurve", {0: lines})
        compat.set_node_mode(evaluated.node, "EVALUATED", "Evaluated")
        lines = _moved(evaluated[0], to_world)
    with tree.frame("An outline is filled"):
        filled = f.switch(is_filled, _filled(lines), None, "GEOMETRY")
    with tree.frame("A path is a ribbon, with a disc at each end and sharp turn"):
        path = f.switch(width > 0.0, _widened(lines, width), None, "GEOMETRY")
    with tree.frame("Mark the faces. An area that is off has only edges"):
        faces = f.switch(has_faces, solid, f.join(filled, path), "GEOMETRY")
        # A curve with a bevel arrives as a solid.
        margin = margin.at_least(width * 0.5) * is_volume
        for name, value in (FACE_ORDER, order * 1.0), (FACE_MARGIN, margin), (IS_VOLUME, is_volume):
            faces = f.store(faces, name, value, domain="FACE")
        left = tree.node("DeleteGeometry", {0: faces, 1: ~is_on}, domain="FACE", mode="ONLY_FACE")
    tree.output("Geometry", "Geometry", _moved(left[0], f.inverse(to_world)))


def _has_faces(mesh: Socket) -> Socket:
    return f.count(mesh, "MESH", "Face Count") > 0.5


def _moved(geometry: Socket, transform: Socket) -> Socket:
    return f.placed(geometry, f.moved(f.position(geometry.tree), transform))


def _facing_outwards(mesh: Socket) -> Socket:
    tree = mesh.tree
    outwards = f.position(tree) - f.statistic(mesh, f.position(tree), "Mean")
    share = outwards.dot(tree.node("InputNormal")[0]) * tree.node("InputMeshFaceArea")[0]
    return tree.node(
        "FlipFaces", {0: mesh, 1: f.statistic(mesh, share, "Sum", domain="FACE") < 0.0}
    )[0]


def _filled(lines: Socket) -> Socket:
    """Fills the outlines as seen from above, and keeps their heights for display."""
    tree, here = lines.tree, f.position(lines.tree)
    corners = f.points(tree, f.count(lines, "CURVE"), f.sample(lines, here * FLAT, f.index(tree)))
    height = f.sample(lines, here * UP, f.nearest(corners, here))
    filled = tree.node("FillCurve", {0: lines})
    compat.set_node_mode(filled.node, "NGONS", "N-gons")
    return f.placed(filled[0], here + height)


def _widened(lines: Socket, width: Socket) -> Socket:
    tree, here = lines.tree, f.position(lines.tree)
    radius = width * (1.0 - f.named(tree, NARROWING, "FLOAT")) * 0.5
    ways = []
    for step in -1, 1:
        neighbour = tree.node("OffsetPointInCurve", {"Offset": step})
        way = (f.at_index(here, neighbour["Point Index"]) - here) * FLAT
        ways.append(way.unit() * (neighbour["Is Valid Offset"] * step))
    is_round = ways[0].dot(ways[1]) < math.cos(_SHARP_TURN)
    marked = f.store(f.store(lines, "is_round", is_round), "half_width", radius)
    radius, is_round = f.named(tree, "half_width", "FLOAT"), f.named(tree, "is_round", "BOOLEAN")
    spine = tree.node("CurveToMesh", {0: marked})[0]
    inputs = {0: spine, "Selection": is_round, "Scale": radius}
    disc = tree.node("MeshCircle", {"Vertices": 32}, fill_type="NGON")[0]
    discs = tree.node("InstanceOnPoints", inputs | {"Instance": disc})[0]

    # Split at the sharp turns, each piece of the ribbon ends square to its own direction.
    ends = tree.node("InputMeshEdgeVertices")
    across = (ends["Position 2"] - ends["Position 1"]).cross(UP).unit()
    spine = f.store(spine, "across", across, domain="EDGE")
    is_cut = tree.node("FieldOnDomain", {0: is_round * 1.0}, domain="POINT")[0] > 0.1
    spine = tree.node("SplitEdges", {0: spine, "Selection": is_cut})[0]
    side = f.named(tree, "across", "FLOAT_VECTOR").unit() * radius
    spine, side = f.store(spine, "side", side), f.named(tree, "side", "FLOAT_VECTOR")
    wide = tree.node("ExtrudeMesh", {0: spine, "Offset Scale": 0.0}, mode="EDGES")
    ribbon = f.placed(wide[0], here + f.switch(wide["Top"], side, -side, "VECTOR"))
    return f.join(ribbon, tree.node("RealizeInstances", {0: discs})[0])


SPEC = NodeGroupSpec(AREA_ROLE, VERSION, "Tussock Area", _build, shipped_in="edits")
