"""Replaces chosen instances with the instances inside them."""

from __future__ import annotations

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Tree
from ...scene.instances.edit_list import EDIT, LEVEL
from . import COLUMNS, VERSION, matching

MAX_LEVELS = 3


def _build(tree: Tree) -> None:
    geometry, rows = tree.input("Geometry", "Geometry"), tree.input("Rows", "Geometry")
    level, tolerance = tree.input("Level", "Int"), tree.input("Tolerance", "Float")
    is_active, number = f.named(tree, "ungroups", "INT").equals(level), f.named(tree, EDIT, "INT")
    inputs = {"Instances": geometry, "Rows": rows, "Selection": is_active, "Tolerance": tolerance}
    found = matching.SPEC.use(tree, inputs)
    table, row = PointTable(found["Rows"], **COLUMNS), number - 1.0

    with tree.frame("Open each group in its own space"):
        sides = {0: found["Instances"], 1: number > 0.5}
        parts = tree.node("SeparateGeometry", sides, domain="INSTANCE")
        groups = tree.node("SeparateComponents", {0: parts[0]})["Instances"]
        groups = f.store(groups, "id", tree.integer(0), domain="INSTANCE")
        groups = tree.node("SetInstanceTransform", {0: groups, "Transform": f.matrix(tree)})[0]
        depth = {"Realize All": False, "Depth": table.at("depth", row)}
        inside = tree.node("RealizeInstances", {0: groups} | depth)[0]
        pieces = tree.node("SeparateComponents", {0: inside})

    with tree.frame("A group's own mesh, such as the trunk under its leaves, is a member too"):
        own = f.join(pieces["Mesh"], pieces["Curve"], pieces["Point Cloud"])
        split = tree.node("SplitToInstances", {0: own, "Group ID": number})
        trunks = f.store(split[0], EDIT, split["Group ID"], domain="INSTANCE")
        opened = f.join(pieces["Instances"], trunks)
        placed = f.product(table.at("found_matrix", row), tree.node("InstanceTransform")[0])
        opened = tree.node("SetInstanceTransform", {0: opened, "Transform": placed})[0]

    with tree.frame("Mix each member's id, or else its number, with its group's id"):
        own_id, ones = f.named(tree, "id", "INT"), {0: 1, "Group ID": number}
        rank = tree.node("AccumulateField", ones, data_type="INT", domain="INSTANCE")["Trailing"]
        own_id = f.switch(own_id.equals(0), rank, own_id, "INT")
        inputs = {"ID": own_id, "Seed": table.at("plant_id", row)}
        limits = {"Min": -(10**9), "Max": 10**9}
        mixed = tree.node("FunctionNodeRandomValue", inputs | limits, data_type="INT")[0]
        for name, value in ("id", mixed), (LEVEL, level), (EDIT, tree.integer(0)):
            opened = f.store(opened, name, value, domain="INSTANCE")
    result = f.switch(f.any_of(rows, is_active), f.join(parts[1], opened), geometry, "GEOMETRY")
    tree.output("Geometry", "Geometry", result)
    tree.output("Rows", "Geometry", found["Rows"])


SPEC = NodeGroupSpec("edits ungrouping", VERSION, ".Tussock Ungroup", _build)
