"""A source that plays a baked force texture: a sequence, or a flipbook from its top left."""

from __future__ import annotations

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.tree import Tree
from . import VERSION
from .blasts import Projector


def _build(tree: Tree) -> None:
    projector, image = Projector(tree.input("Object", "Object")), tree.input("Image", "Image")
    strength = tree.input("Strength", "Float", description="The force at full alpha")
    first = tree.input("First Frame", "Int", description="When its first frame shows")
    loops = tree.input("Loop", "Bool", description="Start again, instead of holding the last frame")
    frames, grid = tree.input("Frames", "Int"), tree.input("Columns and Rows", "Vector")
    margin = tree.input("Half Texel", "Vector")

    with tree.frame("Which frame"):
        passed = tree.node("InputSceneTime")["Frame"].then("FLOOR") - first
        number = f.switch(
            loops, passed.then("FLOORED_MODULO", frames), passed.clamped(0.0, frames - 1.0)
        )
    with tree.frame("Its tile, with nothing blended in from the next"):
        columns, rows, _ = f.parts(grid)
        tile = number.then("FLOORED_MODULO", columns * rows)
        row = ((tile + 0.5) / columns).then("FLOOR")
        corner = f.vector(tree, tile - row * columns, rows - 1.0 - row, 0.0)
        uv = (projector.uv.clamped(margin, 1.0 - margin) + corner) / grid
    tree.output("Force", "Vector", projector.force(image, uv, number + 1.0, strength))


SPEC = NodeGroupSpec(
    "foliage baked forces", VERSION, ".Tussock Baked Forces", _build, shipped_in="sources"
)
