"""Lets instances of one reference share a measurement, as realizing a million takes a second."""

from __future__ import annotations

from ...blender import compat
from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.tree import Socket, Tree, Value
from . import VERSION
from .grouping import is_first


def _build(tree: Tree) -> None:
    instances, is_unique = tree.input("Instances", "Geometry"), tree.input("Is Unique", "Bool")
    index = f.index(tree)
    models, row = instances, index
    if compat.HAS_INSTANCE_REFERENCE:
        reference = tree.node("InputInstanceReference")[0]
        own = f.sample(instances, f.switch(is_unique, -1, reference, "INT"), index, "INSTANCE")
        table = f.points(tree, f.count(instances, "INSTANCES", "Instance Count"), 0.0)
        table, key = f.store(table, "key", own), f.named(tree, "key", "INT")
        table, leads = (
            f.store(table, "leads", is_first(key) | (key < 0.0)),
            f.named(tree, "leads", "BOOLEAN"),
        )
        place = f.accumulate(tree, leads, 0, "Trailing")
        shared = f.switch(key < 0.0, place, f.accumulate(tree, leads * place, key))
        models = f.only_instances(instances, f.sample(table, leads, index))
        row = f.sample(
            f.store(table, "row", tree.integer(shared)), f.named(tree, "row", "INT"), index
        )
    tree.output("Models", "Geometry", models)
    tree.output("Row", "Int", row)


SPEC = NodeGroupSpec(
    "foliage references",
    VERSION,
    ".Tussock References",
    _build,
    uses_newer_nodes=compat.HAS_INSTANCE_REFERENCE,
)


def models_of(instances: Socket, is_unique: Value = False) -> tuple[Socket, Socket]:
    """Returns the instances that need measuring, and which of them stands for each index.

    An instance where `is_unique` holds stands for itself. Before Blender 5.2, they all do.
    """
    node = SPEC.use(instances.tree, {"Instances": instances, "Is Unique": is_unique})
    return node["Models"], node["Row"]
