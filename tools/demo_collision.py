"""Inside Blender: gives the demo level its collision, and exports it."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy

from . import scenery


def export(api: Any, folder: Path) -> bool:
    """Returns whether the check found nothing."""
    world, objects = api.collision(), bpy.data.objects
    world.apply_preset("Starter")
    world.assign(objects["Meadow"], "World")
    world.assign(objects["Rock"], "World", shape="convex")
    world.assign(bpy.data.collections["Crates"].objects, "Prop", "dynamic", shape="box")
    player, goal = scenery.add("Player", None, (-2, 6, 2)), scenery.add("Goal", None, (3, 8, 2))
    player.scale = 0.4, 0.4, 0.9
    world.assign(player, "Player", "kinematic", shape="capsule")
    world.assign(goal, "Zone", trigger=True)
    print(world.explain(player, goal).sentence)
    problems = world.check()
    result = world.export(folder / "level.json", header=folder / "level.h")
    print(*problems, f"Wrote {result.shapes} shapes to {result.paths[0]}, and its header", sep="\n")
    return not problems
