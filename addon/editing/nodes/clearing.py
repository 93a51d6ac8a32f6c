"""Tests plants against the Keep Clear areas.

The mask is the modifier of an object of its own, so Blender evaluates it only when an area changes.
It has the areas' faces in the world, and a grid that spares most plants the exact test.
"""

from __future__ import annotations

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.tree import Socket, Tree
from ...scene.instances.edit_list import AREAS, EDIT, MASK_ROLE
from . import GONE, VERSION
from .area import FACE_MARGIN, FACE_ORDER, FLAT, IS_VOLUME, UP

_SIDE = 256
# A cell holds the order of the newest area that covers all of it, 0 for none, or this.
_BORDER = -1.0
# A row number that is taken from this is below GONE, and comes back when taken from it again.
_FLIPPED = -2.0
_DOWN, _FAR = (0.0, 0.0, -1.0), 1e6


def _build_mask(tree: Tree) -> None:
    tree.group.is_modifier = True
    tree.input("Geometry", "Geometry")
    members = tree.node("CollectionInfo", {"Collection": tree.input(AREAS, "Collection")})[0]
    here, index = f.position(tree), f.index(tree)
    order, is_volume = f.named(tree, FACE_ORDER, "FLOAT"), f.named(tree, IS_VOLUME, "BOOLEAN")

    with tree.frame("Flat areas lie above the volumes, with the newest on top"):
        mesh = tree.node("SeparateComponents", {0: tree.node("RealizeInstances", {0: members})[0]})
        faces = _only_faces(mesh["Mesh"], order > 0.5)
        floor = f.parts(f.statistic(faces, here, "Max"))[2] + 1.0
        faces = f.placed(faces, here * FLAT + (floor + order) * UP, ~is_volume)
        shadow = f.placed(faces, here * FLAT)

    with tree.frame("A grid, with empty cells all round"):
        margin = f.statistic(faces, f.named(tree, FACE_MARGIN, "FLOAT"), "Max", is_volume)
        low, high = (f.statistic(shadow, here, which) for which in ("Min", "Max"))
        cell = ((high - low + margin * 2.0) / (_SIDE - 5.0)).at_least(1e-6) * FLAT
        steps = f.vector(tree, index.then("MODULO", _SIDE), (index / _SIDE).then("FLOOR"), 0.0)
        grid = f.points(tree, _SIDE**2, (low - margin) * FLAT + cell * (steps - 2.0))

    with tree.frame("Each cell is outside, inside, or on a border"):
        radius = cell.length() * 0.51
        is_edge = tree.node("InputMeshEdgeNeighbors")[0] < 1.5
        edges = tree.node("SeparateGeometry", {0: shadow, 1: is_edge}, domain="EDGE")[0]
        is_border = _is_within(edges, radius, "EDGES")
        is_border |= _is_within(_only_faces(shadow, is_volume), radius + margin, "FACES")
        state = f.switch(is_border, _BORDER, _newest_flat(faces, here))
    tree.output("Geometry", "Geometry", f.join(faces, f.store(grid, "state", state)))


def _only_faces(mesh: Socket, where: Socket) -> Socket:
    return mesh.tree.node("SeparateGeometry", {0: mesh, 1: where}, domain="FACE")[0]


def _is_within(mesh: Socket, distance: Socket, element: str) -> Socket:
    found = mesh.tree.node("Proximity", {0: mesh}, target_element=element)
    return found["Is Valid"] & (found["Distance"] <= distance)


def _newest_flat(faces: Socket, point: Socket) -> Socket:
    tree = faces.tree
    top = f.parts(f.statistic(faces, f.position(tree), "Max"))[2] + 1.0
    order = f.named(tree, FACE_ORDER, "FLOAT") * ~f.named(tree, IS_VOLUME, "BOOLEAN")
    return f.raycast(faces, point * FLAT + top * UP, _DOWN, _FAR, Attribute=order)["Attribute"]


def _newest_volume(faces: Socket, point: Socket) -> Socket:
    """A point is in a volume if it sees the back of a face above or below, or is near a face."""
    tree = faces.tree
    order = f.named(tree, FACE_ORDER, "FLOAT") * f.named(tree, IS_VOLUME, "BOOLEAN")
    inputs = {0: faces, "Sample Position": point}
    face = tree.node("SampleNearest", inputs, domain="FACE")[0]
    distance = tree.node("Proximity", inputs, target_element="FACES")["Distance"]
    margin = f.sample(faces, f.named(tree, FACE_MARGIN, "FLOAT"), face, "FACE")
    newest = f.sample(faces, order, face, "FACE") * (distance <= margin)
    for way in UP, _DOWN:
        hit = f.raycast(faces, point, way, _FAR, Attribute=order)
        newest = newest.at_least(hit["Attribute"] * (hit["Hit Normal"].dot(way) > 0.0))
    return newest


def _build(tree: Tree) -> None:
    instances, rows = tree.input("Instances", "Geometry"), tree.input("Rows", "Geometry")
    mask = tree.node("ObjectInfo", {"Object": tree.input(AREAS, "Object")})
    parts, here = tree.node("SeparateComponents", {0: mask["Geometry"]}), f.position(tree)
    faces, grid = parts["Mesh"], parts["Point Cloud"]
    number = f.named(tree, EDIT, "INT")

    with tree.frame("Each plant's cell"):
        first = f.sample(grid, here, 0)
        cell = f.sample(grid, here, _SIDE + 1) - first
        to_grid = f.matrix(tree, Translation=0.5 - first / cell, Scale=1.0 / cell)
        steps = f.moved(here, f.product(to_grid, mask["Transform"])).then("FLOOR")
        at = steps.clamped(0.0, _SIDE - 1.0).dot((1.0, _SIDE, 0.0))
        state = f.sample(grid, f.named(tree, "state", "FLOAT"), at)

    def is_newer(order: Socket, row_number: Socket) -> Socket:
        """An area clears only the plants that were there before it."""
        return order > f.sample(rows, f.named(tree, "order", "INT"), row_number - 1.0) + 0.5

    with tree.frame("Settle the plants in whole cells. Flip the numbers of those on a border"):
        verdict = f.switch(is_newer(state, number), GONE, number, "INT")
        verdict = f.switch(state < 0.0, _FLIPPED - number, verdict, "INT")
        verdict = f.switch(number.equals(GONE), GONE, verdict, "INT")
        is_asked = f.sample(grid, f.named(tree, "state", "FLOAT").then("ABSOLUTE") > 0.5, at)
        cleared = f.store(instances, EDIT, verdict, is_asked, "INSTANCE")

    with tree.frame("Test those exactly"):
        point = f.moved(here, mask["Transform"])
        newest = _newest_flat(faces, point)
        has_volume = f.any_of(faces, f.named(tree, IS_VOLUME, "BOOLEAN"))
        newest = f.switch(has_volume, newest.at_least(_newest_volume(faces, point)), newest)
        verdict = f.switch(is_newer(newest, _FLIPPED - number), GONE, _FLIPPED - number, "INT")
        cleared = f.store(cleared, EDIT, verdict, number < GONE - 0.5, "INSTANCE")
    has_faces = f.count(faces, "MESH", "Face Count") > 0.5
    tree.output("Instances", "Geometry", f.switch(has_faces, cleared, instances, "GEOMETRY"))


MASK = NodeGroupSpec(MASK_ROLE, VERSION, ".Tussock Area Mask", _build_mask, shipped_in="edits")
SPEC = NodeGroupSpec("edits clearing", VERSION, ".Tussock Clear Areas", _build)
