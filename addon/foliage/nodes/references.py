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
        with tree.frame("An older Blender that opens the file gets 0 for every reference"):
            two = f.join(*(tree.node("GeometryToInstance", {0: _dots(tree, n)})[0] for n in (1, 2)))
            is_unknown = f.sample(two, reference, 1, "INSTANCE").equals(0)
        own = f.switch(is_unique | is_unknown, -1, reference, "INT")
        table = _dots(tree, f.count(instances, "INSTANCES", "Instance Count"))
        table = f.store(table, "key", f.sample(instances, own, index, "INSTANCE"))
        key, leads = f.named(tree, "key", "INT"), f.named(tree, "leads", "BOOLEAN")
        table = f.store(table, "leads", is_first(key) | (key < 0.0))
        place = f.accumulate(tree, leads, 0, "Trailing")
        shared = f.switch(key < 0.0, place, f.accumulate(tree, leads * place, key))
        models = f.only_instances(instances, f.sample(table, leads, index))
        table = f.store(table, "row", tree.integer(shared))
        row = f.sample(table, f.named(tree, "row", "INT"), index)
    tree.output("Models", "Geometry", models)
    tree.output("Row", "Int", row)


def _dots(tree: Tree, count: Value) -> Socket:
    return f.points(tree, count, 0.0)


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
