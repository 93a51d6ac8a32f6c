"""The group of the Tussock Edits modifier."""

from __future__ import annotations

from typing import Any

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Socket, Tree
from ...scene.instances import edit_list
from ...scene.instances.edit_list import AREAS, COLLECTION, EDIT, FINAL, GROUND, OBJECT
from . import COLUMNS, GONE, clearing, footing, matching, placing, ungrouping

_NUMBERED = {
    OBJECT: ("Object", "Sources", "Swapped or placed plants show this object"),
    COLLECTION: ("Collection", "Sources", "Swapped or placed plants show this collection"),
    GROUND: ("Object", "Grounds", "Edited plants stand on this object, and follow it"),
}


def make_room(group: Any, kind: str, count: int) -> None:
    """Rebuilds the group with at least `count` numbered inputs of a kind."""
    if edit_list.input_count(group, kind) < count:
        tree = Tree(group)
        # Rebuilding is slow, so some inputs are spare.
        _numbered(tree, kind, count + 3)
        SPEC.build_in(group)


def _numbered(tree: Tree, kind: str, at_least: int = 2) -> list[Socket]:
    type_name, title, description = _NUMBERED[kind]
    count, panel = max(edit_list.input_count(tree.group, kind), at_least), tree.panel(title, True)
    return [
        tree.input(f"{kind} {number + 1}", type_name, panel, description=description)
        for number in range(count)
    ]


def _build(tree: Tree) -> None:
    tree.group.is_modifier = True
    tree.group.description = "Applies the edits and Keep Clear areas that were made with Tussock"
    geometry = tree.input("Geometry", "Geometry")
    tolerance = tree.input(
        "Tolerance",
        "Float",
        subtype="DISTANCE",
        min_value=0.0,
        description="How much farther a plant may move and keep its edit. Raise it for a scatter "
        "that is animated",
    )
    shows_removed = tree.input(
        edit_list.SHOW_REMOVED, "Bool", description="Show the removed plants in the viewport"
    )
    stored = tree.panel("Stored", is_closed=True)
    listed = tree.input(edit_list.LIST, "Object", stored, description="Lists the edits")
    areas = tree.input(AREAS, "Object", stored, description="Gathers the Keep Clear areas")
    reports = tree.input(edit_list.REPORT, "Bool", hide_in_modifier=True)
    sources = {kind: _numbered(tree, kind) for kind in (OBJECT, COLLECTION)}

    with tree.frame("Give the instances lasting ids, and open the ungrouped ones"):
        rows = tree.node("MeshToPoints", {0: tree.node("ObjectInfo", {0: listed})["Geometry"]})[0]
        geometry = f.store(geometry, "id", tree.node("InputID")[0], domain="INSTANCE")
        geometry = f.store(geometry, EDIT, tree.integer(0), domain="INSTANCE")
        for level in range(1, ungrouping.MAX_LEVELS + 1):
            inputs = {"Geometry": geometry, "Rows": rows, "Level": level, "Tolerance": tolerance}
            opened = ungrouping.SPEC.use(tree, inputs)
            geometry, rows = opened["Geometry"], opened["Rows"]

    with tree.frame("Follow the grounds"):
        table = PointTable(_following(geometry, rows), **COLUMNS)

    with tree.frame("Find the plants"):
        is_edit = ~table["is_placed"] & (table["ungroups"] < 0.5)
        inputs = {"Instances": geometry, "Rows": table.geometry, "Selection": is_edit}
        found = matching.SPEC.use(tree, inputs | {"Tolerance": tolerance})
        inputs = {name: found[name] for name in ("Instances", "Rows")}
        is_shown = shows_removed & tree.node("IsViewport")[0]
        placed = placing.SPEC.use(tree, inputs | {"Show Removed": is_shown})
        table.geometry = placed["Rows"]

    with tree.frame("Add the swapped and placed plants"):
        number = f.named(tree, EDIT, "INT")
        added = _instanced(placed["Points"], table, sources)
        has_added = f.count(placed["Points"], "POINTCLOUD") > 0.5
        every = placed["Instances"]
        every = f.switch(has_added, f.join(every, added), every, "GEOMETRY")

    with tree.frame("Move them, clear the areas, and delete"):
        moves = {0: every, "Selection": number, "Transform": table.at(FINAL, number - 1.0)}
        moved = tree.node("SetInstanceTransform", moves)[0]
        cleared = clearing.SPEC.use(tree, {"Instances": moved, "Rows": rows, AREAS: areas})[0]
        gone = {0: cleared, "Selection": number.equals(GONE)}
        result = tree.node("DeleteGeometry", gone, domain="INSTANCE")[0]

    with tree.frame("Or, for Tussock to read, a point for each edit"):
        table[edit_list.IS_LOST] = ~table["is_found"] & ~table["is_placed"]
    tree.output("Geometry", "Geometry", f.switch(reports, table.geometry, result, "GEOMETRY"))


def _following(geometry: Socket, rows: Socket) -> Socket:
    tree = geometry.tree
    own = tree.node("ObjectInfo", {"Object": tree.node("SelfObject")[0]})["Transform"]
    grounds = [(geometry, f.matrix(tree))]
    for ground in _numbered(tree, GROUND):
        info = tree.node("ObjectInfo", {"Object": ground})
        grounds.append((info["Geometry"], f.product(f.inverse(own), info["Transform"])))
    for number, (mesh, to_scatter) in enumerate(grounds, edit_list.OWN_MESH):
        inputs = {"Rows": rows, "Number": number, "Ground": mesh, "To Scatter": to_scatter}
        rows = footing.SPEC.use(tree, inputs)[0]
    return rows


def _instanced(points: Socket, rows: PointTable, sources: dict[str, list[Socket]]) -> Socket:
    tree, made = points.tree, []
    row = f.named(tree, EDIT, "INT") - 1.0
    source, picks = rows.at("source", row), ~rows.at("is_wrapped", row)
    for kind, sign in (OBJECT, 1), (COLLECTION, -1):
        for number, given in enumerate(sources[kind], 1):
            if kind == OBJECT:
                shown = tree.node("ObjectInfo", {0: given, "As Instance": True})["Geometry"]
            else:
                shown = tree.node("CollectionInfo", {0: given})[0]
            inputs = {0: points, "Selection": source.equals(sign * number), "Instance": shown}
            made.append(tree.node("InstanceOnPoints", inputs | {"Pick Instance": picks})[0])
    return f.join(*made)


SPEC = NodeGroupSpec(
    edit_list.GROUP.role, edit_list.GROUP.version, "Tussock Edits", _build, shipped_in="edits"
)
