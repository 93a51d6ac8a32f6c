"""Notes the collision settings that Godot cannot express."""

from __future__ import annotations

from typing import Any

import numpy as np

from ....collision.model.level import Level
from ....collision.model.rules import DYNAMIC, NO_AGGREGATE, STATIC
from ....core.arrays import Bools, Ints, grouped
from ...instancers import ExportNode
from ...plan import ExportPlan
from ...temporary_scene import PREFIX
from ...writers.gltf_file import GltfFile

# Jolt's default limit is 10,240, and the game needs bodies of its own.
_MANY_BODIES = 8000


def of_colliders(plan: ExportPlan, level: Level, shapes: Ints, bodies: int) -> None:
    filters, templates = level.filters.at(shapes), level.shape_templates[shapes]

    def note(what: str, is_lost: Bools) -> None:
        plan.note(what, (level.templates[each].owner for each in np.unique(templates[is_lost])))

    is_trigger, is_static = np.asarray(filters.trigger != 0), filters.body == STATIC
    note(
        "Godot asks only the mask of the body that moves, or of the area, so those of the ignored "
        "groups still meet",
        ~is_trigger & (filters.ignored & filters.row != 0),
    )
    note(
        "A rigid body in Godot reports all its contacts or none, so these also report pairs that "
        "only collide",
        ~is_trigger
        & (filters.body == DYNAMIC)
        & (filters.notify_mask != 0)
        & (filters.collide_mask & ~filters.notify_mask != 0),
    )
    is_mixed = np.zeros(len(shapes), bool)
    solids = np.flatnonzero(~is_trigger & (filters.body == DYNAMIC))
    for _, members in grouped(np.asarray(filters.actor)[solids]):
        own = filters.at(solids[members])
        is_mixed[solids[members]] = np.ptp(own.bit) or np.ptp(own.collide_mask)
    note("A rigid body in Godot has one filter, so each has the groups of all its shapes", is_mixed)
    materials = np.array([hash(each.material) for each in level.templates], np.int64)[templates]
    for _, members in grouped(np.asarray(filters.actor)[solids]):
        is_mixed[solids[members]] = len(set(materials[solids[members]].tolist())) > 1
    note("A rigid body in Godot has one material, so each takes its first shape's", is_mixed)
    found_as = [t.collider.query_mask(level.table) for t in level.templates]
    note(
        "Godot's rays go by the layer, so Own Query Groups is lost from",
        np.array(found_as, np.int64)[templates] != np.int64(1) << filters.bit,
    )
    static_layers = np.bitwise_or.reduce(
        np.int64(1) << np.asarray(filters.bit)[is_static & ~is_trigger]
    )
    note(
        "Under Jolt an area also reports the static bodies in its mask. Have these triggers ignore "
        "those groups",
        is_trigger & is_static & (filters.collide_mask & static_layers != 0),
    )
    note(
        "In Godot these triggers also fire for their own body or aggregate",
        is_trigger & (_meets_own(level, shapes, "actor") | _meets_own(level, shapes, "aggregate")),
    )
    if level.regions:
        plan.notes.append("Godot has no broad phase regions, so they are left out.")
    if bodies > _MANY_BODIES:
        plan.notes.append(
            f"The level has {bodies:,} bodies and areas. Under Jolt, raise Project Settings > "
            "Physics > Jolt Physics 3D > Limits > Max Bodies, or the later ones do not collide."
        )


def of_unseen_bodies(
    plan: ExportPlan,
    level: Level,
    file: GltfFile,
    nodes: dict[int, ExportNode],
    entries: dict[ExportNode, Any],
) -> None:
    def draws(entry: dict[str, Any]) -> bool:
        is_drawn = "mesh" in entry and not entry.get("extras", {}).get(f"{PREFIX}hidden")
        return is_drawn or any(draws(file.content["nodes"][n]) for n in entry.get("children", ()))

    falling = {i: node for i, node in nodes.items() if level.actors[i].body == "dynamic"}
    unseen = {i for i, node in falling.items() if node in entries and not draws(entries[node])}
    plan.note(
        "These dynamic bodies draw nothing, so no mesh moves with them. Make the mesh the body, "
        "with the Shape None, or parent it to",
        (level.templates[each.template].source for each in level.shapes if each.actor in unseen),
    )


def _meets_own(level: Level, shapes: Ints, field: str) -> Bools:
    """Returns whether each shape's mask has a layer of a moving solid in its actor or aggregate."""
    filters = level.filters.at(shapes)
    numbers, inverse = np.unique(getattr(filters, field), return_inverse=True)
    is_moving_solid = (filters.trigger == 0) & (filters.body != STATIC)
    layers = np.zeros(len(numbers), np.int64)
    np.bitwise_or.at(layers, inverse, np.where(is_moving_solid, np.int64(1) << filters.bit, 0))
    layers[numbers == NO_AGGREGATE] = 0
    return np.asarray(layers[inverse] & filters.collide_mask != 0)
