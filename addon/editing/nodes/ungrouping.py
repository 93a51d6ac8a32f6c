"""Replaces chosen instances with the instances inside them."""

from __future__ import annotations

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.tree import Tree
from ...scene.instances.edit_list import EDIT, LEVEL
from . import VERSION, matching

MAX_LEVELS = 3

_GROUP_ID = "tussock_group_id"


def _build(tree: Tree) -> None:
    geometry, rows = tree.input("Geometry", "Geometry"), tree.input("Rows", "Geometry")
    level, tolerance = tree.input("Level", "Int"), tree.input("Tolerance", "Float")
    is_active, number = f.named(tree, "ungroups", "INT").equals(level), f.named(tree, EDIT, "INT")
    inputs = {"Instances": geometry, "Rows": rows, "Selection": is_active, "Tolerance": tolerance}
    found = matching.SPEC.use(tree, inputs)

    with tree.frame("Open the groups by one level"):
        parts = tree.node(
            "SeparateGeometry", {0: found["Instances"], 1: number > 0.5}, domain="INSTANCE"
        )
        groups = tree.node("SeparateComponents", {0: parts[0]})["Instances"]
        groups = f.store(groups, _GROUP_ID, tree.node("InputID")[0], domain="INSTANCE")
        groups = f.store(groups, "id", tree.integer(0), domain="INSTANCE")
        opened = tree.node("RealizeInstances", {0: groups, "Realize All": False, "Depth": 1})[0]

    with tree.frame("Mix each member's id, or else its number, with its group's id"):
        own, group_id = f.named(tree, "id", "INT"), f.named(tree, _GROUP_ID, "INT")
        ones = {0: 1, "Group ID": number}
        rank = tree.node("AccumulateField", ones, data_type="INT", domain="INSTANCE")["Trailing"]
        inputs = {"ID": f.switch(own.equals(0), rank, own, "INT"), "Seed": group_id}
        limits = {"Min": -(10**9), "Max": 10**9}
        mixed = tree.node("FunctionNodeRandomValue", inputs | limits, data_type="INT")[0]
        for name, value in ("id", mixed), (LEVEL, level), (EDIT, tree.integer(0)):
            opened = f.store(opened, name, value, domain="INSTANCE")
    result = f.switch(f.any_of(rows, is_active), f.join(parts[1], opened), geometry, "GEOMETRY")
    tree.output("Geometry", "Geometry", result)
    tree.output("Rows", "Geometry", found["Rows"])


SPEC = NodeGroupSpec("edits ungrouping", VERSION, ".Tussock Ungroup", _build)
