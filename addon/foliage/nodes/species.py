"""The table of species, as nodes read it: a face for each species, and a point for each vertex."""

from __future__ import annotations

from ...blender.nodes import fields as f
from ...blender.nodes.tree import Socket, Value

SETTINGS = dict.fromkeys(("stiffness", "damping", "max_bend", "flutter", "sway"), "FLOAT")
# `first` and `count` give the species' points. `up` and `side` are unit vectors in its own space.
ROW = (
    SETTINGS
    | dict.fromkeys(("signature", "up", "side"), "FLOAT_VECTOR")
    | dict.fromkeys(("first", "count", "row"), "INT")
    | dict.fromkeys(("lean", "tall", "wide", "revision"), "FLOAT")
    | dict.fromkeys(("arches", "hangs", "opens", "is_tree", "has_limbs", "is_one"), "BOOLEAN")
)
# The columns of a `Rig` that move a vertex.
RIG = {"share": "FLOAT", "phases": "INT"} | dict.fromkeys(
    ("arm", "offset", "branch", "leaf", "handle"), "FLOAT_VECTOR"
)


class SpeciesTable:
    def __init__(self, geometry: Socket) -> None:
        # Further faces follow the rows, to give a species its other materials.
        self.geometry = geometry
        self.count = f.sample(geometry, f.named(geometry.tree, "rows", "INT"), 0, "FACE")

    def at(self, name: str, row: Value) -> Socket:
        return f.sample(self.geometry, f.named(self.geometry.tree, name, ROW[name]), row, "FACE")

    def total(self, value: Socket) -> Socket:
        return f.statistic(self.geometry, value, "Sum", domain="FACE")

    def __getitem__(self, name: str) -> Socket:
        return f.named(self.geometry.tree, name, ROW[name])
