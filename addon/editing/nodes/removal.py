"""The node group that leaves listed instances out of a scatter. docs/formats.md has the list."""

from __future__ import annotations

from ...blender.nodes import fields
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.tree import Tree
from ...scene.instances.removal_list import GROUP, IS_REMOVED, LIST_INPUT, LISTED_ID

# The group counts in 32-bit floats, as Blender 4.2 has no integer arithmetic.
MAX_POINTS = 2**24


def _build(tree: Tree) -> None:
    tree.group.is_modifier = True
    tree.group.description = "Leaves out the instances that were removed with Tussock"
    geometry = tree.input("Geometry", "Geometry")
    storage = tree.input(LIST_INPUT, "Object", description="Lists the removed instances by id")

    with tree.frame("A point for each entry of the list, then one for each instance"):
        entries = tree.node("ObjectInfo", {"Object": storage})["Geometry"]
        entry_count = fields.count(entries, "MESH")
        total = entry_count + fields.count(geometry, "INSTANCES", "Instance Count")
        points = tree.node("Points", {"Count": total})[0]
        index, own_id = fields.index(tree), tree.node("InputID")[0]
        is_entry = index < entry_count
        listed_id = fields.named(tree, LISTED_ID, "INT")
        id_here = fields.switch(
            is_entry,
            fields.sample(entries, listed_id, index),
            fields.sample(geometry, own_id, index - entry_count, "INSTANCE"),
            "INT",
        )

    with tree.frame("The nth instance with an id has the nth entry with that id"):
        is_first = is_entry & ~id_here.equals(fields.sample(entries, listed_id, index - 1))
        shares = fields.vector(tree, 1.0, is_entry, index * is_first)
        sums = tree.node(
            "AccumulateField", {"Value": shares, "Group ID": id_here}, data_type="FLOAT_VECTOR"
        )
        _, listed, first = fields.parts(sums["Total"])
        occurrence = fields.parts(sums["Trailing"])[0] - listed
        flags = fields.named(tree, IS_REMOVED, "BOOLEAN")
        is_removed = (occurrence < listed) & fields.sample(entries, flags, first + occurrence)

    with tree.frame("Delete them, and keep the numbers of the rest"):
        inputs = {"Geometry": geometry, "Name": "id", "Value": tree.node("InputID")[0]}
        numbered = tree.node("StoreNamedAttribute", inputs, data_type="INT", domain="INSTANCE")[0]
        chosen = fields.sample(points, is_removed, fields.index(tree) + entry_count)
        rest = tree.node("DeleteGeometry", {0: numbered, "Selection": chosen}, domain="INSTANCE")[0]
    tree.output("Geometry", "Geometry", rest)


SPEC = NodeGroupSpec(GROUP.role, GROUP.version, "Tussock Removal", _build)
